include(Catalogue.cmake)
launchbench_generate_catalogue(${CMAKE_CURRENT_BINARY_DIR}/generated)

set(CMAKE_INSTALL_RPATH $ORIGIN)

# The driver loops, which every worker and every program shares as one binary.
add_library(launchbench_baseline SHARED
  cpp/driver/ctx_device.cpp
  cpp/driver/launch.cpp
  cpp/support/c_api.cpp
  cpp/support/raw_driver.cpp
  cpp/support/registry.cpp
  cpp/support/testbed.cpp
  cpp/support/verify_launch.cpp)
target_include_directories(launchbench_baseline PUBLIC cpp ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(launchbench_baseline PUBLIC launchbench_cuda_headers PRIVATE culite_offline)
string(TOUPPER ${CMAKE_BUILD_TYPE} build_type)
string(STRIP "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${build_type}}" flags)
string(REGEX REPLACE "[\"\\\\]" "" flags "${flags}")
set_source_files_properties(cpp/support/testbed.cpp PROPERTIES COMPILE_DEFINITIONS "BUILD_FLAGS=\"${flags}\"")

add_library(launchbench_culite SHARED cpp/culite_path/ctx_device.cpp cpp/culite_path/launch.cpp cpp/culite_path/path.cpp)
target_link_libraries(launchbench_culite PUBLIC launchbench_baseline PRIVATE culite)

add_library(launchbench_gbench OBJECT cpp/support/gbench.cpp)
target_link_libraries(launchbench_gbench PUBLIC launchbench_culite benchmark::benchmark)

set(programs bench_ctx_device bench_launch)
foreach(program IN LISTS programs)
  add_executable(${program} cpp/${program}.cpp)
  target_link_libraries(${program} PRIVATE launchbench_gbench)
endforeach()

if(SKBUILD)
  install(TARGETS launchbench_baseline launchbench_culite ${programs} DESTINATION ${LAUNCHBENCH_NATIVE_DIR})
  install(FILES catalogue.json DESTINATION ${LAUNCHBENCH_NATIVE_DIR})
endif()
