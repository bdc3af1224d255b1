cmake_minimum_required(VERSION 3.25)
project(launchbench VERSION 0.1.0 LANGUAGES CXX)

option(LAUNCHBENCH_PYTHON "Build the Python modules" ON)
option(LAUNCHBENCH_BENCHMARKS "Build the benchmarks" ON)
set(LAUNCHBENCH_PROGRAMS ON CACHE STRING "Build the bench_* programs: ON, OFF, or AUTO if Google Benchmark can be had")
option(LAUNCHBENCH_TESTS "Build the C++ tests" OFF)
option(LAUNCHBENCH_WERROR "Treat compiler warnings as errors" OFF)
set(LAUNCHBENCH_SANITIZE "" CACHE STRING "Value of -fsanitize=, such as address,undefined")

if((CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 12)
   OR (CMAKE_CXX_COMPILER_ID STREQUAL Clang AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 14))
  message(FATAL_ERROR "Missing: g++ 12 or clang 14, or later. ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}. "
                      "Install one and set CXX to it, or use pixi, as docs/install.md describes.")
endif()

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Where the harness looks for programs, libraries and data, below site-packages.
set(LAUNCHBENCH_NATIVE_DIR launchbench/_native)

find_package(Threads REQUIRED)
include(cmake/Dependencies.cmake)
include(cmake/CudaFiles.cmake)
include(cmake/CompilerFlags.cmake)

if(LAUNCHBENCH_TESTS)
  enable_testing()
endif()

add_subdirectory(cpp)
add_subdirectory(harness/stats)
add_subdirectory(harness/tracer)
if(LAUNCHBENCH_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
