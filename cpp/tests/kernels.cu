// The kernels that the C++ and the Python tests share.
struct Pair {
  short a;
  double b;
};
struct alignas(64) Wide {
  int values[32];
};
// As much as a launch can pass.
struct Largest {
  unsigned char bytes[32764];
};

#define ECHO(name, T) \
  __global__ void name(T value, T* out) { *out = value; }

extern "C" {

__global__ void nothing() {}

__global__ void saxpy(float a, const float* x, float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}

__global__ void mixed(char c, double d, Pair p, bool b, const __grid_constant__ Wide w, short s,
                      double* out) {
  out[0] = c;
  out[1] = d;
  out[2] = p.a;
  out[3] = p.b;
  out[4] = b;
  out[5] = w.values[31];
  out[6] = s;
}

__global__ void shape(unsigned* out) {
  out[0] = gridDim.x;
  out[1] = gridDim.y;
  out[2] = gridDim.z;
  out[3] = blockDim.x;
  out[4] = blockDim.y;
  out[5] = blockDim.z;
  asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(out[6]));
}

// Its result tells the order in which it ran among other work. The tests give the null driver the same body.
__global__ void mix(unsigned* to, const unsigned* from, unsigned step) { *to = *to * 3 + *from + step; }

__global__ void multiprocessor_of_block(unsigned* out) { asm("mov.u32 %0, %%smid;" : "=r"(out[blockIdx.x])); }

__global__ void largest(const __grid_constant__ Largest value) {}

ECHO(echo_b, signed char)
ECHO(echo_h, short)
ECHO(echo_i, int)
ECHO(echo_q, long long)
ECHO(echo_f, float)
ECHO(echo_d, double)
ECHO(echo_P, const void*)
ECHO(echo_pair, Pair)
}
