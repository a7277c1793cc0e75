// Kernels of each kind that a built file can list.
#include "kernels.cuh"

template <class T> __global__ void __launch_bounds__(128) fill(T *data) {
  __shared__ T tile[64];
  tile[threadIdx.x] = successor(data[0]);  // @device
  __syncthreads();
  data[threadIdx.x] = tile[63 - threadIdx.x];
}

extern "C" __global__ void plain(int *data) { *data = 1; }

void start() {
  fill<float><<<1, 64>>>(nullptr);  // @host
  plain<<<1, 1>>>(nullptr);
}
