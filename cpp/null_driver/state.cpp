#include "state.hpp"

#include <algorithm>

namespace null_driver {
namespace {

// A handle is a serial number above a slot index. It points at nothing.
constexpr unsigned index_bits = 24;

std::size_t index_of(const void* handle) {
  return reinterpret_cast<std::uintptr_t>(handle) & ((1U << index_bits) - 1);
}

}  // namespace

State& state() {
  static auto* const shared = new State;
  return *shared;
}

void* Handles::insert(std::shared_ptr<Object> object, const void* type, bool counted) {
  if (free_.empty()) {
    require(slots_.size() < (1U << index_bits), CUDA_ERROR_OUT_OF_MEMORY);
    free_.push_back(slots_.size());
    slots_.emplace_back();
  }
  const std::size_t index = free_.back();
  free_.pop_back();
  void* handle = reinterpret_cast<void*>((++serial_ << index_bits) | index);
  slots_[index] = {std::move(object), type, handle, counted};
  return handle;
}

const Handles::Slot* Handles::find_slot(const void* handle) const {
  const std::size_t index = index_of(handle);
  return index < slots_.size() && slots_[index].handle == handle ? &slots_[index] : nullptr;
}

void Handles::remove(const void* handle) {
  slots_[index_of(handle)] = {};
  free_.push_back(index_of(handle));
}

void Handles::remove_children(const void* parent) {
  std::vector<const void*> ended{parent};
  while (!ended.empty()) {
    std::sort(ended.begin(), ended.end());
    std::vector<const void*> children;
    for (const Slot& slot : slots_) {
      if (slot.object && std::binary_search(ended.begin(), ended.end(), slot.object->parent)) {
        children.push_back(slot.handle);
      }
    }
    for (const void* child : children) remove(child);
    ended = std::move(children);
  }
}

long Handles::live() const {
  return std::count_if(slots_.begin(), slots_.end(), [](const Slot& slot) { return slot.counted; });
}

}  // namespace null_driver
