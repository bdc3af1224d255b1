// The rungs of the latency ladder that are no launch of a kernel.
#include <atomic>

#include "paths/driver/launcher.hpp"
#include "paths/driver/one_node_graph.hpp"
#include "paths/driver/path.hpp"

namespace launchbench {
namespace {

Operation unchanged_graph(CUstream stream) {
  OneNodeGraph graph{LoadedKernel(kernels().cubin, "signal_host")};
  CUdeviceptr flag = signal_address();
  std::size_t size = sizeof flag;
  graph.replay(1, 1, as_extra(&flag, size).data(), stream);
  return repeat([graph, stream] { graph.launch_unchanged(stream); });
}

/// The kernel `resident` of launch.cu. It has a stream of its own, as the timer waits for the shared one.
class ResidentKernel {
 public:
  ResidentKernel() {
    void* memory = nullptr;
    CHECKED(cuMemHostAlloc, &memory, sizeof(Mailbox), CU_MEMHOSTALLOC_DEVICEMAP);
    mailbox_.reset(new (memory) Mailbox, raw_driver().cuMemFreeHost);
    CUstream stream = nullptr;
    CHECKED(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
    stream_.reset(stream, [](CUstream ending) {
      raw_driver().cuStreamSynchronize(ending);
      raw_driver().cuStreamDestroy(ending);
    });
  }

  /// The kernel ends between two rounds, so one of a round's untimed first calls starts it again.
  void operator()() {
    mailbox_->asked = ++asked_;
    if (mailbox_->running == 0) [[unlikely]] {
      start();
    }
  }

 private:
  /// With unified addressing, the device finds it at the host's address.
  struct Mailbox {
    alignas(64) std::atomic<unsigned> asked = 0;
    alignas(64) std::atomic<unsigned> running = 0;
    unsigned answered = 0;
  };

  void start() {
    mailbox_->running = 1;
    std::array<CUdeviceptr, 4> arguments{signal_address(), as_integer(&mailbox_->asked),
                                         as_integer(&mailbox_->answered), as_integer(&mailbox_->running)};
    std::size_t size = sizeof arguments;
    CHECKED(cuLaunchKernel, kernel_.function, 1, 1, 1, 1, 1, 1, 0, stream_.get(), nullptr,
            as_extra(arguments.data(), size).data());
  }

  // They end from the last to the first, so the kernel is waited for before the others go.
  LoadedKernel kernel_{kernels().cubin, "resident"};
  std::shared_ptr<Mailbox> mailbox_;
  std::shared_ptr<CUstream_st> stream_;
  unsigned asked_ = 0;
};

void verify_signal(const Operation& operation) {
  for (int call = 0; call < 2; ++call) {
    reset_signal();
    operation.run(1);
    wait_for_signal();
  }
}

}  // namespace

void add_driver_ladder(Path& path) {
  add_case(path, "latency.graph_to_start", unchanged_graph).verify = verify_signal;
  add_case(path, "latency.resident_to_start", [](CUstream /*shared*/) {
    return repeat(ResidentKernel());
  }).verify = verify_signal;
}

}  // namespace launchbench
