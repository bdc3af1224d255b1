add_executable(culite_tests
  buffer_test.cpp
  compile_test.cpp
  context_test.cpp
  failure_test.cpp
  launch_test.cpp
  main.cpp
  stream_test.cpp)
target_link_libraries(culite_tests PRIVATE culite GTest::gtest)
target_include_directories(culite_tests PRIVATE .. ../src)
add_dependencies(culite_tests null_driver)

# One suite, on both drivers.
add_test(NAME culite_null COMMAND culite_tests --gtest_brief=1)
set_tests_properties(culite_null PROPERTIES
  ENVIRONMENT_MODIFICATION "LD_LIBRARY_PATH=path_list_prepend:${PROJECT_BINARY_DIR}/null;CUDA_VISIBLE_DEVICES=unset:")
add_test(NAME culite_gpu COMMAND culite_tests --gtest_brief=1 --skip-without-gpu)
set_tests_properties(culite_gpu PROPERTIES LABELS gpu SKIP_RETURN_CODE 77)
