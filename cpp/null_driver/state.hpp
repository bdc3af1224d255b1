#pragma once

#include <cuda.h>

#include <array>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "control.h"

namespace null_driver {

/// Two, so that code which switches devices can be tested.
constexpr int device_count = 2;

/// Ends a driver function with `status`.
struct Failure {
  CUresult status;
};

inline void require(bool condition, CUresult status = CUDA_ERROR_INVALID_VALUE) {
  if (!condition) throw Failure{status};
}

/// Anything that has a handle.
struct Object {
  Object() = default;
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  virtual ~Object() = default;

  /// The handle of the context, module or graph whose end is also this object's.
  const void* parent = nullptr;
};

/// Hands out handles, and knows a stale or made-up one. A look-up costs the same every time, which
/// keeps instruction counts repeatable.
class Handles {
 public:
  template <class T>
  typename T::Handle add(std::shared_ptr<T> object, const void* parent, bool counted = true) {
    object->parent = parent;
    return static_cast<typename T::Handle>(insert(std::move(object), &tag<T>, counted));
  }

  /// Null unless `handle` is a live T.
  template <class T>
  [[nodiscard]] T* find(const void* handle) const {
    const Slot* slot = find_slot(handle);
    return slot != nullptr && slot->type == &tag<T> ? static_cast<T*>(slot->object.get()) : nullptr;
  }

  template <class T>
  [[nodiscard]] std::vector<T*> all() const {
    std::vector<T*> found;
    for (const Slot& slot : slots_) {
      if (slot.type == &tag<T>) found.push_back(static_cast<T*>(slot.object.get()));
    }
    return found;
  }

  /// Removes one object that has no children.
  void remove(const void* handle);
  /// Removes the objects that end with `parent`, and theirs.
  void remove_children(const void* parent);
  [[nodiscard]] long live() const;

 private:
  template <class T>
  static inline char tag = 0;

  struct Slot {
    std::shared_ptr<Object> object;
    const void* type = nullptr;
    void* handle = nullptr;
    bool counted = false;
  };

  void* insert(std::shared_ptr<Object> object, const void* type, bool counted);
  [[nodiscard]] const Slot* find_slot(const void* handle) const;

  std::vector<Slot> slots_;
  std::vector<std::size_t> free_;
  std::uintptr_t serial_ = 0;
};

enum class MemoryKind : std::uint8_t { device, host, managed, pooled, mapped, imported };

/// What is known of one page of managed memory.
struct PageAdvice {
  int read_mostly = 0;
  int preferred_location = CU_DEVICE_INVALID;
  int last_prefetch_location = CU_DEVICE_INVALID;
};

struct Allocation {
  std::size_t size = 0;
  MemoryKind kind = MemoryKind::device;
  CUcontext context = nullptr;
  CUdevice device = 0;
  unsigned long long id = 0;
  std::shared_ptr<void> storage;
  CUmemoryPool pool = nullptr;
  /// False for a mapping until cuMemSetAccess opens it.
  bool accessible = true;
  /// The file behind an allocation that other processes may open.
  int shared_file = -1;
  /// Empty until managed memory is first advised or asked about.
  std::vector<PageAdvice> advice;
};

struct Stream;

struct State {
  std::mutex mutex;
  /// Signalled when queued work finishes.
  std::condition_variable_any progress;
  Handles handles;
  /// The streams that have queued work. A destroyed one has no handle, but stays here until its work is done.
  std::vector<std::shared_ptr<Stream>> busy_streams;
  std::map<CUdeviceptr, Allocation> allocations;
  /// The sizes of reserved address ranges.
  std::map<CUdeviceptr, std::size_t> reservations;
  std::vector<std::byte> last_arguments;
  std::map<std::string, void (*)(const void*)> kernel_bodies;
  bool observing = false;
  std::vector<NullDriverLaunch> observed_launches;
};

/// Never destroyed, so that calls made while the process exits still work.
State& state();

/// The object behind a handle; fails as the real driver does for a bad one.
template <class T>
T& get(const void* handle) {
  T* object = state().handles.find<T>(handle);
  require(object != nullptr, T::invalid);
  return *object;
}

template <class T>
void destroy(const void* handle) {
  get<T>(handle);
  state().handles.remove(handle);
}

inline void check_device(CUdevice device) {
  require(device >= 0 && device < device_count, CUDA_ERROR_INVALID_DEVICE);
}

}  // namespace null_driver
