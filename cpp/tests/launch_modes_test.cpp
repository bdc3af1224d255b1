// Attributes, occupancy, and the launches that need cuLaunchKernelEx.
#include "support.hpp"

namespace {

class LaunchModes : public CuliteTest {
 protected:
  void SetUp() override {
    CuliteTest::SetUp();
    if (device.compute_capability().major < 9) GTEST_SKIP() << "needs compute capability 9.0";
  }

  [[nodiscard]] culite::Kernel<unsigned*> kernel(const std::string& body) const {
    return culite::compile("__global__ void k(unsigned* out) {" + body + "}", device).kernel<unsigned*>("k");
  }
};

TEST_F(LaunchModes, AnAttributeRaisesTheSharedMemoryLimit) {
  const auto nothing = load().kernel<>("nothing");
  EXPECT_EQ(nothing.attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK), 1024);
  nothing.set_attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 80000);
  EXPECT_EQ(status_of([&] { nothing({.shared_memory = 80000}); }), CUDA_SUCCESS);
  EXPECT_EQ(status_of([&] { nothing({.shared_memory = 80001}); }), CUDA_ERROR_INVALID_VALUE);
}

TEST_F(LaunchModes, OccupancyBoundsACooperativeGrid) {
  const auto nothing = load().kernel<>("nothing");
  const auto [block, grid] = nothing.suggest_block_size(0, 256);
  EXPECT_EQ(block, 256);
  EXPECT_EQ(grid, nothing.max_active_blocks(block) * device.properties().multiprocessors);
  culite::LaunchConfig config{.grid = grid, .block = block, .cooperative = true};
  EXPECT_EQ(status_of([&] { nothing(config); }), CUDA_SUCCESS);
  ++config.grid.x;
  EXPECT_EQ(status_of([&] { nothing(config); }), CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
}

TEST_F(LaunchModes, AClusterArrivesDirectlyAndThroughAGraph) {
  const auto out = buffer_of<unsigned>({0, 0});
  const auto cluster_size = kernel(R"(asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(*out));)");
  const culite::LaunchConfig config{.grid = 4, .cluster = 2};
  EXPECT_GT(cluster_size.max_active_clusters(config), 0);
  EXPECT_EQ(status_of([&] { cluster_size({.grid = 3, .cluster = 2}, out); }),
            CUDA_ERROR_INVALID_CLUSTER_SIZE);
  cluster_size(config, out);
  culite::Graph graph{device.context()};
  graph.add_kernel(cluster_size.bind(config, out.slice(4, 4)));
  graph.instantiate().launch(culite::Stream::borrow(nullptr));
  EXPECT_EQ(read_all<unsigned>(out), std::vector(2, on_null_driver() ? 0U : 2U));
}

TEST_F(LaunchModes, AProgrammaticLaunchSeesTheResultThatItWaitsFor) {
  const auto stream = device.stream();
  const auto out = buffer_of<unsigned>({0});
  const auto first =
      kernel(R"(asm volatile("griddepcontrol.launch_dependents;"); __nanosleep(500000); *out = 20;)");
  const auto second = kernel(R"(asm volatile("griddepcontrol.wait;" ::: "memory"); *out += 1;)");
  first({.stream = stream}, out);
  second({.stream = stream, .programmatic = true}, out);
  stream.synchronize();
  EXPECT_EQ(read_all<unsigned>(out), std::vector{on_null_driver() ? 0U : 21U});
}

}  // namespace
