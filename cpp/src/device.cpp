#include "culite/device.hpp"

#include <array>
#include <atomic>

#include "culite/buffer.hpp"
#include "culite/event.hpp"

namespace culite {

int Device::count() {
  int count = 0;
  driver::cuDeviceGetCount(&count);
  return count;
}

std::string Device::describe_missing(int ordinal) {
  return "device " + std::to_string(ordinal) + " was asked for, of " + std::to_string(count()) + " visible";
}

std::string Device::name() const {
  std::array<char, 256> name{};
  driver::cuDeviceGetName(name.data(), static_cast<int>(name.size()), device_);
  return name.data();
}

ComputeCapability Device::compute_capability() const {
  return {attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
          attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)};
}

std::string Device::architecture() const {
  const auto [major, minor] = compute_capability();
  return "sm_" + std::to_string(10 * major + minor);
}

std::size_t Device::total_memory() const {
  std::size_t bytes = 0;
  driver::cuDeviceTotalMem(&bytes, device_);
  return bytes;
}

DeviceProperties Device::properties() const {
  DeviceProperties found;
#define CULITE_READ(field, name) found.field = attribute(CU_DEVICE_ATTRIBUTE_##name);
  CULITE_DEVICE_PROPERTIES(CULITE_READ)
#undef CULITE_READ
  return found;
}

std::string Device::uuid() const {
  CUuuid uuid{};
  driver::cuDeviceGetUuid(&uuid, device_);
  std::string text = "GPU";
  for (std::size_t i = 0; i < sizeof uuid.bytes; ++i) {
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    const auto byte = static_cast<unsigned char>(uuid.bytes[i]);
    text += {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
  }
  return text;
}

std::string Device::pci_bus_id() const {
  std::array<char, 32> id{};
  driver::cuDeviceGetPCIBusId(id.data(), static_cast<int>(id.size()), device_);
  return id.data();
}

bool Device::can_access_peer(Device peer) const {
  int can = 0;
  driver::cuDeviceCanAccessPeer(&can, device_, peer.device_);
  return can != 0;
}

Context Device::context() const {
  static constinit std::array<std::atomic<CUcontext>, 256> retained{};
  auto& slot = retained.at(static_cast<std::size_t>(device_));
  CUcontext context = slot.load(std::memory_order_acquire);
  // In a forked child the call below is what raises.
  if (context == nullptr || detail::forked()) {
    driver::cuDevicePrimaryCtxRetain(&context, device_);
    if (slot.exchange(context) != nullptr) driver::cuDevicePrimaryCtxRelease(device_);
  }
  return Context::borrow(context);
}

Stream Device::stream(StreamOptions options) const { return context().stream(options); }
Event Device::event(EventOptions options) const { return context().event(options); }
Buffer Device::allocate(std::size_t bytes) const { return context().allocate(bytes); }
Buffer Device::allocate_pinned(std::size_t bytes) const { return context().allocate_pinned(bytes); }
Buffer Device::allocate_managed(std::size_t bytes) const { return context().allocate_managed(bytes); }
void Device::synchronize() const { context().synchronize(); }

}  // namespace culite
