#include "culite/link.hpp"

#include <nvJitLink.h>

#include <algorithm>
#include <memory>

#include "culite/error.hpp"
#include "image_check.hpp"
#include "ptx.hpp"
#include "shared_library.hpp"

namespace culite {
namespace {

#define CULITE_LINKER_ENTRIES(X) \
  X(nvJitLinkCreate)             \
  X(nvJitLinkDestroy)            \
  X(nvJitLinkAddData)            \
  X(nvJitLinkComplete)           \
  X(nvJitLinkGetLinkedCubinSize) \
  X(nvJitLinkGetLinkedCubin)     \
  X(nvJitLinkGetErrorLogSize)    \
  X(nvJitLinkGetErrorLog)        \
  X(nvJitLinkGetInfoLogSize)     \
  X(nvJitLinkGetInfoLog)

struct Api {
#define CULITE_MEMBER(name) decltype(&::name) name;  // NOLINT(bugprone-macro-parentheses)
  CULITE_LINKER_ENTRIES(CULITE_MEMBER)
#undef CULITE_MEMBER
};

const Api& api() {
  static const Api loaded = [] {
    const auto library = detail::SharedLibrary::toolkit("nvJitLink", "nvjitlink");
    Api table{};
#define CULITE_BIND(name) library.bind(table.name, #name);
    CULITE_LINKER_ENTRIES(CULITE_BIND)
#undef CULITE_BIND
    return table;
  }();
  return loaded;
}

class Linker {
 public:
  Linker() = default;
  Linker(const Linker&) = delete;
  Linker& operator=(const Linker&) = delete;
  ~Linker() {
    if (handle != nullptr) functions.nvJitLinkDestroy(&handle);
  }

  template <class GetSize, class Get>
  [[nodiscard]] std::string output(GetSize get_size, Get get) const {
    std::size_t size = 0;
    if (handle == nullptr || get_size(handle, &size) != NVJITLINK_SUCCESS || size == 0) return {};
    std::string bytes(size, '\0');
    return get(handle, bytes.data()) == NVJITLINK_SUCCESS ? bytes : std::string();
  }

  template <class GetSize, class Get>
  [[nodiscard]] std::string log(GetSize get_size, Get get) const {
    const std::string text = output(get_size, get);
    return text.substr(0, text.find('\0'));
  }

  [[nodiscard]] std::string errors() const {
    return log(functions.nvJitLinkGetErrorLogSize, functions.nvJitLinkGetErrorLog);
  }

  void check(nvJitLinkResult status, const std::string& step) const {
    if (status != NVJITLINK_SUCCESS)
      throw CompileError(step + " failed with nvJitLink's status " + std::to_string(status), errors());
  }

  const Api& functions = api();
  nvJitLinkHandle handle = nullptr;
};

nvJitLinkInputType type_of(const Image& image) {
  detail::check_whole(image.code);
  if (detail::is_lto_ir(image.code)) return NVJITLINK_INPUT_LTOIR;
  if (detail::is_ptx(image.code)) return NVJITLINK_INPUT_PTX;
  return image.code.starts_with("\177ELF") ? NVJITLINK_INPUT_CUBIN : NVJITLINK_INPUT_FATBIN;
}

}  // namespace

Image link(const std::vector<Image>& inputs, const LinkOptions& options) {
  if (inputs.empty() || options.architecture.empty()) {
    throw ArgumentError("linking needs at least one image, and an architecture such as \"sm_90\"");
  }
  const std::string architecture = "-arch=" + options.architecture;
  std::vector<const char*> flags{architecture.c_str()};
  if (std::any_of(inputs.begin(), inputs.end(),
                  [](const Image& input) { return detail::is_lto_ir(input.code); })) {
    flags.push_back("-lto");
  }
  for (const auto& option : options.options) flags.push_back(option.c_str());

  // The linker keeps pointers to these, for its messages.
  std::vector<std::string> names(inputs.size());
  Linker linker;
  const Api& call = linker.functions;
  linker.check(call.nvJitLinkCreate(&linker.handle, static_cast<std::uint32_t>(flags.size()), flags.data()),
               "reading the architecture and options");
  Image linked;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Image& input = inputs[i];
    const std::string& name = names[i] = "image " + std::to_string(i + 1);
    const nvJitLinkInputType type = type_of(input);
    const std::size_t size = input.code.size() + (type == NVJITLINK_INPUT_PTX ? 1 : 0);
    linker.check(call.nvJitLinkAddData(linker.handle, type, input.code.c_str(), size, name.c_str()),
                 "adding " + name);
    linked.ptx += (type == NVJITLINK_INPUT_PTX ? input.code : input.ptx) + "\n";
    linked.names.insert(input.names.begin(), input.names.end());
  }
  linker.check(call.nvJitLinkComplete(linker.handle), "linking");
  linked.code = linker.output(call.nvJitLinkGetLinkedCubinSize, call.nvJitLinkGetLinkedCubin);
  // Some releases report success for an unresolved symbol, and say so only in the log.
  if (linked.code.empty() || linker.errors().find("error") != std::string::npos)
    throw CompileError("linking failed", linker.errors());
  linked.log = linker.log(call.nvJitLinkGetInfoLogSize, call.nvJitLinkGetInfoLog);
  return linked;
}

}  // namespace culite
