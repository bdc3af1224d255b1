# The ABI versions that the headers know, so that cuGetProcAddress never hands out a function
# under another version's signature, and the names of the error codes.
file(READ ${CUDA_DRIVER_INCLUDE_DIR}/cudaTypedefs.h typedefs)
string(REGEX MATCHALL "\\*PFN_cu[A-Za-z0-9]+_v[0-9]+\\)" abis "${typedefs}")
list(TRANSFORM abis REPLACE "\\*PFN_(.+)_v([0-9]+)\\)" "{\"\\1\", \\2},")
list(JOIN abis "\n" abis)
file(CONFIGURE OUTPUT generated/abi_versions.inc CONTENT "${abis}\n")

file(STRINGS ${CUDA_DRIVER_INCLUDE_DIR}/cuda.h statuses REGEX "^ +CUDA_(SUCCESS|ERROR_[A-Z0-9_]+) += ")
list(TRANSFORM statuses REPLACE "^ +([A-Z0-9_]+) .*" "{\\1, \"\\1\"},")
list(JOIN statuses "\n" statuses)
file(CONFIGURE OUTPUT generated/status_names.inc CONTENT "${statuses}\n")

add_library(null_driver SHARED
  ../src/ptx.cpp
  capture.cpp
  context.cpp
  control.cpp
  device.cpp
  event.cpp
  function.cpp
  graph.cpp
  graph_conditions.cpp
  graph_exec.cpp
  graph_nodes.cpp
  green_context.cpp
  image.cpp
  ipc.cpp
  launch.cpp
  library.cpp
  lookup.cpp
  managed.cpp
  memory.cpp
  module.cpp
  occupancy.cpp
  pointer.cpp
  pool.cpp
  refused.cpp
  state.cpp
  stream.cpp
  stream_values.cpp
  tensor_map.cpp
  transfer.cpp
  user_object.cpp
  virtual_memory.cpp)
target_include_directories(null_driver PRIVATE ../include ../src ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(null_driver PRIVATE launchbench_cuda_headers Threads::Threads)
target_link_options(null_driver PRIVATE LINKER:-Bsymbolic)
culite_compile_together(null_driver 16)
# In a folder of its own, which only LD_LIBRARY_PATH selects.
set_target_properties(null_driver PROPERTIES
  OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/null)

if(SKBUILD)
  install(TARGETS null_driver DESTINATION ${LAUNCHBENCH_NATIVE_DIR}/null)
endif()
