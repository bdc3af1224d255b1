// Lending memory to other libraries: DLPack and __cuda_array_interface__.
#include "strided_view.hpp"

namespace culite::python {
namespace {

using namespace py::literals;

template <class Managed>
constexpr const char* capsule_name =
    std::is_same_v<Managed, DLManagedTensor> ? "dltensor" : "dltensor_versioned";

/// What a consumer holds until it calls the deleter, which it may do on any thread.
template <class Managed>
struct Export {
  Managed managed{};
  std::vector<std::int64_t> shape;
  std::vector<std::int64_t> strides;
  Owner owner;
};

template <class Managed>
void destroy_unconsumed(PyObject* capsule) {
  // A consumer renames the capsule when it takes the tensor over.
  if (PyCapsule_IsValid(capsule, capsule_name<Managed>) == 0) return;
  const py::error_scope keep_pending_error;
  auto* managed = static_cast<Managed*>(PyCapsule_GetPointer(capsule, capsule_name<Managed>));
  managed->deleter(managed);
}

template <class Managed>
py::object make_capsule(const StridedView& view, DLDevice device) {
  auto made = std::make_unique<Export<Managed>>();
  made->shape = view.shape;
  made->owner = view.owner;
  for (const std::int64_t stride : view.strides) {
    if (stride % view.type.size != 0) throw py::buffer_error("DLPack needs strides of whole elements");
    made->strides.push_back(stride / view.type.size);
  }
  Managed& managed = made->managed;
  managed.dl_tensor = {reinterpret_cast<void*>(view.address),
                       device,
                       static_cast<int>(view.shape.size()),
                       {view.type.code, static_cast<std::uint8_t>(8 * view.type.size), 1},
                       made->shape.data(),
                       made->strides.data(),
                       0};
  managed.manager_ctx = made.get();
  managed.deleter = [](Managed* self) { delete static_cast<Export<Managed>*>(self->manager_ctx); };
  if constexpr (std::is_same_v<Managed, DLManagedTensorVersioned>) {
    managed.version = {DLPACK_MAJOR_VERSION, 0};
    managed.flags = view.readonly ? DLPACK_FLAG_BITMASK_READ_ONLY : 0;
  }
  py::object capsule = py::capsule(&managed, capsule_name<Managed>, destroy_unconsumed<Managed>);
  [[maybe_unused]] const auto* const now_the_capsules = made.release();
  return capsule;
}

/// Makes the consumer wait for the view's stream: on the GPU if it names a stream, else here.
void order_consumer(const Stream& producer, const py::object& stream) {
  if (!stream.is_none() && stream.equal(py::int_(-1))) return;
  const auto handle = stream.cast<std::optional<std::uintptr_t>>();
  const WithoutGil unlocked;
  if (!handle) return producer.synchronize();
  const ContextScope scope{producer.view().context};
  Stream::borrow(reinterpret_cast<CUstream>(*handle)).wait(producer);
}

}  // namespace

py::tuple dlpack_device(const StridedView& view) {
  return py::make_tuple(static_cast<int>(view.device.device_type), view.device.device_id);
}

py::object export_dlpack(const StridedView& view, const py::object& stream, const py::object& max_version,
                         const py::object& dl_device, const py::object& copy) {
  DLDevice device = view.device;
  if (!dl_device.is_none() && !dl_device.equal(dlpack_device(view))) {
    // Pinned and managed memory is the CPU's too.
    if (device.device_type == kDLCUDA || !dl_device.equal(py::make_tuple(static_cast<int>(kDLCPU), 0))) {
      throw py::buffer_error("culite does not copy an array to another device");
    }
    device = {kDLCPU, 0};
  }
  if (!copy.is_none() && copy.cast<bool>()) throw py::buffer_error("culite exports without copying");
  if (view.type.code == kDLOpaqueHandle) throw py::buffer_error("DLPack has no type for " + view.type.name());
  const bool versioned = !max_version.is_none() && max_version[py::int_(0)].cast<int>() >= 1;
  if (view.readonly && !versioned) throw py::buffer_error("DLPack before 1.0 cannot mark an array read-only");
  if (view.stream) order_consumer(*view.stream, stream);
  return versioned ? make_capsule<DLManagedTensorVersioned>(view, device)
                   : make_capsule<DLManagedTensor>(view, device);
}

py::dict cuda_array_interface(const StridedView& view) {
  if (!is_device_accessible(view.device))
    throw py::attribute_error("a CPU array has no __cuda_array_interface__");
  py::object stream = py::none();
  // 0 is forbidden here; 1 names the legacy default stream.
  if (view.stream) stream = py::int_(std::max<std::uintptr_t>(as_integer(view.stream->get()), 1));
  return py::dict("version"_a = 3, "data"_a = py::make_tuple(view.address, view.readonly),
                  "shape"_a = py::tuple(py::cast(view.shape)),
                  "strides"_a = py::tuple(py::cast(view.strides)), "typestr"_a = view.type.typestr(),
                  "stream"_a = stream);
}

}  // namespace culite::python
