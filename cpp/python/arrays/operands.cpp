#include "arrays/operands.hpp"

#include "arrays/exported_memory.hpp"

namespace culite::python {
namespace {

[[noreturn]] void refuse_read_only(const std::string& role) {
  throw ReadOnlyError(role + " is a read-only array. Pass one that may be written");
}

/// A StridedView has its flaws on its caller's word, but a copy still needs its bytes in one piece.
StridedView checked_view(py::handle object, const char* role, bool written) {
  try {
    StridedView view = view_of(object);
    if (view.unchecked) view.flaw = nullptr;
    if (const auto refusal = refusal_of(view)) refusal->raise(role);
    if (written && view.readonly) refuse_read_only(role);
    return view;
  } catch (const Refusal& refusal) {
    refusal.raise(role);
  }
}

Buffer to_buffer(const StridedView& view) {
  const DLDeviceType type = view.device.device_type;
  const MemoryKind host_kind = type == kDLCUDAHost ? MemoryKind::pinned : MemoryKind::managed;
  const Owner owner = view.owner_in_call();
  detail::Usage* const usage = detail::usage_of(owner);
  return {usage->facts.context,
          view.address,
          view.bytes(),
          type == kDLCUDA ? MemoryKind::device : host_kind,
          {owner, usage}};
}

py::object pattern_of(const py::object& value) {
  if (PyObject_CheckBuffer(value.ptr()) != 0) {
    if (array_type(Py_TYPE(value.ptr())).masked) refusal_of_flaw("masked").raise("the value of the fill");
    return value;
  }
  if (!py::isinstance<py::int_>(value) || value < py::int_(0) || value > py::int_(255)) {
    throw ArgumentRangeError(
        "a fill takes a byte from 0 to 255, or a typed value such as numpy.float32(1), not " +
        std::string(py::repr(value)));
  }
  return value.attr("to_bytes")(1, "little");
}

}  // namespace

GpuOperand::GpuOperand(py::handle object, const char* role, bool written) : role_(role) {
  if (Py_TYPE(object.ptr()) == Native<Buffer>::type) {
    buffer_ = &use_.hold(object.ptr());
    return;
  }
  const StridedView view = checked_view(object, role, written);
  if (!is_device_accessible(view.device))
    Refusal{"an array in CPU memory", "Pass a buffer or a GPU array"}.raise(role);
  buffer_ = &lent_.emplace(to_buffer(view));
  if (!view.unchecked && !view.type.is_bytes()) type_ = view.type;
}

void GpuOperand::require(Element wanted, const std::string& what) const {
  if (!type_ || type_->serves_as(wanted)) return;
  Refusal{with_article(type_->name()) + " array, but " + what,
          "Convert it, or pass a StridedView of it to skip this check"}
      .raise(role_);
}

Copy gpu_copy(py::handle destination, py::handle source) {
  const GpuOperand to{destination, "the destination of the copy", true};
  const GpuOperand from{source, "the source of the copy", false};
  if (const auto& type = to.type(); type && type->code != kDLOpaqueHandle)
    from.require(type->in_kernel(), "the destination is " + with_article(type->name()) + " array");
  return {to.buffer(), from.buffer()};
}

CopySide::CopySide(const Buffer& self, py::handle object, bool written, const std::optional<Stream>& stream) {
  const char* const role = written ? "the destination of the copy" : "the source of the copy";
  const PyTypeObject* const type = Py_TYPE(object.ptr());
  if (type == Native<Buffer>::type) {
    buffer_ = Native<Buffer>::snapshot(object.ptr());
    return;
  }
  const bool is_plain = type == &PyBytes_Type || type == &PyByteArray_Type || type == &PyMemoryView_Type;
  if (is_plain || (PyObject_CheckBuffer(object.ptr()) != 0 && !may_be_on_gpu(object))) {
    if (!is_plain && array_type(Py_TYPE(object.ptr())).masked) refusal_of_flaw("masked").raise(role);
    const Py_buffer& view = held_.emplace(object, PyBUF_FULL_RO).view();
    if (const char* flaw = flaw_of_format(view.format)) refusal_of_flaw(flaw).raise(role);
    if (PyBuffer_IsContiguous(&view, 'C') == 0) refusal_of_gaps().raise(role);
    if (written && view.readonly != 0) refuse_read_only(role);
    host_ = held_->bytes();
  } else if (const StridedView view = checked_view(object, role, written);
             is_device_accessible(view.device)) {
    buffer_ = to_buffer(view);
    return;
  } else {
    if (view.device.device_type != kDLCPU)
      Refusal{"an array on another kind of device", "Copy it to the CPU"}.raise(role);
    host_ = {reinterpret_cast<std::byte*>(view.address), view.bytes()};
    memory_ = {view.address, view.bytes(), view.library, view.held, view.owner};
    check_not_moved(memory_);
  }
  lend_if_queued(self.view().context, object, stream);
}

void CopySide::lend_if_queued(CUcontext context, py::handle object, const std::optional<Stream>& stream) {
  const std::uintptr_t address = memory_.address = as_integer(host_.data());
  memory_.bytes = host_.size();
  const bool queued = has_queued_copy(memory_);
  if (!stream && !queued && memory_.library == nullptr && !may_be_exported(address)) return;
  const auto [pinned, captured] = without_gil(
      [&] { return std::pair{pointer_attributes(address).has_value(), stream && stream->capturing()}; });
  if (!stream && !pinned && !queued) return;
  // A memoryview keeps its object from being resized.
  if (!memory_.owner) memory_.owner = keep(py::memoryview(py::reinterpret_borrow<py::object>(object)));
  const Owner lent = lent_from_host(memory_, context, pinned, captured);
  buffer_.emplace(context, address, host_.size(), MemoryKind::pinned,
                  detail::Tracked{lent, detail::usage_of(lent)});
}

FillPattern::FillPattern(const py::object& value)
    : is_int_(PyLong_Check(value.ptr())), held_(pattern_of(value), PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) {
  if (const char* flaw = flaw_of_format(held_.view().format))
    refusal_of_flaw(flaw).raise("the value of the fill");
}

void FillPattern::check_against(const GpuOperand& target) const {
  const Py_buffer& view = held_.view();
  const ElementType given = ElementType::of_format(view.format == nullptr ? "B" : view.format, view.itemsize);
  const bool is_zero =
      std::all_of(bytes().begin(), bytes().end(), [](std::byte each) { return each == std::byte{}; });
  // Zero is zero in every type, and a string of bytes is the caller's own encoding of one element.
  if (!target.type() || is_zero ||
      (!is_int_ && view.ndim != 0 && given.is_bytes() && view.len == target.type()->size))
    return;
  if (target.type()->code == kDLBool && view.len == 1 && bytes()[0] == std::byte{1}) return;
  target.require(given.in_kernel(), "the value is " + (is_int_ ? "one byte" : with_article(given.name())));
}

}  // namespace culite::python
