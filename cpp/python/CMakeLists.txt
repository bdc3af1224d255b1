set(enums ${CMAKE_CURRENT_BINARY_DIR}/generated)
add_custom_command(
  OUTPUT ${enums}/driver_enums.inc
  COMMAND Python::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/list_enums.py
          ${CUDA_DRIVER_INCLUDE_DIR}/cuda.h ${enums}/driver_enums.inc CUresult CUdevice_attribute
          CUstream_flags CUevent_flags
  DEPENDS list_enums.py ${CUDA_DRIVER_INCLUDE_DIR}/cuda.h)

pybind11_add_module(culite_module NO_EXTRAS
  arguments.cpp
  bind_buffer.cpp
  bind_device.cpp
  bind_driver.cpp
  bind_kernel.cpp
  bind_module.cpp
  bind_stream.cpp
  errors.cpp
  module.cpp
  ${enums}/driver_enums.inc)
target_include_directories(culite_module PRIVATE ${enums})
target_link_libraries(culite_module PRIVATE culite)
# Calls into the interpreter go straight through the GOT.
target_compile_options(culite_module PRIVATE -fno-plt)
set_target_properties(culite_module PROPERTIES OUTPUT_NAME _core)

if(SKBUILD)
  install(TARGETS culite_module DESTINATION culite)
endif()
