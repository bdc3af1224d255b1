set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS kernels.cu)
file(READ kernels.cu kernels)
file(CONFIGURE OUTPUT generated/kernels.inc CONTENT "R\"kernels(@kernels@)kernels\"\n" @ONLY)

# Adds a suite, once for each driver.
function(culite_add_suite name)
  add_executable(${name}_tests main.cpp ${ARGN})
  target_link_libraries(${name}_tests PRIVATE culite GTest::gtest)
  target_include_directories(${name}_tests PRIVATE .. ../src ${CMAKE_CURRENT_BINARY_DIR}/generated)
  culite_compile_together(${name}_tests 7)
  add_dependencies(${name}_tests null_driver)

  add_test(NAME ${name}_null COMMAND ${name}_tests --gtest_brief=1)
  add_test(NAME ${name}_gpu COMMAND ${name}_tests --gtest_brief=1 --skip-without-gpu)
  set_tests_properties(${name}_null ${name}_gpu PROPERTIES ENVIRONMENT CULITE_CACHE_DIR=
                       FAIL_REGULAR_EXPRESSION "a release failed")
  set_tests_properties(${name}_null PROPERTIES ENVIRONMENT_MODIFICATION
    "LD_LIBRARY_PATH=path_list_prepend:${PROJECT_BINARY_DIR}/null;CUDA_VISIBLE_DEVICES=unset:")
  set_tests_properties(${name}_gpu PROPERTIES LABELS gpu SKIP_RETURN_CODE 77)
endfunction()

# Optimizing the tests would only slow the build.
add_compile_options(-O0)

culite_add_suite(culite
  buffer_test.cpp
  calls_test.cpp
  compile_test.cpp
  context_test.cpp
  failure_test.cpp
  graph_test.cpp
  launch_modes_test.cpp
  launch_test.cpp
  lifetime_test.cpp
  link_test.cpp
  memory_test.cpp
  null_driver_test.cpp
  ordering_test.cpp
  replay_test.cpp
  stream_test.cpp)

# The sanitizers replace malloc themselves.
if(NOT LAUNCHBENCH_SANITIZE)
  culite_add_suite(heap heap_test.cpp)
  add_test(NAME find_package COMMAND ${CMAKE_COMMAND} -DBUILD=${PROJECT_BINARY_DIR} -DCXX=${CMAKE_CXX_COMPILER}
           -DPYTHON=${Python_EXECUTABLE} -P ${CMAKE_CURRENT_SOURCE_DIR}/find_package.cmake)
endif()
