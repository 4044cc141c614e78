# Compiles shaders with debug info, and optimizes them with -Og in a Debug build and with -O otherwise.
#
#   cmake -S examples/cmake -B out && pellucid serve -- cmake --build out
#
# out/shaders/NAME.spv is the module to ship, and NAME.debug.spv is the same code with its debug info.
cmake_minimum_required(VERSION 3.21)
project(shaders LANGUAGES NONE)

find_program(PELLUCID_EXECUTABLE pellucid REQUIRED)
execute_process(COMMAND "${PELLUCID_EXECUTABLE}" cmake-dir OUTPUT_VARIABLE folder OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(Pellucid REQUIRED HINTS "${folder}")

pellucid_add_shaders(shaders
  SOURCES ../programs/bitonic_scan.comp ../programs/sdf_raymarch.comp
  OPTIONS -gVS --target-env vulkan1.2
  FLAGS "$<IF:$<CONFIG:Debug>,-Og,-O>"
  SPLIT_DEBUG)
