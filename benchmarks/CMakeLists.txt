include(Catalogue.cmake)
launchbench_generate_catalogue(${CMAKE_CURRENT_BINARY_DIR}/generated)

set(CMAKE_INSTALL_RPATH $ORIGIN)

# The one binary that every worker and every program shares. Paths.cmake adds the driver loops to it.
add_library(launchbench_baseline SHARED
  cpp/support/c_api.cpp
  cpp/support/known_paths.cpp
  cpp/support/raw_driver.cpp
  cpp/support/registry.cpp
  cpp/support/same_calls.cpp
  cpp/support/testbed.cpp
  cpp/support/timing.cpp)
target_include_directories(launchbench_baseline PUBLIC cpp ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(launchbench_baseline PUBLIC launchbench_cuda_headers PRIVATE culite_offline)
string(TOUPPER ${CMAKE_BUILD_TYPE} build_type)
string(STRIP "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${build_type}}" flags)
string(REGEX REPLACE "[\"\\\\]" "" flags "${flags}")
set_source_files_properties(cpp/support/testbed.cpp PROPERTIES COMPILE_DEFINITIONS "BUILD_FLAGS=\"${flags}\"")

# A library of its own, which stays the installed one whichever revision's driver loops are measured.
add_library(launchbench_yardstick MODULE cpp/yardstick.cpp)
target_compile_options(launchbench_yardstick PRIVATE -fno-lto)

set(paths_folder ${CMAKE_CURRENT_SOURCE_DIR}/cpp/paths)
include(Paths.cmake)

if(LAUNCHBENCH_PYTHON)
  add_subdirectory(bindings)
endif()

if(LAUNCHBENCH_PROGRAMS AND TARGET benchmark::benchmark)
  include(Programs.cmake)
endif()

if(SKBUILD)
  install(TARGETS launchbench_baseline launchbench_yardstick ${path_libraries}
          DESTINATION ${LAUNCHBENCH_NATIVE_DIR})
  # For C++ plug-ins.
  install(DIRECTORY cpp/launchbench cpp/support DESTINATION ${LAUNCHBENCH_NATIVE_DIR}/include FILES_MATCHING PATTERN *.hpp)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/generated/call_cases.inc ${CMAKE_CURRENT_BINARY_DIR}/generated/launch_cases.inc
          DESTINATION ${LAUNCHBENCH_NATIVE_DIR}/include)
  install(FILES catalogue.json ${CMAKE_CURRENT_BINARY_DIR}/paths.json DESTINATION ${LAUNCHBENCH_NATIVE_DIR})
endif()
