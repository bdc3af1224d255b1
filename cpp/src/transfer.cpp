#include "transfer.hpp"

#include <array>
#include <cstring>
#include <string>

#include "culite/context_scope.hpp"
#include "culite/detail/submission.hpp"
#include "culite/error.hpp"

namespace culite {
namespace {

/// Runs `work(stream)`, which returns whether it is known to have finished, by the rules of ordering.
/// `first` and `second` are the sides that are buffers.
template <class Work>
void transfer(const detail::Call& call, const Buffer* first, const Buffer* second, const Work& work) {
  const ContextScope scope{call.context};
  const bool blocking = call.work == detail::Work::blocking;
  const auto run = [&](CUstream stream) {
    // The driver's "synchronous" copies and fills may return early.
    if (!work(stream) && blocking) driver::cuStreamSynchronize(stream);
  };
  const auto owners = [&] {
    return std::array{first == nullptr ? nullptr : first->owner(),
                      second == nullptr ? nullptr : second->owner()};
  };
  const detail::Queue queue{call.stream.get(), call.context};
  const detail::CallKey key = blocking ? detail::blocking_key : detail::key_of(queue, call.order());
  const auto settled = [key](const Buffer* side) {
    return side == nullptr || side->view().usage->settled(key);
  };
  const std::uint64_t unsettlings = detail::unsettlings;
  if (settled(first) && settled(second) && !detail::may_be_captured(queue.stream)) {
    run(queue.stream);
    if (!blocking && unsettlings != detail::unsettlings) detail::note_late(queue, call.order(), owners());
    return;
  }
  const auto kept = owners();
  detail::Submission submission{call, kept};
  run(submission.stream());
  submission.finish();
}

detail::Call call_on(const Buffer& buffer, const Ordering& stream) {
  return {buffer.view().context, stream.value_or(StreamRef{}),
          stream ? detail::Work::queued : detail::Work::blocking};
}

bool on_device(const Buffer* buffer) { return buffer != nullptr && buffer->kind() == MemoryKind::device; }

/// Returns the pitch, once the rows are known to lie within `size` bytes.
std::size_t checked_pitch(const Rows& rows, std::size_t pitch, std::size_t size, const char* side) {
  if (pitch == 0) pitch = rows.width;
  const bool none = rows.width == 0 || rows.height == 0;
  if (!none && (pitch < rows.width || rows.width > size || rows.height - 1 > (size - rows.width) / pitch)) {
    throw ArgumentError(std::to_string(rows.height) + " rows of " + std::to_string(rows.width) +
                        " bytes at a pitch of " + std::to_string(pitch) + " do not lie within the " + side +
                        "'s " + std::to_string(size) + " bytes");
  }
  return pitch;
}

void submit_fill(const CUDA_MEMSET_NODE_PARAMS& fill, CUstream stream) {
  const auto byte = static_cast<unsigned char>(fill.value);
  const auto half = static_cast<unsigned short>(fill.value);
  if (fill.height == 1) {
    if (fill.elementSize == 1) return driver::cuMemsetD8Async(fill.dst, byte, fill.width, stream);
    if (fill.elementSize == 2) return driver::cuMemsetD16Async(fill.dst, half, fill.width, stream);
    return driver::cuMemsetD32Async(fill.dst, fill.value, fill.width, stream);
  }
  if (fill.elementSize == 1)
    return driver::cuMemsetD2D8Async(fill.dst, fill.pitch, byte, fill.width, fill.height, stream);
  if (fill.elementSize == 2)
    return driver::cuMemsetD2D16Async(fill.dst, fill.pitch, half, fill.width, fill.height, stream);
  driver::cuMemsetD2D32Async(fill.dst, fill.pitch, fill.value, fill.width, fill.height, stream);
}

}  // namespace

void detail::check_same_size(std::size_t destination, std::size_t source) {
  if (destination != source) {
    throw ArgumentError("cannot copy " + std::to_string(source) + " bytes into " +
                        std::to_string(destination) +
                        ": the sizes must be equal, and slice() selects a part of a buffer");
  }
}

void detail::check_apart(CUdeviceptr destination, CUdeviceptr source, const Rows& rows) {
  if (destination == source && rows.destination_pitch == rows.source_pitch) return;
  // Both sides' rows ascend, so one pass over them meets any two that overlap.
  const CUdeviceptr destination_end = destination + (rows.height - 1) * rows.destination_pitch + rows.width;
  const CUdeviceptr source_end = source + (rows.height - 1) * rows.source_pitch + rows.width;
  if (destination >= source_end || source >= destination_end) return;
  while (destination < destination_end && source < source_end) {
    if (destination + rows.width <= source) {
      destination += rows.destination_pitch;
    } else if (source + rows.width <= destination) {
      source += rows.source_pitch;
    } else {
      throw ArgumentError(
          "the two sides of this copy overlap, which CUDA leaves undefined. Copy through a third buffer");
    }
  }
}

CUDA_MEMCPY3D detail::plan_copy_node(const Buffer& destination, const Buffer& source) {
  const std::size_t size = source.size();
  check_same_size(destination.size(), size);
  if (size != 0) check_apart(destination.address(), source.address(), {size, 1, size, size});
  return {.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
          .srcDevice = source.address(),
          .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
          .dstDevice = destination.address(),
          .WidthInBytes = size,
          .Height = 1,
          .Depth = 1};
}

CUDA_MEMSET_NODE_PARAMS detail::plan_fill(const Buffer& buffer, std::span<const std::byte> pattern,
                                          const std::optional<Rows>& rows) {
  const std::size_t element = pattern.size();
  if (element != 1 && element != 2 && element != 4) {
    throw ArgumentError("a fill value has 1, 2 or 4 bytes, not " + std::to_string(element));
  }
  const Rows area = rows.value_or(Rows{buffer.size(), 1});
  const std::size_t pitch = checked_pitch(area, area.destination_pitch, buffer.size(), "buffer");
  if ((area.width | pitch | buffer.address()) % element != 0) {
    throw ArgumentError("the address, pitch and width (" + std::to_string(area.width) +
                        " bytes) of a fill must be multiples of its value's " + std::to_string(element) +
                        " bytes");
  }
  CUDA_MEMSET_NODE_PARAMS fill{buffer.address(),     pitch,      0, static_cast<unsigned>(element),
                               area.width / element, area.height};
  std::memcpy(&fill.value, pattern.data(), element);
  return fill;
}

bool Buffer::copy_synchronously(const Side& to, const Side& from) {
  if (on_device(from.buffer) && to.buffer == nullptr) {
    driver::cuMemcpyDtoH(reinterpret_cast<void*>(to.address), from.address, to.size);
    return true;
  }
  if (on_device(to.buffer) && from.buffer == nullptr) {
    driver::cuMemcpyHtoD(to.address, reinterpret_cast<const void*>(from.address), to.size);
  } else if (on_device(to.buffer) && on_device(from.buffer)) {
    driver::cuMemcpyDtoD(to.address, from.address, to.size);
  } else {
    driver::cuMemcpy(to.address, from.address, to.size);
  }
  return false;
}

void Buffer::stage(const Side& from) const {
  detail::check_same_size(size(), from.size);
  if (from.size == 0) return;
  detail::check_apart(address(), from.address, {from.size, 1, from.size, from.size});
  transfer({view().context, {}, detail::Work::staged}, this, from.buffer,
           [&](CUstream /*legacy*/) { return copy_synchronously(side(), from); });
}

void Buffer::copy(const Side& to, const Side& from, const Ordering& stream) const {
  detail::check_same_size(to.size, from.size);
  if (to.size == 0) return;
  detail::check_apart(to.address, from.address, {to.size, 1, to.size, to.size});
  transfer(call_on(*this, stream), to.buffer, from.buffer, [&](CUstream chosen) {
    if (!stream && detail::Queue{chosen}.is_legacy()) return copy_synchronously(to, from);
    driver::cuMemcpyAsync(to.address, from.address, to.size, chosen);
    return false;
  });
}

void Buffer::copy_rows(const Side& to, const Side& from, const Rows& rows, const Ordering& stream) const {
  const CUDA_MEMCPY2D plane{.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                            .srcDevice = from.address,
                            .srcPitch = checked_pitch(rows, rows.source_pitch, from.size, "source"),
                            .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                            .dstDevice = to.address,
                            .dstPitch = checked_pitch(rows, rows.destination_pitch, to.size, "destination"),
                            .WidthInBytes = rows.width,
                            .Height = rows.height};
  if (rows.width == 0 || rows.height == 0) return;
  detail::check_apart(to.address, from.address, {rows.width, rows.height, plane.srcPitch, plane.dstPitch});
  transfer(call_on(*this, stream), to.buffer, from.buffer, [&](CUstream chosen) {
    if (!stream && detail::Queue{chosen}.is_legacy()) {
      driver::cuMemcpy2DUnaligned(&plane);
    } else {
      driver::cuMemcpy2DAsync(&plane, chosen);
    }
    return false;
  });
}

void Buffer::fill_bytes(std::span<const std::byte> pattern, Ordering stream, std::optional<Rows> rows) const {
  const CUDA_MEMSET_NODE_PARAMS fill = detail::plan_fill(*this, pattern, rows);
  if (fill.width == 0 || fill.height == 0) return;
  transfer(call_on(*this, stream), this, nullptr, [&](CUstream chosen) {
    submit_fill(fill, chosen);
    return false;
  });
}

}  // namespace culite
