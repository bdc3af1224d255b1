#pragma once

#include <set>

#include "state.hpp"

namespace null_driver {

struct Context : Object {
  using Handle = CUcontext;
  static constexpr CUresult invalid = CUDA_ERROR_INVALID_CONTEXT;

  CUcontext handle = nullptr;
  CUdevice device = 0;
  CUstream default_stream = nullptr;
  /// A primary context keeps its handle when its last reference goes, but is unusable.
  int references = 0;
  std::set<CUcontext> peers;
};

/// This thread's current context; fails if there is none.
Context& current_context();

/// Records an event behind all the streams of a context, or only those of `green`.
void record_context(CUcontext context, CUevent handle, CUgreenCtx green = nullptr);

}  // namespace null_driver
