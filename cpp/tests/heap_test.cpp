// A launch allocates nothing. This program replaces malloc, so it sees the driver's calls too.
#include <cstdio>

#include "support.hpp"

extern "C" void* __libc_malloc(std::size_t size);  // NOLINT(bugprone-reserved-identifier)

namespace {

thread_local long allocations = 0;

template <class Launch>
long allocations_in(const culite::Stream& stream, const Launch& launch) {
  long counted = 0;
  // The first rounds warm the driver's own pools.
  for (int round = 0; round < 20; ++round) {
    const long before = allocations;
    for (int i = 0; i < 100; ++i) launch();
    counted = allocations - before;
    stream.synchronize();
  }
  return counted;
}

using Heap = CuliteTest;

TEST_F(Heap, ALaunchAllocatesNoMoreThanTheDriverDoes) {
  const auto stream = device.stream();
  const auto buffer = device.allocate(8);
  const auto saxpy = load().kernel<float, float*, float*, int>("saxpy");
  const auto bound = saxpy.bind({.stream = stream}, 1, buffer, buffer, 0);
  const culite::ContextScope scope{device.context().get()};
  culite::detail::PackedArguments packed{bound.arguments().data(), bound.arguments().size()};
  const long raw = allocations_in(stream, [&] {
    culite::driver::cuLaunchKernel(saxpy.get(), 1, 1, 1, 1, 1, 1, 0, stream.get(), nullptr, packed.extra());
  });
  std::printf("the driver allocates %ld times in 100 launches\n", raw);
  EXPECT_EQ(allocations_in(stream, [&] { saxpy({.stream = stream}, 1, buffer, buffer, 0); }), raw);
  EXPECT_EQ(allocations_in(stream, bound), raw);
  const auto replayed = saxpy.replayed();
  int grid = 0;
  EXPECT_EQ(
      allocations_in(stream, [&] { replayed({.grid = ++grid, .stream = stream}, 1, buffer, buffer, 0); }),
      raw);
  EXPECT_GE(allocations_in(stream, [&] { (void)saxpy.bind({}, 1, buffer, buffer, 0); }), 100)
      << "the count is blind";
}

}  // namespace

extern "C" __attribute__((visibility("default"))) void* malloc(std::size_t size) noexcept {
  ++allocations;
  return __libc_malloc(size);
}
