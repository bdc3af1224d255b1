# What `launchbench profile` has the driver load into a program. It opens CUPTI at run time.
add_library(launchbench_tracer MODULE injection.cpp timeline.cpp)
target_link_libraries(launchbench_tracer PRIVATE ${CMAKE_DL_LIBS} Threads::Threads)
# Its exit handler must outlive whoever loaded it.
target_link_options(launchbench_tracer PRIVATE LINKER:-z,nodelete)

if(SKBUILD)
  install(TARGETS launchbench_tracer DESTINATION ${LAUNCHBENCH_NATIVE_DIR})
endif()
