#pragma once

#include <cstddef>

#include "culite/buffer.hpp"

namespace culite {

namespace detail {
struct Mappings;
}

struct AddressRangeView {
  static constexpr const char* noun = "address range";
  CUdeviceptr address;
  std::size_t size;
  CUcontext context;
  detail::Mappings* mappings;
  [[nodiscard]] bool empty() const noexcept { return context == nullptr; }
};

/// Reserved device addresses, to which memory is mapped piece by piece: a buffer that can grow in
/// place. Sizes and offsets are multiples of granularity(). Members throw DriverError and ArgumentError.
class AddressRange : public Handle<AddressRangeView> {
 public:
  AddressRange() = default;
  AddressRange(const Context& context, std::size_t bytes);

  static std::size_t granularity(Device device);

  [[nodiscard]] CUdeviceptr address() const { return view().address; }
  [[nodiscard]] std::size_t size() const { return view().size; }

  /// Maps new device memory. The buffer keeps this range alive; dropping it waits for the context's
  /// work, then unmaps and frees the memory.
  [[nodiscard]] Buffer map(std::size_t offset, std::size_t bytes) const;

  /// One buffer over any bytes of adjacent mappings, which it keeps alive.
  [[nodiscard]] Buffer span(std::size_t offset, std::size_t bytes) const;

 private:
  using Handle::Handle;
};

}  // namespace culite
