# Compiles a target's sources `batch` at a time, as reading the headers takes most of each one's time.
# Further arguments name the sources to leave alone.
# The twin is never built: it gives clang-tidy and editors a compile command for each source.
function(culite_compile_together target batch)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE ${batch})
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  if(ARGN)
    set_source_files_properties(${ARGN} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    list(REMOVE_ITEM sources ${ARGN})
  endif()
  add_library(${target}_apart OBJECT EXCLUDE_FROM_ALL ${sources})
  get_target_property(libraries ${target} LINK_LIBRARIES)
  target_link_libraries(${target}_apart PRIVATE ${libraries})
  target_include_directories(${target}_apart PRIVATE $<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>)
endfunction()

# The parts that never call the driver. The baseline and the null driver use them too, so that
# neither needs culite itself.
add_library(culite_offline OBJECT
  src/cache_folder.cpp src/compile_cache.cpp src/compile_image.cpp src/nvrtc.cpp src/ptx.cpp src/shared_library.cpp
  src/signatures.cpp src/type_names.cpp)
target_include_directories(culite_offline PUBLIC include src)
target_link_libraries(culite_offline PUBLIC launchbench_cuda_headers ${CMAKE_DL_LIBS} Threads::Threads)

add_library(culite STATIC
  $<TARGET_OBJECTS:culite_offline>
  src/buffer.cpp
  src/callback.cpp
  src/capture.cpp
  src/compile.cpp
  src/context.cpp
  src/copy_batch.cpp
  src/device.cpp
  src/driver.cpp
  src/error.cpp
  src/event.cpp
  src/executable_graph.cpp
  src/fence.cpp
  src/function.cpp
  src/graph.cpp
  src/green_context.cpp
  src/image_check.cpp
  src/launch.cpp
  src/link.cpp
  src/memory_pool.cpp
  src/module.cpp
  src/parameter.cpp
  src/replay.cpp
  src/replay_graph.cpp
  src/resource.cpp
  src/retirement.cpp
  src/stream.cpp
  src/stream_values.cpp
  src/submission.cpp
  src/symbols.cpp
  src/tensor_map.cpp
  src/transfer.cpp
  src/usage.cpp
  src/virtual_memory.cpp)
add_library(culite::culite ALIAS culite)
target_include_directories(culite PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                           $<INSTALL_INTERFACE:include>)
target_compile_features(culite PUBLIC cxx_std_20)
target_link_libraries(culite PUBLIC $<BUILD_INTERFACE:launchbench_cuda_headers> ${CMAKE_DL_LIBS} Threads::Threads)
culite_compile_together(culite 17)
include(Package.cmake)

add_subdirectory(null_driver)
if(LAUNCHBENCH_PYTHON)
  add_subdirectory(python)
endif()
if(LAUNCHBENCH_TESTS)
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
