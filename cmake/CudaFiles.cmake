include(${CMAKE_CURRENT_LIST_DIR}/FindCudaFiles.cmake)

add_library(launchbench_cuda_headers INTERFACE)
target_include_directories(launchbench_cuda_headers SYSTEM INTERFACE
                           ${CUDA_DRIVER_INCLUDE_DIR} ${CUDA_NVRTC_INCLUDE_DIR} ${CUDA_NVJITLINK_INCLUDE_DIR})

# Programs in the build tree find the libraries that belong to these headers with no environment set.
cmake_path(GET CUDA_NVRTC_INCLUDE_DIR PARENT_PATH nvrtc_root)
cmake_path(GET CUDA_NVJITLINK_INCLUDE_DIR PARENT_PATH nvjitlink_root)
list(APPEND CMAKE_BUILD_RPATH ${nvrtc_root}/lib ${nvjitlink_root}/lib)
