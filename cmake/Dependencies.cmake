# Third-party code: the system's copy where there is one, else a pinned release.
include(FetchContent)

# Fetched projects are built with their own flags and are never installed.
function(launchbench_fetch name repository tag)
  message(STATUS "No suitable ${name} is installed: fetching ${tag}")
  FetchContent_Declare(${name} GIT_REPOSITORY ${repository} GIT_TAG ${tag} GIT_SHALLOW ON SYSTEM)
  FetchContent_MakeAvailable(${name})
endfunction()

if(LAUNCHBENCH_BENCHMARKS)
  find_package(benchmark 1.7 CONFIG QUIET)
  if(NOT benchmark_FOUND)
    set(BENCHMARK_ENABLE_TESTING OFF CACHE BOOL "")
    set(BENCHMARK_ENABLE_INSTALL OFF CACHE BOOL "")
    set(BENCHMARK_ENABLE_WERROR OFF CACHE BOOL "")
    launchbench_fetch(benchmark https://github.com/google/benchmark.git v1.9.4)
  endif()
endif()

if(LAUNCHBENCH_TESTS)
  find_package(GTest 1.11 CONFIG QUIET)
  if(NOT GTest_FOUND)
    set(INSTALL_GTEST OFF CACHE BOOL "")
    set(BUILD_GMOCK OFF CACHE BOOL "")
    launchbench_fetch(googletest https://github.com/google/googletest.git v1.17.0)
  endif()
endif()

# Python is also asked where NVIDIA's wheels are, so a C++-only build looks for it too.
if(NOT Python_EXECUTABLE AND EXISTS ${PROJECT_SOURCE_DIR}/.venv/bin/python)
  set(Python_EXECUTABLE ${PROJECT_SOURCE_DIR}/.venv/bin/python)
endif()
if(LAUNCHBENCH_PYTHON)
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
  execute_process(COMMAND ${Python_EXECUTABLE} -m pybind11 --cmakedir
                  OUTPUT_VARIABLE pybind11_hint OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  find_package(pybind11 3.0.2 CONFIG REQUIRED HINTS ${pybind11_hint})
else()
  find_package(Python QUIET COMPONENTS Interpreter)
endif()
