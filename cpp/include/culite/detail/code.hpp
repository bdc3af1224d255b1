#pragma once

#include <atomic>
#include <cstdint>

#include "culite/detail/usage.hpp"

namespace culite::detail {

/// Names the graphs through which all threads replay a module's kernels. 0 is none.
using ReplayId = std::uint64_t;

/// What the kernels of one module share.
class Code {
 public:
  explicit Code(CUcontext context) : variables({context}, false) {}
  Code(const Code&) = delete;
  Code& operator=(const Code&) = delete;
  ~Code() { drop_graphs(); }

  [[nodiscard]] ReplayId replay_id();
  /// Must come before the module is unloaded. Never waits for the GPU.
  void drop_graphs() noexcept;

  /// The module's variables, which a kernel reaches with no argument.
  SharedUsage variables;

 private:
  std::atomic<ReplayId> replay_id_{0};
};

}  // namespace culite::detail
