# Compiles shaders through `pellucid compile`. `pellucid cmake-dir` prints the folder to give as Pellucid_DIR.
#
#   find_package(Pellucid REQUIRED)
#   pellucid_add_shaders(<target> SOURCES <file>...
#                        [COMPILER <dxc|glslc|glslang|slangc, or a path>] [OPTIONS <compiler argument>...]
#                        [FLAGS <pellucid flag>...] [OUTPUT_DIRECTORY <folder>] [SPLIT_DEBUG]
#                        [OUTPUT_VARIABLE <variable>])
#
# Each source becomes <folder>/<its path under the current source folder>.spv. <target> is made if it does not exist.
cmake_policy(PUSH)
cmake_policy(VERSION 3.21)

# The folder of this file is <prefix>/lib/pythonX.Y/site-packages/pellucid/cmake, or <prefix>/Lib/site-packages/...
find_program(PELLUCID_EXECUTABLE pellucid REQUIRED
  HINTS "${CMAKE_CURRENT_LIST_DIR}/../../../../../bin" "${CMAKE_CURRENT_LIST_DIR}/../../../../Scripts")

function(_pellucid_find_compiler result source wanted)
  cmake_path(GET source EXTENSION LAST_ONLY extension)
  if(wanted)
    set(names "${wanted}")
  elseif(extension STREQUAL ".hlsl")
    set(names dxc)
  elseif(extension STREQUAL ".slang")
    set(names slangc)
  else()
    set(names glslang glslangValidator glslc)
  endif()
  list(GET names 0 first)
  string(MAKE_C_IDENTIFIER "PELLUCID_COMPILER_${first}" variable)
  find_program(${variable} NAMES ${names} HINTS "$ENV{VULKAN_SDK}/bin" REQUIRED)
  set(${result} "${${variable}}" PARENT_SCOPE)
endfunction()

function(_pellucid_add_shader source output compiler options flags split_debug)
  set(outputs "${output}")
  if(split_debug)
    cmake_path(REPLACE_EXTENSION output LAST_ONLY ".debug.spv" OUTPUT_VARIABLE twin)
    list(APPEND outputs "${twin}")
    list(APPEND flags "--split-debug=${twin}")
  endif()
  set(depfile "${output}.d")
  set(list_includes)
  cmake_path(GET compiler STEM name)
  if(name MATCHES "^dxc")
    set(arguments -spirv ${options} "${source}" -Fo "${output}")
    # When DXC lists dependencies it does not compile.
    set(list_includes COMMAND "${compiler}" ${arguments} -MF "${depfile}")
  elseif(name MATCHES "^slangc")
    set(arguments "${source}" -target spirv ${options} -o "${output}" -depfile "${depfile}")
  elseif(name MATCHES "^glslc")
    set(arguments ${options} "${source}" -o "${output}" -MD -MF "${depfile}")
  else()
    set(arguments -V --quiet ${options} "${source}" -o "${output}" --depfile "${depfile}")
  endif()
  cmake_path(GET output PARENT_PATH folder)
  cmake_path(GET source FILENAME title)
  add_custom_command(
    OUTPUT ${outputs}
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}"
    ${list_includes}
    COMMAND "${PELLUCID_EXECUTABLE}" compile ${flags} -- "${compiler}" ${arguments}
    DEPENDS "${source}" "${PELLUCID_EXECUTABLE}" "${compiler}"
    DEPFILE "${depfile}"
    COMMENT "Building shader ${title}"
    COMMAND_EXPAND_LISTS
    VERBATIM)
endfunction()

function(pellucid_add_shaders target)
  cmake_parse_arguments(PARSE_ARGV 1 given
    "SPLIT_DEBUG" "COMPILER;OUTPUT_DIRECTORY;OUTPUT_VARIABLE" "SOURCES;OPTIONS;FLAGS")
  if(given_UNPARSED_ARGUMENTS OR NOT given_SOURCES)
    message(FATAL_ERROR "pellucid_add_shaders needs SOURCES, and does not know: ${given_UNPARSED_ARGUMENTS}")
  endif()
  if(NOT given_OUTPUT_DIRECTORY)
    set(given_OUTPUT_DIRECTORY shaders)
  endif()
  cmake_path(ABSOLUTE_PATH given_OUTPUT_DIRECTORY BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" NORMALIZE)
  set(outputs)
  foreach(source IN LISTS given_SOURCES)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(RELATIVE_PATH source OUTPUT_VARIABLE name)
    if(NOT name OR name MATCHES "^\\.\\./")
      cmake_path(GET source FILENAME name)
    endif()
    set(output "${given_OUTPUT_DIRECTORY}/${name}.spv")
    if(output IN_LIST outputs)
      message(FATAL_ERROR "pellucid_add_shaders: two sources would both be written to ${output}")
    endif()
    _pellucid_find_compiler(compiler "${source}" "${given_COMPILER}")
    _pellucid_add_shader("${source}" "${output}" "${compiler}" "${given_OPTIONS}" "${given_FLAGS}" ${given_SPLIT_DEBUG})
    list(APPEND outputs "${output}")
  endforeach()
  if(TARGET ${target})
    string(MD5 key "${outputs}")
    string(SUBSTRING "${key}" 0 8 key)
    add_custom_target(${target}_shaders_${key} DEPENDS ${outputs})
    add_dependencies(${target} ${target}_shaders_${key})
  else()
    add_custom_target(${target} ALL DEPENDS ${outputs})
  endif()
  if(given_OUTPUT_VARIABLE)
    set(${given_OUTPUT_VARIABLE} "${outputs}" PARENT_SCOPE)
  endif()
endfunction()

cmake_policy(POP)
