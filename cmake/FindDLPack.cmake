# Finds DLPack's official header, of version 1.2 or later: the system's, or the copy that a Python
# package ships. Sets DLPACK_HEADER. scripts/setup also runs this file by itself.
cmake_minimum_required(VERSION 3.25)

execute_process(COMMAND ${Python_EXECUTABLE} -c "import sys; print(*filter(None, sys.path), sep=';')"
                OUTPUT_VARIABLE python_path OUTPUT_STRIP_TRAILING_WHITESPACE)

function(launchbench_dlpack_is_recent result file)
  file(STRINGS ${file} line REGEX "dltensor_from_py_object_no_sync;")
  if(NOT line)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

find_file(DLPACK_HEADER dlpack.h PATHS /usr/local /usr $ENV{CONDA_PREFIX} ${python_path}
          PATH_SUFFIXES include/dlpack tvm_ffi/include/dlpack torch/include/ATen
          NO_DEFAULT_PATH VALIDATOR launchbench_dlpack_is_recent)
if(NOT DLPACK_HEADER)
  message(FATAL_ERROR "dlpack.h of DLPack 1.2 or later was not found. Set DLPACK_HEADER to it, or run "
                      "scripts/setup, which installs apache-tvm-ffi for the copy that it ships.")
endif()
