// Device memory as a host frame holds it: containers, raw pointers and a billion-element buffer.
#include <cuda/std/span>
#include <cuda_fp16.h>
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>
#include <vector>

namespace sim {
template <class T> struct Particle { T mass; int cell[2]; T *trail; };
}

int main() {
  thrust::host_vector<float> masses{1.5f, 2.5f, 3.5f};
  thrust::device_vector<float> copied = masses, empty;
  thrust::device_ptr<float> second = copied.data() + 1;
  float *raw = thrust::raw_pointer_cast(copied.data());
  cuda::std::span<float> view(raw, 3);
  thrust::device_vector<sim::Particle<float>> particles = std::vector<sim::Particle<float>>{{4, {5, 6}, raw}, {7, {8, 9}, raw + 2}};
  thrust::device_vector<__half> halves = std::vector<__half>{__half(0.5f), __half(-2.0f)};
  std::vector<float *> pointers{raw, masses.data()};
  thrust::device_vector<unsigned char> billion(1000000000, 7);
  billion[999999999] = 9;
  float *freed;
  cudaMalloc(&freed, 1 << 24);
  cudaFree(freed);
  cudaDeviceSynchronize();
  return copied[0] != 1.5f;  // @inspect
}
