// What can be asked of a kernel, and set.

#include "api.hpp"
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

}  // namespace

NULL_API(cuFuncGetName, 12030, , const char** name, CUfunction function) {
  return serve([&] { deref(name) = get<Function>(function).name.c_str(); });
}

NULL_API(cuFuncGetParamInfo, 12040, , CUfunction function, std::size_t index, std::size_t* offset,
         std::size_t* size) {
  return serve([&] {
    const auto& layout = get<Function>(function).layout;
    require(index < layout.size());
    deref(offset) = layout[index].offset;
    if (size != nullptr) *size = layout[index].size;
  });
}

NULL_API(cuFuncGetAttribute, 2020, , int* value, CUfunction_attribute attribute, CUfunction function) {
  return serve([&] { deref(value) = attribute_value(get<Function>(function), attribute); });
}

NULL_API(cuFuncSetAttribute, 9000, , CUfunction handle, CUfunction_attribute attribute, int value) {
  return serve([&] {
    auto& function = get<Function>(handle);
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
  });
}

}  // namespace null_driver
