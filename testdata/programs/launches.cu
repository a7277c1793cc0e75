// Templates, overloads, repeated launches, and a kernel that needs many registers. The first argument picks one part.
#include <cstdio>
#include <cstring>
#include <unistd.h>

__device__ int shift(int x) {
  int moved = x + 1;  // @shift
  return moved;
}

__device__ float shift(float x) {
  return x + 0.5f;
}

template <class T> __global__ void fill(T *data, int round) {
  // A line with no code. @blank
  data[threadIdx.x] = shift(T(round));  // @fill
}

__global__ void unused(int *data) {
  data[0] = 1;  // @unused
}

#define EIGHT(f, n) f(n##0) f(n##1) f(n##2) f(n##3) f(n##4) f(n##5) f(n##6) f(n##7)
#define ALL(f) EIGHT(f, 1) EIGHT(f, 2) EIGHT(f, 3) EIGHT(f, 4) EIGHT(f, 5) EIGHT(f, 6)
#define LOAD(n) double v##n = data[n];
#define ADD(n) +v##n

__global__ void greedy(double *data) {
  ALL(LOAD)
  data[threadIdx.x % 8] = 0 ALL(ADD);
}

__global__ void wait(volatile int *flag) {
  if (threadIdx.x == 0) flag[1] = 1;
  while (flag[0] == 0)
    flag[2] = 1;  // @wait
}

int main(int argc, char **argv) {
  const char *mode = argc > 1 ? argv[1] : "fill";
  void *data;
  cudaMalloc(&data, 1024);
  if (!strcmp(mode, "greedy")) greedy<<<1, 1024>>>((double *)data);  // @greedy
  if (!strcmp(mode, "wait")) {
    volatile int *flag;
    cudaMallocHost((void **)&flag, 3 * sizeof(int));
    flag[0] = flag[1] = 0;
    wait<<<1, 32>>>(flag);
    while (flag[1] == 0) usleep(1000);
    puts("waiting");
  }
  for (int round = 0; round < 4 && !strcmp(mode, "fill"); round++) {
    fill<<<1, 32>>>((int *)data, round);
    cudaDeviceSynchronize();
  }
  if (!strcmp(mode, "fill")) fill<<<1, 32>>>((float *)data, 9);
  return cudaDeviceSynchronize() != cudaSuccess;  // @end
}
