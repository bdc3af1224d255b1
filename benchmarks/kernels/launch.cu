// The kernels of the launch cases. Those that take only pointers store 1 through the first.

// MORE_n(T, p) adds n parameters of type T, with names that start with p.
#define MORE_1(T, p) , T p
#define MORE_3(T, p) MORE_1(T, p##a) MORE_1(T, p##b) MORE_1(T, p##c)
#define MORE_15(T, p) MORE_3(T, p##0) MORE_3(T, p##1) MORE_3(T, p##2) MORE_3(T, p##3) MORE_3(T, p##4)
#define MORE_75(T, p) MORE_15(T, p##0) MORE_15(T, p##1) MORE_15(T, p##2) MORE_15(T, p##3) MORE_15(T, p##4)
#define MORE_255(T, p) MORE_75(T, p##a) MORE_75(T, p##b) MORE_75(T, p##c) MORE_15(T, p##d) MORE_15(T, p##e)
#define MORE_511(T) MORE_255(T, x) MORE_255(T, y) MORE_1(T, z)

struct Struct2048 {
  unsigned char bytes[2048];
};

struct Struct32000 {
  unsigned char bytes[32000];
};

__device__ inline long long nanoseconds() {
  long long now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

extern "C" {
__global__ void empty() {}
__global__ void pointers_1(int* first) { *first = 1; }
__global__ void pointers_16(int* first MORE_15(int*, x)) { *first = 1; }
// The paths that nvcc builds for every architecture leave the large kernels out.
#ifndef LAUNCHBENCH_SMALL_KERNELS
__global__ void pointers_256(int* first MORE_255(int*, x)) { *first = 1; }
__global__ void pointers_512(int* first MORE_511(int*)) { *first = 1; }
__global__ void bools_512(bool first MORE_511(bool)) {}
__global__ void ints_512(int first MORE_511(int)) {}
__global__ void doubles_512(double first MORE_511(double)) {}
__global__ void bytes_512(signed char first MORE_511(signed char)) {}
__global__ void longlongs_512(long long first MORE_511(long long)) {}
__global__ void struct_2048(Struct2048 value) {}
#if __CUDA_ARCH__ >= 700
__global__ void struct_32000(Struct32000 value) {}
#endif
#endif
// The address comes as an integer, which every path can pass, whatever its kind of buffer.
__global__ void signal_host(long long flag) { *reinterpret_cast<volatile int*>(flag) = 1; }

// The kernels of the everyday calls. support/everyday.hpp says what each must compute.
__global__ void saxpy(float a, const float* x, float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}
__global__ void slow_saxpy(float a, const float* x, float* y, int n) {
  for (const long long end = nanoseconds() + 20000; nanoseconds() < end;) {
  }
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}
__global__ void mixed_19(float f0, float f1, float f2, float f3, float f4, const float* x0, const float* x1,
                         const float* x2, const float* x3, float* y, int n, int i1, int i2, int i3, int i4,
                         int i5, int i6, int i7, int i8) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    y[i] +=
        f0 * (x0[i] + x1[i] + x2[i] + x3[i]) + f1 + f2 + f3 + f4 + (i1 + i2 + i3 + i4 + i5 + i6 + i7 + i8);
}
__global__ void mixed_58(float f0, float f1, float f2, float f3, float f4, float f5, float f6, float f7,
                         float f8, float f9, float f10, float f11, float f12, float f13, float f14, float f15,
                         float f16, float f17, const float* x0, const float* x1, const float* x2,
                         const float* x3, const float* x4, const float* x5, const float* x6, const float* x7,
                         const float* x8, const float* x9, const float* x10, const float* x11,
                         const float* x12, float* y, int n, int i1, int i2, int i3, int i4, int i5, int i6,
                         int i7, int i8, int i9, int i10, int i11, int i12, int i13, int i14, int i15,
                         int i16, int i17, int i18, int i19, int i20, int i21, int i22, int i23, int i24,
                         int i25) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    y[i] += f0 * (x0[i] + x1[i] + x2[i] + x3[i] + x4[i] + x5[i] + x6[i] + x7[i] + x8[i] + x9[i] + x10[i] +
                  x11[i] + x12[i]) +
            f1 + f2 + f3 + f4 + f5 + f6 + f7 + f8 + f9 + f10 + f11 + f12 + f13 + f14 + f15 + f16 + f17 +
            (i1 + i2 + i3 + i4 + i5 + i6 + i7 + i8 + i9 + i10 + i11 + i12 + i13 + i14 + i15 + i16 + i17 +
             i18 + i19 + i20 + i21 + i22 + i23 + i24 + i25);
}
#define STEP(k)                                                        \
  __global__ void step_##k(float a, const float* x, float* y, int n) { \
    const int i = blockIdx.x * blockDim.x + threadIdx.x;               \
    if (i < n) y[i] += a * x[i] + k;                                   \
  }
#define STEPS(a, b, c, d, e) STEP(a) STEP(b) STEP(c) STEP(d) STEP(e)
// clang-format off
STEPS(0, 1, 2, 3, 4) STEPS(5, 6, 7, 8, 9) STEPS(10, 11, 12, 13, 14) STEPS(15, 16, 17, 18, 19)
    // clang-format on

    // Stores 1 to `flag` for each new `asked`. It ends after half a millisecond with none, and after 100 in
    // any case.
    __global__ void resident(volatile int* flag, const volatile unsigned* asked, volatile unsigned* answered,
                             volatile unsigned* running) {
  unsigned seen = *answered;
  const auto answer = [&] {
    const unsigned now = *asked;
    if (now == seen) return false;
    *flag = 1;
    seen = now;
    return true;
  };
  const long long start = nanoseconds();
  for (long long last = start; nanoseconds() - last < 500000 && last - start < 100000000;) {
    if (answer()) last = nanoseconds();
  }
  // A host that has still seen it running has asked before this fence, and one that has not starts another.
  *running = 0;
  __threadfence_system();
  answer();
  *answered = seen;
}
}
