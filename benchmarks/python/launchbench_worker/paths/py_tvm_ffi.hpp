// What a user of tvm-ffi writes to launch from Python. py_tvm_ffi.py compiles it with load_inline.
#define TVM_FFI_CUBIN_LAUNCHER_USE_DRIVER_API 1
#include <tvm/ffi/container/tensor.h>
#include <tvm/ffi/extra/c_env_api.h>
#include <tvm/ffi/extra/cuda/cubin_launcher.h>
#include <tvm/ffi/function.h>

#include <array>
#include <cstring>
#include <memory>
#include <vector>

namespace {

namespace ffi = tvm::ffi;

constexpr int most_arguments = 512;

std::unique_ptr<ffi::CubinModule> kernels;

/// A kernel and its stream.
struct Target {
  void launch(void** parameters) const {
    TVM_FFI_CHECK_CUBIN_LAUNCHER_CUDA_ERROR(kernel->Launch(parameters, ffi::dim3(1), ffi::dim3(1), stream));
  }

  std::shared_ptr<ffi::CubinKernel> kernel;
  CUstream stream;
};

Target target_of(const ffi::String& name, std::int64_t stream) {
  return {std::make_shared<ffi::CubinKernel>(kernels->GetKernel(name.c_str())),
          reinterpret_cast<CUstream>(stream)};
}

template <class Argument>
Argument convert(ffi::AnyView value) {
  return value.cast<Argument>();
}

template <>
void* convert(ffi::AnyView value) {
  return value.cast<ffi::TensorView>().data_ptr();
}

template <class Argument>
ffi::Function taking(const Target& target, int count) {
  TVM_FFI_CHECK(count <= most_arguments, ValueError) << "too many arguments";
  return ffi::Function::FromPacked([target, count](const ffi::AnyView* given, int size, ffi::Any*) {
    TVM_FFI_CHECK(size == count, TypeError) << "the kernel takes " << count << " arguments";
    std::array<Argument, most_arguments> values;
    std::array<void*, most_arguments> parameters;
    for (int i = 0; i < size; ++i) {
      values[i] = convert<Argument>(given[i]);
      parameters[i] = &values[i];
    }
    target.launch(size == 0 ? nullptr : parameters.data());
  });
}

ffi::Function taking_struct(const Target& target) {
  return ffi::Function::FromTyped([target](const ffi::Bytes& value) {
    void* parameter = const_cast<char*>(value.data());
    target.launch(&parameter);
  });
}

void load(const ffi::Bytes& cubin) {
  // The driver may read the image when a kernel is first used.
  static ffi::Bytes image;
  image = cubin;
  kernels = std::make_unique<ffi::CubinModule>(image);
}

/// `type` is as in the catalogue.
ffi::Function launcher(const ffi::String& name, std::int64_t stream, const ffi::String& type, int count) {
  const Target target = target_of(name, stream);
  if (type == "tensor" || type == "cupy_array") return taking<void*>(target, count);
  if (type == "pointer" || type == "int64" || type == "flag") return taking<std::int64_t>(target, count);
  if (type == "int32") return taking<std::int32_t>(target, count);
  if (type == "int8") return taking<std::int8_t>(target, count);
  if (type == "boolean") return taking<bool>(target, count);
  if (type == "float64") return taking<double>(target, count);
  return taking_struct(target);
}

ffi::Function bound_launcher(const ffi::String& name, std::int64_t stream, const ffi::Bytes& addresses) {
  const auto values = std::make_shared<std::vector<std::int64_t>>(addresses.size() / sizeof(std::int64_t));
  std::memcpy(values->data(), addresses.data(), addresses.size());
  const auto parameters = std::make_shared<std::vector<void*>>();
  for (std::int64_t& value : *values) parameters->push_back(&value);
  return ffi::Function::FromTyped(
      [target = target_of(name, stream), values, parameters] { target.launch(parameters->data()); });
}

ffi::Function extended_launcher(const ffi::String& name, std::int64_t stream, const ffi::String& which,
                                int priority) {
  CUlaunchAttribute attribute{};
  if (which == "priority") {
    attribute.id = CU_LAUNCH_ATTRIBUTE_PRIORITY;
    attribute.value.priority = priority;
  } else if (which == "cooperative") {
    attribute.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
    attribute.value.cooperative = 1;
  } else if (which == "cluster") {
    attribute.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
    attribute.value.clusterDim = {1, 1, 1};
  } else {
    attribute.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
    attribute.value.programmaticStreamSerializationAllowed = 1;
  }
  return ffi::Function::FromTyped(
      [target = target_of(name, stream), attribute = std::make_shared<CUlaunchAttribute>(attribute)] {
        const CUlaunchConfig config{1, 1, 1, 1, 1, 1, 0, target.stream, attribute.get(), 1};
        TVM_FFI_CHECK_CUBIN_LAUNCHER_CUDA_ERROR(target.kernel->LaunchEx(nullptr, config));
      });
}

/// Takes a grid, a block, floats, tensors and ints. It launches on the current stream of the tensors'
/// library, or on `stream` where they tell none.
ffi::Function call_launcher(const ffi::String& name, std::int64_t stream, int floats, int arrays, int ints) {
  const int count = floats + arrays + ints;
  return ffi::Function::FromPacked(
      [=, target = target_of(name, stream)](const ffi::AnyView* given, int size, ffi::Any*) {
        TVM_FFI_CHECK(size == count + 2, TypeError) << "the kernel takes " << count << " arguments";
        union Value {
          float real;
          void* address;
          int integer;
        };
        std::array<Value, most_arguments> values;
        std::array<void*, most_arguments> parameters;
        int i = 0;
        for (; i < floats; ++i) values[i].real = convert<float>(given[i + 2]);
        for (; i < floats + arrays; ++i) values[i].address = convert<void*>(given[i + 2]);
        for (; i < count; ++i) values[i].integer = convert<int>(given[i + 2]);
        for (i = 0; i < count; ++i) parameters[i] = &values[i];
        const DLDevice device = given[floats + 2].cast<ffi::TensorView>().device();
        const auto current = static_cast<CUstream>(TVMFFIEnvGetStream(device.device_type, device.device_id));
        TVM_FFI_CHECK_CUBIN_LAUNCHER_CUDA_ERROR(target.kernel->Launch(
            parameters.data(), ffi::dim3(given[0].cast<unsigned>()), ffi::dim3(given[1].cast<unsigned>()),
            current == nullptr ? target.stream : current));
      });
}

/// Gives a tensor memory that is someone else's.
struct Borrowed {
  void AllocData(DLTensor* tensor) const { tensor->data = address; }
  void FreeData(DLTensor* /*tensor*/) const {}

  void* address;
};

ffi::Tensor tensor_at(std::int64_t address) {
  return ffi::Tensor::FromNDAlloc(Borrowed{reinterpret_cast<void*>(address)}, {1}, {kDLInt, 32, 1},
                                  {kDLCUDA, 0});
}

}  // namespace
