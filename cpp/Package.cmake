# find_package(culite), after `cmake --install BUILD --component culite --prefix DIR`. It is left out
# of a plain install, which makes the Python package.
include(CMakePackageConfigHelpers)
set(package_dir lib/cmake/culite)
set(component COMPONENT culite EXCLUDE_FROM_ALL)

write_basic_package_version_file(culiteConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(TARGETS culite EXPORT culiteTargets ARCHIVE DESTINATION lib ${component})
install(EXPORT culiteTargets NAMESPACE culite:: DESTINATION ${package_dir} ${component})
install(DIRECTORY include/culite DESTINATION include ${component})
install(FILES culiteConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/culiteConfigVersion.cmake
              ${PROJECT_SOURCE_DIR}/cmake/FindCudaFiles.cmake
        DESTINATION ${package_dir} ${component})
