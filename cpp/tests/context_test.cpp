#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "support.hpp"

namespace {

using culite::Context;
using culite::Device;
using Devices = CuliteTest;
using Contexts = CuliteTest;

TEST_F(Devices, DescribeThemselves) {
  const auto [major, minor] = device.compute_capability();
  EXPECT_GE(major, 5);
  EXPECT_EQ(device.architecture(), "sm_" + std::to_string(major) + std::to_string(minor));
  EXPECT_EQ(device.attribute(CU_DEVICE_ATTRIBUTE_WARP_SIZE), 32);
  EXPECT_FALSE(device.name().empty());
  EXPECT_GT(device.total_memory(), 1U << 30U);
}

TEST_F(Devices, AMissingOneIsNamed) {
  EXPECT_EQ(status_of([] { Device{99}; }), CUDA_ERROR_INVALID_DEVICE);
  EXPECT_CONTAINS(message_of<culite::DriverError>([] { Device{-1}; }), "device -1 was asked for, of ");
}

TEST_F(Devices, NoneIsCurrentWithoutAContext) {
  EXPECT_EQ(status_of([] { Device::current(); }), CUDA_ERROR_INVALID_CONTEXT);
}

TEST_F(Contexts, MakeCurrentLastsAndAScopeDoesNot) {
  const Context context = device.context();
  {
    const culite::ContextScope scope{context.get()};
    EXPECT_EQ(Context::current(), context);
    EXPECT_EQ(Device::current(), device);
  }
  EXPECT_FALSE(Context::current());
  context.make_current();
  EXPECT_EQ(Context::current(), context);
  culite::driver::cuCtxSetCurrent(nullptr);
}

TEST_F(Contexts, AnotherDevicesStaysCurrent) {
  if (Device::count() < 2) GTEST_SKIP() << "needs two devices";
  const culite::ContextScope other{Device{1}.context().get()};
  const auto stream = device.stream();
  load().kernel<>("nothing")({.stream = stream});
  device.allocate(8).fill(0, stream);
  stream.synchronize();
  EXPECT_EQ(Device::current().ordinal(), 1);
}

TEST_F(Contexts, APrimaryReferenceIsGivenBackOnce) {
  culite::PrimaryContext first{device};
  EXPECT_EQ(first.get(), device.context().get());
  culite::PrimaryContext second = std::move(first);
  second.close();
  second.close();
  EXPECT_THROW((void)second.get(), culite::ClosedError);
  EXPECT_EQ(device.allocate(8).size(), 8U);
}

TEST_F(Contexts, NewThreadsNeedNoSetUp) {
  const auto nothing = load().kernel<>("nothing");
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (int value = 0; value < 4; ++value) {
    threads.emplace_back([&, value] {
      const auto stream = device.stream();
      const auto buffer = device.allocate(sizeof(int));
      for (int i = 0; i < 100; ++i) nothing({.stream = stream});
      buffer.fill(value, stream);
      stream.synchronize();
      EXPECT_EQ(read_all<int>(buffer), std::vector{value});
      EXPECT_FALSE(Context::current());
    });
  }
  for (auto& thread : threads) thread.join();
}

TEST_F(Contexts, AForkedChildIsToldToSpawn) {
  auto buffer = device.allocate(8);
  const pid_t child = fork();
  if (child == 0) {
    const auto tells = [](const auto& action) {
      return message_of<culite::ForkError>(action).find("spawn") != std::string::npos;
    };
    const bool told = tells([&] { buffer.fill(0); }) && tells([&] { (void)device.context(); });
    buffer.close();
    _exit(told ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

}  // namespace
