#include "culite/buffer.hpp"

#include <cstdint>
#include <string>

#include "culite/context_scope.hpp"
#include "culite/error.hpp"

namespace culite {
namespace {

/// The driver's "synchronous" copies and fills may return early, and a kernel on a non-blocking
/// stream could then overtake them.
void finish(const Ordering& stream) {
  if (!stream) driver::cuStreamSynchronize(nullptr);
}

void copy(CUcontext context, CUdeviceptr to, std::size_t to_size, CUdeviceptr from, std::size_t from_size,
          const Ordering& stream) {
  if (to_size != from_size) {
    throw ArgumentError("cannot copy " + std::to_string(from_size) + " bytes into " +
                        std::to_string(to_size) +
                        ": the sizes must be equal, and slice() selects a part of a buffer");
  }
  if (to_size == 0) return;
  const ContextScope scope{context};
  if (stream) {
    driver::cuMemcpyAsync(to, from, to_size, stream->get());
  } else {
    driver::cuMemcpy(to, from, to_size);
  }
  finish(stream);
}

template <class T>
T read_as(std::span<const std::byte> bytes) {
  T value;
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

}  // namespace

Buffer::Buffer(const Context& context, std::size_t bytes) {
  if (bytes == 0) {
    *this = Buffer({0, 0, context.get()}, context.owner());
    return;
  }
  const ContextScope scope{context.get()};
  CUdeviceptr address = 0;
  driver::cuMemAlloc.about([bytes] { return "allocating " + std::to_string(bytes) + " bytes"; }, &address,
                           bytes);
  *this = Buffer({address, bytes, context.get()}, detail::own([address, context] {
                   const ContextScope inside{context.get(), ContextScope::for_release};
                   driver::cuMemFree(address);
                 }));
}

Buffer Buffer::slice(std::size_t offset, std::size_t bytes) const {
  if (offset > size() || bytes > size() - offset) {
    throw ArgumentError(std::to_string(bytes) + " bytes at offset " + std::to_string(offset) +
                        " do not lie within a buffer of " + std::to_string(size()));
  }
  BufferView part = view();
  part.address += offset;
  part.size = bytes;
  return {part, owner()};
}

void Buffer::copy_from(const Buffer& source, Ordering stream) const {
  copy(view().context, address(), size(), source.address(), source.size(), stream);
}

void Buffer::upload(std::span<const std::byte> source, Ordering stream) const {
  copy(view().context, address(), size(), reinterpret_cast<CUdeviceptr>(source.data()), source.size(),
       stream);
}

void Buffer::download(std::span<std::byte> destination, Ordering stream) const {
  copy(view().context, reinterpret_cast<CUdeviceptr>(destination.data()), destination.size(), address(),
       size(), stream);
}

void Buffer::fill_bytes(std::span<const std::byte> pattern, Ordering stream) const {
  const std::size_t width = pattern.size();
  if (width != 1 && width != 2 && width != 4) {
    throw ArgumentError("a fill value has 1, 2 or 4 bytes, not " + std::to_string(width));
  }
  if (size() % width != 0 || address() % width != 0) {
    throw ArgumentError("a " + std::to_string(width) +
                        "-byte fill needs a size and address that are multiples of " + std::to_string(width) +
                        ", but the buffer has " + std::to_string(size()) + " bytes");
  }
  if (size() == 0) return;
  const ContextScope scope{view().context};
  CUstream queue = stream.value_or(StreamRef{}).get();
  if (width == 1) {
    driver::cuMemsetD8Async(address(), read_as<std::uint8_t>(pattern), size(), queue);
  } else if (width == 2) {
    driver::cuMemsetD16Async(address(), read_as<std::uint16_t>(pattern), size() / 2, queue);
  } else {
    driver::cuMemsetD32Async(address(), read_as<std::uint32_t>(pattern), size() / 4, queue);
  }
  finish(stream);
}

}  // namespace culite
