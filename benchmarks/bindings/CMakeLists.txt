# The thin bindings beside culite.driver's pybind11. Each is built where its tool is installed. They are named as
# the C++ paths' libraries are, so that `ab` and `compilers` build and relink them in the same way.

# Sets `result` to what Python prints, or to nothing if it fails.
function(launchbench_ask_python result)
  execute_process(COMMAND ${Python_EXECUTABLE} ${ARGN} OUTPUT_VARIABLE answer OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  set(${result} "${answer}" PARENT_SCOPE)
endfunction()

function(launchbench_finish_thin_binding target)
  target_link_libraries(${target} PRIVATE culite)
  set_target_properties(${target} PROPERTIES PREFIX lib SUFFIX .so LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/benchmarks)
  if(SKBUILD)
    install(TARGETS ${target} DESTINATION ${LAUNCHBENCH_NATIVE_DIR})
  endif()
endfunction()

launchbench_ask_python(nanobind_hint -m nanobind --cmake_dir)
if(nanobind_hint)
  find_package(nanobind CONFIG QUIET PATHS ${nanobind_hint} NO_DEFAULT_PATH)
endif()
if(nanobind_FOUND)
  # NOMINSIZE: at the optimization of the other two, not at nanobind's -Os.
  nanobind_add_module(launchbench_py_nanobind NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS thin_nanobind.cpp)
  get_target_property(libraries launchbench_py_nanobind LINK_LIBRARIES)
  list(FILTER libraries INCLUDE REGEX "^nanobind")
  target_compile_options(${libraries} PRIVATE -w)
  launchbench_finish_thin_binding(launchbench_py_nanobind)
endif()

launchbench_ask_python(cython_release -c "import Cython\nprint(Cython.__version__)")
if(cython_release)
  add_custom_command(
    OUTPUT thin_cython.cpp DEPENDS thin_cython.pyx
    COMMAND ${Python_EXECUTABLE} -m cython --cplus ${CMAKE_CURRENT_SOURCE_DIR}/thin_cython.pyx -o thin_cython.cpp)
  Python_add_library(launchbench_py_cython MODULE ${CMAKE_CURRENT_BINARY_DIR}/thin_cython.cpp)
  target_compile_definitions(launchbench_py_cython PRIVATE CYTHON_RELEASE="${cython_release}")
  target_compile_options(launchbench_py_cython PRIVATE -w)
  launchbench_finish_thin_binding(launchbench_py_cython)
endif()
