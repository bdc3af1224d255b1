#!/bin/sh
# Makes a git repository in the current folder: a small C++ wrapper of the driver, in ten commits.
# One of them adds a driver call to each launch, and launchbench is to find it.
set -eu
git init -q -b main
commit() {
  git add include
  git -c user.name=tinylaunch -c user.email=tinylaunch@localhost -c commit.gpgsign=false commit -q -m "$1"
}
append() { printf '\n%s\n' "$2" >>include/tinylaunch.hpp && commit "$1"; }

mkdir include
cat >include/tinylaunch.hpp <<'END'
#pragma once
#include <cuda.h>

#include <stdexcept>
#include <string>

inline void tiny_check(CUresult status) {
  if (status != CUDA_SUCCESS) throw std::runtime_error("CUDA error " + std::to_string(status));
}

class TinyKernel {
 public:
  TinyKernel(const void* image, const char* name) {
    tiny_check(cuModuleLoadData(&module_, image));
    tiny_check(cuModuleGetFunction(&function_, module_, name));
  }

  void launch(unsigned blocks, unsigned threads, CUstream stream, void** arguments = nullptr) const {
    tiny_check(cuLaunchKernel(function_, blocks, 1, 1, threads, 1, 1, 0, stream, arguments, nullptr));
  }

 private:
  CUmodule module_{};
  CUfunction function_{};
};
END
commit "Load a kernel and launch it"
git -c tag.gpgsign=false tag v1.0
append "Wait for a stream" 'inline void tiny_wait(CUstream stream) { tiny_check(cuStreamSynchronize(stream)); }'
append "Count blocks" 'inline unsigned tiny_blocks(unsigned items, unsigned each) { return (items + each - 1) / each; }'
append "Free memory" 'inline void tiny_free(CUdeviceptr memory) { tiny_check(cuMemFree(memory)); }'
append "Clear memory" 'inline void tiny_clear(CUdeviceptr at, size_t bytes) { tiny_check(cuMemsetD8(at, 0, bytes)); }'
sed -i 's/^    tiny_check(cuLaunchKernel/    CUcontext context{};\n    tiny_check(cuCtxGetCurrent(\&context));\n    if (!context) throw std::logic_error("no context is current");\n&/' include/tinylaunch.hpp
commit "Explain a launch with no context"
append "Record an event" 'inline void tiny_record(CUevent event, CUstream stream) { tiny_check(cuEventRecord(event, stream)); }'
append "Wait for an event" 'inline void tiny_wait(CUevent event) { tiny_check(cuEventSynchronize(event)); }'
append "Start the driver" 'inline void tiny_start() { tiny_check(cuInit(0)); }'
append "Name the version" 'inline constexpr int tiny_version = 2;'
