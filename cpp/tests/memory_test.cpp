#include <cstdint>

#include <bit>

#include "support.hpp"

namespace {

using culite::MemoryKind;
using Memory = CuliteTest;

TEST_F(Memory, PinnedAndManagedAreTheHostsToo) {
  for (const auto& buffer : {device.allocate_pinned(8), device.allocate_managed(8)}) {
    buffer.fill(5);
    EXPECT_EQ(buffer.data<int>()[1], 5);
  }
}

TEST_F(Memory, OnlyManagedTakesAdvice) {
  const auto stream = device.stream();
  const auto managed = device.allocate_managed(4096);
  managed.fill(3);
  managed.advise(CU_MEM_ADVISE_SET_PREFERRED_LOCATION, device);
  managed.prefetch(device, stream);
  managed.prefetch({}, stream);
  stream.synchronize();
  EXPECT_EQ(*managed.data<int>(), 3);
  EXPECT_THROW(device.allocate(8).prefetch(device, stream), culite::ArgumentError);
}

TEST_F(Memory, PointerAttributesTellTheKindAndAllocation) {
  for (const auto kind : {MemoryKind::device, MemoryKind::pinned, MemoryKind::managed}) {
    const culite::Buffer buffer{device.context(), 4096, kind};
    const auto found =
        culite::pointer_attributes(buffer.address() + 100).value_or(culite::PointerAttributes{});
    EXPECT_EQ(found.kind, kind);
    EXPECT_EQ(found.base, buffer.address());
    EXPECT_EQ(found.size, 4096U);
  }
  const int on_stack = 0;
  EXPECT_FALSE(culite::pointer_attributes(reinterpret_cast<CUdeviceptr>(&on_stack)));
}

TEST_F(Memory, CopiesAndFillsInTwoDimensions) {
  using Bytes = std::vector<std::uint8_t>;
  const auto stream = device.stream();
  for (const culite::Ordering order : {culite::Ordering{}, culite::Ordering{stream}}) {
    const auto grid = buffer_of(Bytes(12, 0));
    const Bytes source{1, 2, 3, 4};
    grid.copy_from_2d(source, {.width = 2, .height = 2, .destination_pitch = 4}, order);
    grid.slice(2, 10).fill_2d(std::uint16_t{0x0908}, {.width = 2, .height = 3, .destination_pitch = 4},
                              order);
    Bytes column(3);
    grid.slice(1, 11).copy_to_2d(column, {.width = 1, .height = 3, .source_pitch = 4}, order);
    stream.synchronize();
    EXPECT_EQ(read_all<std::uint8_t>(grid), (Bytes{1, 2, 8, 9, 3, 4, 8, 9, 0, 0, 8, 9}));
    EXPECT_EQ(column, (Bytes{2, 4, 0}));
  }
}

TEST_F(Memory, RowsMustLieWithinBothSides) {
  const auto buffer = device.allocate(12);
  EXPECT_EQ(message_of<culite::ArgumentError>([&] { buffer.fill_2d(0, {.width = 4, .height = 4}); }),
            "4 rows of 4 bytes at a pitch of 4 do not lie within the buffer's 12 bytes");
  EXPECT_THROW(buffer.copy_from_2d(std::vector<char>(3), {.width = 2, .height = 2}), culite::ArgumentError);
  EXPECT_THROW(buffer.fill_2d(0, {.width = 4, .height = 3, .destination_pitch = std::size_t{1} << 63U}),
               culite::ArgumentError);
}

TEST_F(Memory, APoolBufferKeepsItsPoolAndStream) {
  auto stream = device.stream();
  culite::MemoryPool pool{device.context(), 1U << 30U};
  auto first = pool.allocate(1024, stream);
  const auto second = pool.allocate(2048, stream);
  EXPECT_EQ(pool.used_bytes(), 3072U);
  EXPECT_EQ(pool.release_threshold(), 1U << 30U);
  first.close();
  second.fill(9, stream);
  stream.synchronize();
  pool.trim();
  EXPECT_EQ(pool.used_bytes(), 2048U);
  EXPECT_GE(pool.reserved_bytes(), 2048U);
  pool.close();
  stream.close();
  EXPECT_EQ(read_all<int>(second), std::vector(512, 9));
}

TEST_F(Memory, AStreamAllocatesFromTheDefaultPool) {
  const auto stream = device.stream();
  const auto pool = culite::MemoryPool::default_of(device.context());
  device.synchronize();
  const auto before = pool.used_bytes();
  const auto buffer = stream.allocate(4096);
  EXPECT_EQ(pool.used_bytes() - before, 4096U);
}

TEST_F(Memory, AnAddressRangeGrowsInPlace) {
  const std::size_t unit = culite::AddressRange::granularity(device);
  culite::AddressRange range{device.context(), 4 * unit};
  auto first = range.map(0, unit);
  first.fill(1);
  EXPECT_EQ(message_of<culite::ArgumentError>([&] { (void)range.span(0, unit + 1); }),
            "nothing is mapped at offset " + std::to_string(unit));
  auto second = range.map(unit, unit);
  second.fill(2);
  EXPECT_THROW((void)range.map(unit, unit), culite::DriverError);
  EXPECT_THROW((void)range.map(2 * unit, 100), culite::ArgumentError);
  EXPECT_THROW((void)range.map(4 * unit, unit), culite::ArgumentError);
  const auto seam = range.span(unit - 4, 8);
  first.close();
  second.close();
  range.close();
  EXPECT_EQ(read_all<int>(seam), (std::vector{1, 2}));
}

TEST_F(Memory, PeerAccessMayBeRepeated) {
  EXPECT_FALSE(device.can_access_peer(device));
  if (culite::Device::count() < 2 || !device.can_access_peer(culite::Device{1}))
    GTEST_SKIP() << "needs a peer";
  const auto peer = culite::Device{1}.context();
  for (int i = 0; i < 2; ++i) device.context().enable_peer_access(peer);
  EXPECT_EQ(status_of([&] {
              const culite::ContextScope scope{device.context().get()};
              culite::driver::cuCtxEnablePeerAccess(peer.get(), 0);
            }),
            CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED);
  for (int i = 0; i < 2; ++i) device.context().disable_peer_access(peer);
}

TEST_F(Memory, TensorMapsAreCheckedAgainstTheirBuffer) {
  if (device.properties().tensor_maps == 0) GTEST_SKIP() << "needs tensor maps";
  using culite::TensorMap;
  const auto buffer = device.allocate(std::size_t{2} * 32 * 64 * 64);
  const culite::TensorLayout image{.type = CU_TENSOR_MAP_DATA_TYPE_FLOAT16, .sizes = {32, 64, 64}};
  const culite::Im2colBox box{{0}, {0}, 32, 32};
  EXPECT_EQ(TensorMap::im2col(buffer, image, box).owner(), buffer.owner());
  EXPECT_THROW(TensorMap::tiled(buffer, {.sizes = {1024, 1024}}, {8, 8}), culite::ArgumentError);
  EXPECT_THROW(TensorMap::tiled(buffer, {.sizes = {32, 32}}, {8}), culite::ArgumentError);
  EXPECT_THROW(TensorMap::im2col(buffer, image, {{0, 0}, {0, 0}, 32, 32}), culite::ArgumentError);
  EXPECT_EQ(status_of([&] { TensorMap::tiled(buffer, {.sizes = {32, 32}}, {512, 8}); }),
            CUDA_ERROR_INVALID_VALUE);
  culite::TensorLayout swizzled = image;
  swizzled.swizzle = CU_TENSOR_MAP_SWIZZLE_128B;
  if (CUDA_VERSION < 12080) {
    EXPECT_THROW(TensorMap::im2col_wide(buffer, swizzled, box), culite::LibraryError);
  } else {
    EXPECT_NO_THROW(TensorMap::im2col_wide(buffer, swizzled, box));
  }
}

TEST_F(Memory, AnEncoderServesAnyBufferThatIsLargeEnough) {
  if (device.properties().tensor_maps == 0) GTEST_SKIP() << "needs tensor maps";
  const auto encoder = culite::TensorMapEncoder::tiled({.sizes = {32, 8}}, {8, 8});
  const auto bytes = [](const culite::TensorMap& map) {
    return std::bit_cast<std::array<char, 128>>(map.get());
  };
  const auto first = device.allocate(1024);
  const auto second = device.allocate(1024);
  culite::TensorMap map = encoder.encode(first);
  encoder.encode(second, map);
  EXPECT_EQ(map.owner(), second.owner());
  EXPECT_EQ(bytes(map), bytes(culite::TensorMap::tiled(second, {.sizes = {32, 8}}, {8, 8})));
  EXPECT_THROW(encoder.encode(second.slice(0, 1023), map), culite::ArgumentError);
}

TEST_F(Memory, AnAddressTellsItsTypeAndPointers) {
  const auto buffer = device.allocate(8);
  const auto pinned = device.allocate_pinned(8);
  const int ordinary = 0;
  EXPECT_EQ(culite::memory_type(buffer.address()), CU_MEMORYTYPE_DEVICE);
  EXPECT_EQ(culite::memory_type(pinned.address()), CU_MEMORYTYPE_HOST);
  EXPECT_EQ(culite::memory_type(reinterpret_cast<CUdeviceptr>(&ordinary)), std::nullopt);
  const culite::ContextScope scope{device.context().get()};
  const culite::PointerInfo info = culite::pointer_info(buffer.address() + 4);
  EXPECT_EQ(info.memory_type, CU_MEMORYTYPE_DEVICE);
  EXPECT_EQ(info.device_pointer, buffer.address() + 4);
  EXPECT_NE(info.buffer_id, culite::pointer_info(pinned.address()).buffer_id);
  EXPECT_EQ(culite::pointer_info(pinned.address()).host_pointer, pinned.data());
}

}  // namespace
