#include "transfer.hpp"

#include <cstring>
#include <string>

#include "culite/context_scope.hpp"
#include "culite/detail/capture.hpp"
#include "culite/error.hpp"

namespace culite {
namespace {

/// The driver's "synchronous" copies and fills may return early, and a kernel on a non-blocking
/// stream could then overtake them.
void finish() { driver::cuStreamSynchronize(nullptr); }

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

void Buffer::keep_if_captured(const Side& to, const Side& from, StreamRef stream) const {
  if (!detail::any_capture()) return;
  for (const Buffer* kept : {to.buffer, from.buffer}) {
    if (kept != nullptr) detail::keep_if_captured(view().context, stream.get(), {&kept->owner(), 1});
  }
}

void Buffer::stage(const Side& from) const {
  detail::check_same_size(size(), from.size);
  if (from.size == 0) return;
  const ContextScope scope{view().context};
  copy_synchronously(side(), from);
}

void Buffer::copy(const Side& to, const Side& from, const Ordering& stream) const {
  detail::check_same_size(to.size, from.size);
  if (to.size == 0) return;
  const ContextScope scope{view().context};
  if (stream) {
    keep_if_captured(to, from, *stream);
    driver::cuMemcpyAsync(to.address, from.address, to.size, stream->get());
  } else if (!copy_synchronously(to, from)) {
    finish();
  }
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
  const ContextScope scope{view().context};
  if (stream) {
    keep_if_captured(to, from, *stream);
    driver::cuMemcpy2DAsync(&plane, stream->get());
  } else {
    driver::cuMemcpy2DUnaligned(&plane);
    finish();
  }
}

void Buffer::fill_bytes(std::span<const std::byte> pattern, Ordering stream, std::optional<Rows> rows) const {
  const CUDA_MEMSET_NODE_PARAMS fill = detail::plan_fill(*this, pattern, rows);
  if (fill.width == 0 || fill.height == 0) return;
  const ContextScope scope{view().context};
  if (stream && detail::any_capture()) detail::keep_if_captured(view().context, stream->get(), {&owner(), 1});
  submit_fill(fill, stream.value_or(StreamRef{}).get());
  if (!stream) finish();
}

}  // namespace culite
