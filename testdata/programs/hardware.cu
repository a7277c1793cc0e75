// One kernel for each kind of hardware exception. The first argument picks one.
#include <cstring>

__global__ void misaligned(char *bytes) {
  *(float4 *)(bytes + 2) = make_float4(1, 2, 3, 4);  // @misaligned
}

__global__ void shared(int far) {
  extern __shared__ int tile[];
  tile[far] = 1;  // @shared
}

__device__ int descend(int depth) {  // @overflow
  volatile int ballast[64] = {depth};
  return depth ? descend(depth - 1) + ballast[0] : 0;
}

__global__ void overflow(int *result) { *result = descend(100000); }

__global__ void trap() {
  if (threadIdx.x == 3) __trap();  // @trap
}

int main(int, char **argv) {
  void *memory;
  cudaMalloc(&memory, 256);
  if (!strcmp(argv[1], "misaligned")) misaligned<<<1, 1>>>((char *)memory);
  if (!strcmp(argv[1], "shared")) shared<<<1, 1, 64>>>(1 << 20);
  if (!strcmp(argv[1], "overflow")) overflow<<<1, 1>>>((int *)memory);
  if (!strcmp(argv[1], "trap")) trap<<<1, 32>>>();
  return cudaDeviceSynchronize() != cudaSuccess;
}
