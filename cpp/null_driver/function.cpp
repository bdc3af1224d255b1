// What can be asked of a kernel, and set.

#include "api.hpp"
#include "context.hpp"
#include "module.hpp"

namespace null_driver {
namespace {

int attribute_value(const Function& function, CUfunction_attribute attribute) {
  switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return limits::threads_per_block;
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: return function.static_shared_memory;
    // As many as never limit the occupancy.
    case CU_FUNC_ATTRIBUTE_NUM_REGS: return limits::registers / limits::threads_per_multiprocessor;
    case CU_FUNC_ATTRIBUTE_PTX_VERSION:
    case CU_FUNC_ATTRIBUTE_BINARY_VERSION: return limits::architecture;
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: return function.max_shared_memory;
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT: return function.carveout;
    case CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED: return function.large_clusters ? 1 : 0;
    default: require(attribute < CU_FUNC_ATTRIBUTE_MAX); return 0;
  }
}

void set_attribute(Function& function, CUfunction_attribute attribute, int value) {
  switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
      require(value >= 0 && value <= limits::shared_memory_opt_in - function.static_shared_memory);
      function.max_shared_memory = value;
      break;
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
      require(value >= CU_SHAREDMEM_CARVEOUT_DEFAULT && value <= CU_SHAREDMEM_CARVEOUT_MAX_SHARED);
      function.carveout = value;
      break;
    case CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED: function.large_clusters = value != 0; break;
    default: throw Failure{CUDA_ERROR_INVALID_VALUE};
  }
}

void describe_parameter(const Function& function, std::size_t index, std::size_t* offset, std::size_t* size) {
  require(index < function.layout.size());
  deref(offset) = function.layout[index].offset;
  if (size != nullptr) *size = function.layout[index].size;
}

/// A kernel's attributes are kept by its function in the current context, which must be the device's.
Function& on_device(CUkernel kernel, CUdevice device) {
  check_device(device);
  require(current_context().device == device, CUDA_ERROR_NOT_SUPPORTED);
  return load_kernel(kernel);
}

}  // namespace

NULL_API(cuFuncGetName, 12030, , const char** name, CUfunction function) {
  return serve([&] { deref(name) = get<Function>(function).name.c_str(); });
}

NULL_API(cuFuncGetParamInfo, 12040, , CUfunction function, std::size_t index, std::size_t* offset,
         std::size_t* size) {
  return serve([&] { describe_parameter(get<Function>(function), index, offset, size); });
}

NULL_API(cuFuncGetAttribute, 2020, , int* value, CUfunction_attribute attribute, CUfunction function) {
  return serve([&] { deref(value) = attribute_value(get_function(function), attribute); });
}

NULL_API(cuFuncSetAttribute, 9000, , CUfunction function, CUfunction_attribute attribute, int value) {
  return serve([&] { set_attribute(get_function(function), attribute, value); });
}

NULL_API(cuKernelGetParamInfo, 12040, , CUkernel kernel, std::size_t index, std::size_t* offset,
         std::size_t* size) {
  return serve([&] { describe_parameter(load_kernel(kernel), index, offset, size); });
}

NULL_API(cuKernelGetAttribute, 12000, , int* value, CUfunction_attribute attribute, CUkernel kernel,
         CUdevice device) {
  return serve([&] { deref(value) = attribute_value(on_device(kernel, device), attribute); });
}

NULL_API(cuKernelSetAttribute, 12000, , CUfunction_attribute attribute, int value, CUkernel kernel,
         CUdevice device) {
  return serve([&] { set_attribute(on_device(kernel, device), attribute, value); });
}

}  // namespace null_driver
