#pragma once

#include <nvrtc.h>

#include <string>

// X(function, parameter names), in the form of detail/entry_points.inc.
#define CULITE_NVRTC_ENTRIES(X)                                                   \
  X(nvrtcVersion, "&major &minor")                                                \
  X(nvrtcCreateProgram, "&program source name header_count headers header_names") \
  X(nvrtcDestroyProgram, "program")                                               \
  X(nvrtcCompileProgram, "program option_count options")                          \
  X(nvrtcGetProgramLogSize, "program &size")                                      \
  X(nvrtcGetProgramLog, "program log")                                            \
  X(nvrtcGetPTXSize, "program &size")                                             \
  X(nvrtcGetPTX, "program ptx")                                                   \
  X(nvrtcGetCUBINSize, "program &size")                                           \
  X(nvrtcGetCUBIN, "program cubin")                                               \
  X(nvrtcGetLTOIRSize, "program &size")                                           \
  X(nvrtcGetLTOIR, "program lto_ir")                                              \
  X(nvrtcAddNameExpression, "program expression")                                 \
  X(nvrtcGetLoweredName, "program expression &name")

namespace culite::nvrtc {

/// Every NVRTC function that culite calls.
struct Api {
  decltype(&::nvrtcGetErrorString) nvrtcGetErrorString;
#define CULITE_MEMBER(name, parameters) decltype(&::name) name;  // NOLINT(bugprone-macro-parentheses)
  CULITE_NVRTC_ENTRIES(CULITE_MEMBER)
#undef CULITE_MEMBER
  /// The file that was opened.
  std::string path;
};

/// Opens NVRTC at the first call. Throws LibraryError, which lists the places searched.
const Api& api();

/// Throws CompileError unless `status` is success.
void check(nvrtcResult status, const char* call);

}  // namespace culite::nvrtc
