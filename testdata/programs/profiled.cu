// Kernels with something for a profiler to say: one is bound by memory, one by arithmetic.
#include <cstdio>
#include <vector>

__global__ void gather(const float *from, float *to, int count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float value = from[i * 33L % count];  // @strided
  to[i] = value + 1;
}

__device__ float churn(float x) {
  for (int round = 0; round < 200; round++)
    x = sqrtf(x) + 1 / x;  // @churn
  return x;
}

namespace demo {
template <int Scale> __global__ void refine(float *data) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  data[i] = Scale * churn(data[i]);
}
}  // namespace demo

int main() {
  const int count = 1 << 22;
  std::vector<float> host(count, 1);
  float *from, *to;
  cudaMalloc(&from, count * sizeof(float));
  cudaMalloc(&to, count * sizeof(float));
  cudaMemset(to, 0, count * sizeof(float));
  cudaMemcpy(from, host.data(), count * sizeof(float), cudaMemcpyHostToDevice);  // @upload
  for (int pass = 0; pass < 3; pass++) gather<<<count / 256, 256>>>(from, to, count);
  demo::refine<2><<<256, 128>>>(to);
  cudaMemcpy(host.data(), to, count * sizeof(float), cudaMemcpyDeviceToHost);  // @download
  printf("%g\n", host[0]);
  cudaFree(from);
  cudaFree(to);
}
