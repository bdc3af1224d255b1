# This is also a project of its own, which shows how to use an installed culite.
if(NOT TARGET culite::culite)
  cmake_minimum_required(VERSION 3.25)
  project(culite_examples LANGUAGES CXX)
  find_package(culite REQUIRED)
endif()

foreach(example graph_replay jit_link saxpy system_info tensor_map)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE culite::culite)
endforeach()
target_compile_definitions(tensor_map PRIVATE KERNEL_FILE="${CMAKE_CURRENT_SOURCE_DIR}/tensor_map.cu")
