#include "culite/module.hpp"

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

}  // namespace

Module::Module(const Context& context, const Image& image) {
  detail::check_whole(image.code);
  const auto symbols = std::make_shared<const detail::Symbols>(image);
  const ContextScope scope{context.get()};
  CUmodule loaded = nullptr;
  driver::cuModuleLoadData(&loaded, image.code.c_str());
  *this = Module({loaded, context.get(), symbols.get()}, detail::own([loaded, context, symbols] {
                   const ContextScope inside{context.get(), ContextScope::for_release};
                   driver::cuModuleUnload(loaded);
                 }));
}

Function Module::function(const std::string& name) const {
  const ModuleView& loaded = view();
  const ContextScope scope{loaded.context};
  CUfunction function = nullptr;
  driver::cuModuleGetFunction.about([&] { return loaded.symbols->describe_missing(name); }, &function,
                                    loaded.raw, name.c_str());
  Signature signature{name, read_parameters(function)};
  loaded.symbols->add_kinds(name, signature);
  return {function, loaded.context, std::move(signature), owner()};
}

}  // namespace culite
