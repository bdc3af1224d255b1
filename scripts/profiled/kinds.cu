// A program of each kind that `profile` tells apart. Its argument names the kind.
#include <chrono>
#include <map>
#include <string>
#include <thread>

__global__ void spin(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}

struct Shape {
  int rounds;
  int launches;
  long long cycles;
  int host_microseconds;
};

int main(int /*count*/, char** arguments) {
  const std::map<std::string, Shape> shapes{{"launch-bound", {400, 100, 0, 0}},
                                            {"gpu-bound", {1, 3000, 200000, 0}},
                                            {"wait-bound", {20000, 1, 0, 0}},
                                            {"host-bound", {200, 10, 0, 2000}}};
  const Shape shape = shapes.at(arguments[1]);
  for (int round = 0; round < shape.rounds; ++round) {
    for (int launch = 0; launch < shape.launches; ++launch) spin<<<1, 1>>>(shape.cycles);
    if (cudaDeviceSynchronize() != cudaSuccess) return 1;
    std::this_thread::sleep_for(std::chrono::microseconds{shape.host_microseconds});
  }
}
