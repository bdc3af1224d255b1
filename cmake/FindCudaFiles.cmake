# Finds the CUDA headers, in an installed toolkit or else in NVIDIA's wheels. Nothing of CUDA is
# linked and nvcc is not used: the driver and NVRTC are opened at run time.
# scripts/setup also runs this file by itself, to learn whether it must install the wheels.
cmake_minimum_required(VERSION 3.25)

set(cuda_roots "")
if(NOT DEFINED ENV{LAUNCHBENCH_CUDA_FROM_WHEELS})
  list(APPEND cuda_roots ${CUDAToolkit_ROOT} $ENV{CUDA_HOME} $ENV{CUDA_PATH} $ENV{CONDA_PREFIX}
       /usr/local/cuda /opt/cuda /usr)
endif()
if(Python_EXECUTABLE)
  execute_process(COMMAND ${Python_EXECUTABLE} -c "import sys; print(*filter(None, sys.path), sep=';')"
                  OUTPUT_VARIABLE python_path OUTPUT_STRIP_TRAILING_WHITESPACE)
  foreach(folder IN LISTS python_path)
    foreach(wheel cu13 cuda_runtime cuda_nvrtc nvjitlink)
      if(IS_DIRECTORY ${folder}/nvidia/${wheel})
        list(APPEND cuda_roots ${folder}/nvidia/${wheel})
      endif()
    endforeach()
  endforeach()
endif()
set(cuda_suffixes include targets/x86_64-linux/include targets/sbsa-linux/include)

function(launchbench_cuda_is_recent result folder)
  file(STRINGS ${folder}/cuda.h line REGEX "^#define CUDA_VERSION ")
  string(REGEX MATCH "[0-9]+" version "${line}")
  if(NOT version GREATER_EQUAL 12040)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

find_path(CUDA_DRIVER_INCLUDE_DIR cudaTypedefs.h PATHS ${cuda_roots} PATH_SUFFIXES ${cuda_suffixes}
          NO_DEFAULT_PATH VALIDATOR launchbench_cuda_is_recent)
# The header beside cuda.h comes first, so that both are of one release.
find_path(CUDA_NVRTC_INCLUDE_DIR nvrtc.h
          PATHS ${CUDA_DRIVER_INCLUDE_DIR}/.. ${CUDA_DRIVER_INCLUDE_DIR}/../../cuda_nvrtc ${cuda_roots}
          PATH_SUFFIXES ${cuda_suffixes} NO_DEFAULT_PATH)
find_path(CUDA_NVJITLINK_INCLUDE_DIR nvJitLink.h
          PATHS ${CUDA_DRIVER_INCLUDE_DIR}/.. ${CUDA_DRIVER_INCLUDE_DIR}/../../nvjitlink ${cuda_roots}
          PATH_SUFFIXES ${cuda_suffixes} NO_DEFAULT_PATH)
if(NOT CUDA_DRIVER_INCLUDE_DIR OR NOT CUDA_NVRTC_INCLUDE_DIR OR NOT CUDA_NVJITLINK_INCLUDE_DIR)
  list(JOIN cuda_roots "\n  " searched)
  message(FATAL_ERROR "cuda.h, nvrtc.h and nvJitLink.h of CUDA 12.4 or later were not found. Set CUDA_HOME to a toolkit, or "
                      "run scripts/setup, which installs NVIDIA's wheels. Searched:\n  ${searched}")
endif()
file(STRINGS ${CUDA_DRIVER_INCLUDE_DIR}/cuda.h cuda_major REGEX "^#define CUDA_VERSION ")
string(REGEX MATCH "[0-9][0-9]" cuda_major "${cuda_major}")
message(STATUS "CUDA ${cuda_major} headers: ${CUDA_DRIVER_INCLUDE_DIR}")
