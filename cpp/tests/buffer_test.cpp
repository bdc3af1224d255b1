#include <cstdint>
#include <limits>

#include "support.hpp"

namespace {

using Buffers = CuliteTest;

TEST_F(Buffers, CopyThereAndBack) {
  const std::vector<int> values{1, 2, 3, 4};
  const auto copy = device.allocate(16);
  copy.copy_from(buffer_of(values));
  EXPECT_EQ(read_all<int>(copy), values);
}

TEST_F(Buffers, AStagedCopyIsSeenByTheDefaultStream) {
  const auto first = device.allocate(8);
  const auto second = device.allocate_managed(8);
  first.stage_from(std::vector{1, 2});
  second.stage_from(first);
  EXPECT_EQ(read_all<int>(second), (std::vector{1, 2}));
  EXPECT_THROW(first.stage_from(std::vector{1}), culite::ArgumentError);
}

TEST_F(Buffers, FillWithEachWidth) {
  const auto buffer = device.allocate(12);
  buffer.slice(0, 4).fill(std::uint8_t{0xab});
  buffer.slice(4, 4).fill(std::uint16_t{0x1234});
  buffer.slice(8, 4).fill(1.0F);
  EXPECT_EQ(read_all<std::uint32_t>(buffer),
            (std::vector<std::uint32_t>{0xabababab, 0x12341234, 0x3f800000}));
}

TEST_F(Buffers, RefuseSizesThatDisagree) {
  const auto buffer = device.allocate(6);
  EXPECT_CONTAINS(message_of<culite::ArgumentError>([&] { buffer.copy_from(std::vector<int>(2)); }),
                  "cannot copy 8 bytes into 6");
  EXPECT_THROW(buffer.copy_to(std::vector<int>(1)), culite::ArgumentError);
  EXPECT_THROW(buffer.fill(1), culite::ArgumentError);
  EXPECT_THROW((void)buffer.slice(4, 3), culite::ArgumentError);
  EXPECT_THROW((void)buffer.slice(2, std::numeric_limits<std::size_t>::max()), culite::ArgumentError);
}

TEST_F(Buffers, ASliceOutlivesItsBuffer) {
  auto whole = buffer_of<int>({1, 2, 3});
  const auto part = whole.slice(4, 8);
  whole.close();
  EXPECT_THROW((void)whole.address(), culite::ClosedError);
  EXPECT_EQ(read_all<int>(part), (std::vector{2, 3}));
}

TEST_F(Buffers, MayBeEmpty) {
  const auto buffer = device.allocate(0);
  buffer.fill(0);
  EXPECT_EQ(buffer.address(), 0U);
  EXPECT_TRUE(read_all<int>(buffer).empty());
}

TEST_F(Buffers, AFailedAllocationNamesSizeAndDevice) {
  EXPECT_CONTAINS(
      message_of<culite::DriverError>([&] { (void)device.allocate(std::size_t{1} << 44U); }),
      "allocating 17592186044416 bytes: cuMemAlloc failed on device 0 with CUDA_ERROR_OUT_OF_MEMORY");
}

// The null driver must answer misuse as the real one does.
TEST_F(Buffers, TheDriverRefusesMisuse) {
  namespace driver = culite::driver;
  const auto buffer = device.allocate(8);
  CUdeviceptr address = 0;
  EXPECT_EQ(driver::cuMemAlloc.unchecked(&address, 8), CUDA_ERROR_INVALID_CONTEXT);
  const culite::ContextScope scope{device.context().get()};
  EXPECT_EQ(driver::cuMemAlloc.unchecked(&address, 0), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(driver::cuMemFree.unchecked(buffer.address() + 4), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(driver::cuMemsetD8Async.unchecked(buffer.address(), 0, 1U << 30U, nullptr),
            CUDA_ERROR_INVALID_VALUE);
  driver::cuMemAlloc(&address, 8);
  driver::cuMemFree(address);
  EXPECT_EQ(driver::cuMemFree.unchecked(address), CUDA_ERROR_INVALID_VALUE);
}

}  // namespace
