# Defines culite::culite. The CUDA headers are found anew, on the machine that uses the package.
include(CMakeFindDependencyMacro)
find_dependency(Threads)

if(NOT TARGET culite::culite)
  include(${CMAKE_CURRENT_LIST_DIR}/culiteTargets.cmake)
  block()
    include(${CMAKE_CURRENT_LIST_DIR}/FindCudaFiles.cmake)
  endblock()
  target_include_directories(culite::culite INTERFACE ${CUDA_DRIVER_INCLUDE_DIR} ${CUDA_NVRTC_INCLUDE_DIR})
endif()
