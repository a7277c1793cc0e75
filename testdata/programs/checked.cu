// One mistake for each thing that compute-sanitizer reports; the argument picks it.
#include <cstdio>
#include <cstdlib>
#include <cstring>

template <typename T> __device__ __forceinline__ T fetch(const T *from, int at) {
  return from[at];  // @fetch
}

namespace demo {
template <typename T> __global__ void shift(const T *from, T *to, int by) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  to[i] = fetch(from, i + by);  // @shift
}
}  // namespace demo

__global__ void fill(int *data, int rounds) {
  for (int round = 0; round < rounds; round++)
    data[round * 32 + threadIdx.y * 8 + threadIdx.x] = round;  // @fill
}

__global__ void skewed(char *bytes) {
  *reinterpret_cast<int *>(bytes + 1) = 1;  // @skewed
}

__global__ void spill(int *data, int at) {
  __shared__ int tile[32];
  tile[threadIdx.x * at] = 1;  // @spill
  data[threadIdx.x] = tile[0];
}

__global__ void rotate(int *data) {
  __shared__ int tile[64];
  tile[threadIdx.x] = threadIdx.x;                   // @put
  data[threadIdx.x] = tile[(threadIdx.x + 32) % 64];  // @take
}

__global__ void neighbour(int *data) {
  __shared__ volatile int tile[32];
  tile[threadIdx.x] = threadIdx.x;
  data[threadIdx.x] = tile[threadIdx.x ^ 1];  // @neighbour
}

__global__ void masked(int *data) {
  if (threadIdx.x < 17) __syncwarp(0xffff);  // @masked
  data[threadIdx.x] = 1;
}

__global__ void hoard(int *data) {
  int *own = static_cast<int *>(malloc(16));
  free(own);
  if (data) free(own);  // @hoard
}

int main(int argc, char **argv) {
  const char *rank = getenv("OMPI_COMM_WORLD_RANK");
  auto is = [&](const char *mode) { return argc > 1 && !strcmp(argv[1], mode); };
  int *from, *to, host[256];
  cudaMalloc(&from, sizeof host);  // @allocate
  cudaMalloc(&to, sizeof host);
  if (!is("unset")) cudaMemset(from, 0, sizeof host);
  if (is("overrun") || is("unset")) demo::shift<<<2, 128>>>(from, to, is("unset") ? 0 : 8);  // @launch
  if (is("ranks")) demo::shift<<<2, 128>>>(from, to, rank ? 2 * atoi(rank) : 0);
  if (is("unset")) cudaMemcpy(host, from, sizeof host, cudaMemcpyDeviceToHost);  // @copy
  if (is("loop")) fill<<<1, dim3(8, 4)>>>(to, 9);
  if (is("misaligned")) skewed<<<1, 1>>>(reinterpret_cast<char *>(to));
  if (is("shared")) spill<<<1, 32>>>(to, 64);
  if (is("race")) rotate<<<1, 64>>>(to), neighbour<<<1, 32>>>(to);
  if (is("sync")) masked<<<1, 32>>>(to);
  if (is("heap")) hoard<<<1, 1>>>(to);
  if (is("api")) cudaFree(host), fill<<<1, 2048>>>(to, 1), cudaGetLastError();  // @api
  printf("%s\n", cudaGetErrorString(cudaDeviceSynchronize()));
  if (!is("leak") && !is("ranks")) cudaFree(from);
  cudaFree(to);
}
