#include "culite/module.hpp"

#include "allocation_scope.hpp"
#include "culite/error.hpp"
#include "image_check.hpp"
#include "symbols.hpp"

namespace culite {
namespace {

std::vector<Parameter> read_parameters(CUfunction function) {
  std::vector<Parameter> parameters;
  for (;;) {
    std::size_t offset = 0;
    std::size_t size = 0;
    const CUresult status = driver::cuFuncGetParamInfo.unchecked(function, parameters.size(), &offset, &size);
    // An index past the end is the only way the driver tells the count.
    if (status == CUDA_ERROR_INVALID_VALUE) return parameters;
    driver::cuFuncGetParamInfo.check(status);
    parameters.push_back({static_cast<std::uint32_t>(offset), static_cast<std::uint32_t>(size)});
  }
}

std::shared_ptr<const detail::Symbols> read_symbols(const Image& image) {
  detail::check_whole(image.code);
  if (detail::is_lto_ir(image.code)) throw ArgumentError("LTO-IR must go through link() before it is loaded");
  return std::make_shared<const detail::Symbols>(image);
}

}  // namespace

Module::Module(const Context& context, const Image& image) {
  const auto symbols = read_symbols(image);
  const detail::AllocationScope scope{context.get()};
  CUmodule loaded = nullptr;
  driver::cuModuleLoadData(&loaded, image.code.c_str());
  *this = Module({loaded, context.get(), symbols.get()},
                 detail::own_allocation(context, [loaded, symbols] { driver::cuModuleUnload(loaded); }));
}

Function Module::function(const std::string& name) const {
  const ModuleView& loaded = view();
  const std::string symbol = loaded.symbols->symbol_of(name);
  // Loading is lazy, so this may allocate.
  const detail::AllocationScope scope{loaded.context};
  CUfunction function = nullptr;
  driver::cuModuleGetFunction.about([&] { return loaded.symbols->describe_missing(name); }, &function,
                                    loaded.raw, symbol.c_str());
  Signature signature{name, read_parameters(function)};
  loaded.symbols->add_kinds(symbol, signature);
  return {function, loaded.context, std::move(signature), owner()};
}

Buffer Module::variable(const std::string& name) const {
  const detail::AllocationScope scope{view().context};
  CUdeviceptr address = 0;
  std::size_t size = 0;
  driver::cuModuleGetGlobal.about([&] { return "no variable \"" + name + "\""; }, &address, &size, get(),
                                  view().symbols->symbol_of(name).c_str());
  return Buffer::borrow(Context::borrow(view().context), address, size, owner());
}

Library::Library(const Image& image) {
  const auto symbols = read_symbols(image);
  CUlibrary loaded = nullptr;
  driver::cuLibraryLoadData(&loaded, image.code.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0);
  *this =
      Library({loaded, symbols.get()}, detail::own([loaded, symbols] { driver::cuLibraryUnload(loaded); }));
}

Module Library::load(const Context& context) const {
  const detail::AllocationScope scope{context.get()};
  CUmodule loaded = nullptr;
  driver::cuLibraryGetModule(&loaded, get());
  return {{loaded, context.get(), view().symbols}, detail::hold(context, owner())};
}

}  // namespace culite
