#pragma once

#include <utility>

#include "culite/detail/entry_point.hpp"
#include "culite/detail/resource.hpp"

namespace culite {

namespace detail {
[[noreturn, gnu::cold]] void throw_closed(const char* noun);
}

/// The ownership of every culite object.
///
/// Copies share the driver's resource, which is released when the last copy, and the last object
/// that needs it, has gone. Destructors never throw. A default-constructed, moved-from or closed
/// object is empty, and using it throws ClosedError. As with shared_ptr, threads may use one
/// object at once, but not while one of them closes or assigns it.
///
/// `View` holds the raw handles. It has a `noun` for messages and is empty when value-initialized.
template <class View>
class Handle {
 public:
  Handle() = default;
  Handle(const Handle&) = default;
  Handle(Handle&& other) noexcept : view_(std::exchange(other.view_, {})), owner_(std::move(other.owner_)) {}
  Handle& operator=(Handle other) noexcept {
    std::swap(view_, other.view_);
    owner_.swap(other.owner_);
    return *this;
  }
  ~Handle() = default;

  /// False for an empty object.
  explicit operator bool() const noexcept { return !view_.empty(); }

  /// Empties this object. If that releases the resource, a failure is thrown. Closing twice is fine.
  void close() {
    view_ = {};
    if (owner_) detail::drop_reporting(std::move(owner_));
  }

  /// Keeps the resource alive. Null where culite has nothing to release.
  [[nodiscard]] const Owner& owner() const noexcept { return owner_; }

  /// The raw handles. Throws ClosedError.
  [[nodiscard]] const View& view() const {
    if (view_.empty()) [[unlikely]] {
      detail::throw_closed(View::noun);
    }
    return view_;
  }

  /// The raw handles, all zero for an empty object.
  [[nodiscard]] const View& view_or_empty() const noexcept { return view_; }

 protected:
  Handle(View view, Owner owner) noexcept : view_(view), owner_(std::move(owner)) {}

 private:
  View view_{};
  Owner owner_;
};

namespace detail {

/// The view of a resource that is one driver handle in one context.
template <class Raw, Literal Noun>
struct InContext {
  static constexpr const char* noun = Noun.text;
  Raw raw;
  CUcontext context;
  [[nodiscard]] bool empty() const noexcept { return context == nullptr; }
};

}  // namespace detail
}  // namespace culite
