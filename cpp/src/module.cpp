#include "culite/module.hpp"

#include <map>
#include <mutex>

#include "allocation_scope.hpp"
#include "culite/error.hpp"
#include "image_check.hpp"
#include "symbols.hpp"

namespace culite {

struct detail::ModuleState {
  struct Found {
    CUfunction function;
    Signature signature;
  };

  ModuleState(std::shared_ptr<const Symbols> known, CUcontext context)
      : symbols(std::move(known)), code(context) {}

  std::shared_ptr<const Symbols> symbols;
  Code code;
  /// Never held during a driver call.
  std::mutex mutex;
  /// By the name that was asked for. An entry never changes, and kernels point into it.
  std::map<std::string, Found, std::less<>> found;
};

struct detail::LibraryState {
  explicit LibraryState(std::shared_ptr<const Symbols> known) : symbols(std::move(known)) {}

  std::shared_ptr<const Symbols> symbols;
  std::mutex mutex;
  /// Loading twice gives the same variables, which must have one usage.
  std::map<CUmodule, std::weak_ptr<ModuleState>> loaded;
};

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

/// Some of the driver's questions about a function also take a CUkernel, so all that culite needs are asked.
bool is_function(CUfunction handle) {
  const char* name = nullptr;
  int threads = 0;
  std::size_t ignored = 0;
  return driver::cuFuncGetName.unchecked(&name, handle) == CUDA_SUCCESS &&
         driver::cuFuncGetAttribute.unchecked(&threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, handle) ==
             CUDA_SUCCESS &&
         driver::cuFuncGetParamInfo.unchecked(handle, 0, &ignored, &ignored) != CUDA_ERROR_INVALID_HANDLE;
}

std::shared_ptr<const detail::Symbols> read_symbols(const Image& image) {
  detail::check_whole(image.code);
  if (detail::is_lto_ir(image.code)) throw ArgumentError("LTO-IR must go through link() before it is loaded");
  return std::make_shared<const detail::Symbols>(image);
}

}  // namespace

Module::Module(const Context& context, const Image& image) {
  auto state = std::make_unique<detail::ModuleState>(read_symbols(image), context.get());
  const detail::AllocationScope scope{context.get()};
  CUmodule loaded = nullptr;
  driver::cuModuleLoadData(&loaded, image.code.c_str());
  const ModuleView view{loaded, context.get(), state.get()};
  Owner code = detail::own_allocation(context, [loaded, state = std::move(state)] {
    state->code.drop_graphs();
    driver::cuModuleUnload(loaded);
  });
  *this = Module(view, detail::track(std::move(code), view.state->code.variables).owner);
}

Function Module::remembered(std::string_view name) const {
  detail::ModuleState& state = *view().state;
  const std::scoped_lock lock{state.mutex};
  const auto entry = state.found.find(name);
  if (entry == state.found.end()) return {};
  return {{entry->second.function, view().context, &entry->second.signature, &state.code}, owner()};
}

Function Module::function(std::string_view name) const {
  if (Function known = remembered(name)) return known;
  detail::ModuleState& state = *view().state;
  Signature signature{std::string(name)};
  const std::string symbol = state.symbols->symbol_of(signature.name);
  CUfunction function = nullptr;
  {
    // Loading is lazy, so this may allocate.
    const detail::AllocationScope scope{view().context};
    driver::cuModuleGetFunction.about([&] { return state.symbols->describe_missing(signature.name); },
                                      &function, get(), symbol.c_str());
    signature.parameters = read_parameters(function);
  }
  state.symbols->add_kinds(symbol, signature);
  {
    const std::scoped_lock lock{state.mutex};
    state.found.emplace(name, detail::ModuleState::Found{function, std::move(signature)});
  }
  return remembered(name);
}

Function Function::borrow(void* handle, std::string_view types, Owner lender, const Context& context) {
  if (handle == nullptr) throw ArgumentError("the kernel's handle is null");
  Context home = context ? context : Context::current();
  if (!home) home = Device{0}.context();
  // Loading is lazy, so this may allocate.
  const detail::AllocationScope scope{home.get()};
  auto* function = static_cast<CUfunction>(handle);
  if (!is_function(function)) {
    driver::cuKernelGetFunction.about([] { return "the handle must be a CUfunction or a CUkernel"; },
                                      &function, static_cast<CUkernel>(handle));
  }
  const char* symbol = nullptr;
  driver::cuFuncGetName(&symbol, function);
  Signature signature{detail::readable(symbol), read_parameters(function)};
  // A C++ name tells the types, and a wrong declaration is then refused.
  detail::Symbols{Image{}}.add_kinds(symbol, signature);
  // A pair's second member ends first, so the lender goes before the context.
  const auto kept = std::make_shared<std::pair<Context, Owner>>(home, std::move(lender));
  return Function(function, home.get(), std::move(signature), kept).declared_as(types);
}

Buffer Module::variable(const std::string& name) const {
  const detail::AllocationScope scope{view().context};
  CUdeviceptr address = 0;
  std::size_t size = 0;
  driver::cuModuleGetGlobal.about([&] { return "no variable \"" + name + "\""; }, &address, &size, get(),
                                  view().state->symbols->symbol_of(name).c_str());
  detail::ModuleState& state = *view().state;
  const std::scoped_lock lock{state.mutex};
  detail::SharedUsage& variables = state.code.variables;
  detail::Usage& usage = variables.usage;
  if (variables.active == nullptr) {
    usage.place_at(address);
    variables.active = &usage;
    detail::any_variables = true;
    // The launches so far were not noted. This comes last, so that one on another thread sees it in time.
    usage.share();
    usage.unshare(true);
  }
  return {view().context, address, size, MemoryKind::device, {owner(), &usage}};
}

Library::Library(const Image& image) {
  const auto state = std::make_shared<detail::LibraryState>(read_symbols(image));
  CUlibrary loaded = nullptr;
  driver::cuLibraryLoadData(&loaded, image.code.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0);
  *this = Library({loaded, state.get()}, detail::own([loaded, state] { driver::cuLibraryUnload(loaded); }));
}

Module Library::load(const Context& context) const {
  const detail::AllocationScope scope{context.get()};
  CUmodule loaded = nullptr;
  driver::cuLibraryGetModule(&loaded, get());
  detail::LibraryState& library = *view().state;
  const std::scoped_lock lock{library.mutex};
  auto state = library.loaded[loaded].lock();
  if (!state)
    library.loaded[loaded] = state = std::make_shared<detail::ModuleState>(library.symbols, context.get());
  // The last state destroys its graphs, which needs the library and the context.
  Owner kept = detail::own([context, library = owner(), state]() mutable { state.reset(); });
  return {{loaded, context.get(), state.get()}, detail::track(std::move(kept), state->code.variables).owner};
}

}  // namespace culite
