// CUtensorMap, without the need for cuda.h.
struct alignas(64) TensorMap {
  unsigned long long opaque[16];
};

// One thread copies the 8x8 tile at column x and row y to `out`.
extern "C" __global__ void load_tile(int x, int y, const __grid_constant__ TensorMap map, float* out) {
  alignas(128) __shared__ float tile[64];
  __shared__ unsigned long long arrival;
  const unsigned to = __cvta_generic_to_shared(tile);
  const unsigned barrier = __cvta_generic_to_shared(&arrival);

  asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(barrier));
  asm volatile("fence.proxy.async.shared::cta;");
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], 256;" ::"r"(barrier));
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], "
      "[%4];" ::"r"(to),
      "l"(&map), "r"(x), "r"(y), "r"(barrier)
      : "memory");
  for (unsigned done = 0; done == 0;) {
    asm volatile(
        "{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], 0; selp.u32 %0, 1, 0, p; }"
        : "=r"(done)
        : "r"(barrier)
        : "memory");
  }
  for (int i = 0; i < 64; ++i) out[i] = tile[i];
}
