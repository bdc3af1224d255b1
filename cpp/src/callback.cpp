#include "callback.hpp"

#include <array>

#include "captures.hpp"
#include "culite/context_scope.hpp"
#include "culite/error.hpp"
#include "culite/stream.hpp"

namespace culite {
namespace {

void run_once(void* callback) noexcept {
  detail::as_host_callback([callback] {
    const std::unique_ptr<detail::Callback> own{static_cast<detail::Callback*>(callback)};
    own->function();
  });
}

}  // namespace

void detail::run_kept_callback(void* callback) noexcept {
  as_host_callback(static_cast<Callback*>(callback)->function);
}

void Stream::add_callback(std::function<void()> function) const {
  if (!function) throw ArgumentError("the callback is empty");
  const ContextScope scope{view().context};
  detail::release_deferred();
  if (const auto capture = detail::capture_of({get(), view().context})) {
    const auto kept = std::make_shared<detail::Callback>(std::move(function));
    detail::keep_in_graph(*capture, std::array{Owner(kept)});
    return driver::cuLaunchHostFunc(get(), detail::run_kept_callback, kept.get());
  }
  auto callback = std::make_unique<detail::Callback>(std::move(function));
  driver::cuLaunchHostFunc(get(), run_once, callback.get());
  [[maybe_unused]] const auto* const now_the_drivers = callback.release();
}

}  // namespace culite
