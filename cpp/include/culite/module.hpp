#pragma once

#include <string>

#include "culite/image.hpp"
#include "culite/kernel.hpp"

namespace culite {

namespace detail {
class Symbols;
}

struct ModuleView {
  static constexpr const char* noun = "module";
  CUmodule raw;
  CUcontext context;
  const detail::Symbols* symbols;
  [[nodiscard]] bool empty() const noexcept { return raw == nullptr; }
};

/// Device code loaded into one context, which it keeps alive. Members throw DriverError.
class Module : public Handle<ModuleView> {
 public:
  Module() = default;
  Module(const Context& context, const Image& image);

  [[nodiscard]] CUmodule get() const { return view().raw; }

  /// Finds a kernel by its name in the image.
  [[nodiscard]] Function function(const std::string& name) const;

  /// The same, typed. Throws ArgumentError if the kernel has other parameters.
  template <class... Params>
  [[nodiscard]] Kernel<Params...> kernel(const std::string& name) const {
    return Kernel<Params...>(function(name));
  }

 private:
  using Handle::Handle;
};

}  // namespace culite
