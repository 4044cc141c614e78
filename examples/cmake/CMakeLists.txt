# Compiles shaders with debug info and optimizes them. A build that has spirv-opt here needs only the other name.
#
#   cmake -S examples/cmake -B out && cmake --build out
#
# out/shaders/NAME.spv is the module to ship, and NAME.debug.spv is the same code with its debug info.
cmake_minimum_required(VERSION 3.20)
project(shaders LANGUAGES NONE)

find_program(GLSLANG NAMES glslang glslangValidator REQUIRED)
find_program(PELLUCID_OPT pellucid-opt REQUIRED)

function(add_shaders target)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/shaders")
  set(outputs)
  file(MAKE_DIRECTORY "${folder}")
  foreach(source IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source FILENAME name)
    set(stem "${folder}/${name}")
    add_custom_command(
      OUTPUT "${stem}.spv" "${stem}.debug.spv"
      BYPRODUCTS "${stem}.raw.spv"
      COMMAND "${GLSLANG}" -V -gVS --quiet --target-env vulkan1.2 "${source}" -o "${stem}.raw.spv"
      COMMAND "${PELLUCID_OPT}" "$<IF:$<CONFIG:Debug>,-Og,-O>" --target-env=vulkan1.2
              "--split-debug=${stem}.debug.spv" "${stem}.raw.spv" -o "${stem}.spv"
      DEPENDS "${source}"
      COMMENT "Building shader ${name}"
      VERBATIM)
    list(APPEND outputs "${stem}.spv")
  endforeach()
  add_custom_target(${target} ALL DEPENDS ${outputs})
endfunction()

add_shaders(shaders ../programs/bitonic_scan.comp ../programs/sdf_raymarch.comp)
