// C++ in device code, stopped several calls deep by a trap while a second kernel runs: the source of a core dump.
namespace sim {
struct Body { double mass; };
struct Flags { unsigned low : 3; int high : 5; };

template <class T> struct Planet : Body {
  T radius;
  __device__ __noinline__ T scaled(const T &factor, int depth) const {
    double weight = mass * depth;
    if (depth > 0) return scaled(factor, depth - 1) + weight;  // @recurse
    if (threadIdx.x == 2) __trap();
    return radius * factor;
  }
};

template <class T> __global__ void orbit(T **rows, Flags *flags, T step) {
  Planet<T> planet{{1.5 + threadIdx.x}, step * 2};
  long wide = (1L << 40) + threadIdx.x;
  T fraction = step + threadIdx.x;
  auto grow = [&](int by) { return planet.scaled(rows[1][threadIdx.x], by) + fraction; };
  rows[0][threadIdx.x] = grow(2) + wide + flags->high;  // @grow
}
}

__device__ volatile int started;

__global__ void idle(volatile int *never) {
  int id = 1000 + blockIdx.x * blockDim.x + threadIdx.x;
  started = 1;
  while (!*never) {}  // @idle
  *never = id;
}

__global__ void await() { while (!started) {} }

int main() {
  float numbers[8] = {0, 1, 2, 3, 10, 11, 12, 13}, *data, **rows;
  sim::Flags bits[2] = {{5, -3}}, *flags;
  cudaMalloc(&data, sizeof numbers);
  cudaMalloc(&rows, 2 * sizeof data);
  cudaMalloc(&flags, sizeof bits);
  float *starts[2] = {data, data + 4};
  cudaMemcpy(data, numbers, sizeof numbers, cudaMemcpyHostToDevice);
  cudaMemcpy(rows, starts, sizeof starts, cudaMemcpyHostToDevice);
  cudaMemcpy(flags, bits, sizeof bits, cudaMemcpyHostToDevice);
  // Loading a kernel on its first launch would wait for the one that is running.
  cudaFuncAttributes unused;
  cudaFuncGetAttributes(&unused, await);
  cudaFuncGetAttributes(&unused, sim::orbit<float>);
  cudaStream_t first, second;
  cudaStreamCreate(&first);
  cudaStreamCreate(&second);
  idle<<<3, 40, 0, first>>>((int *)(flags + 1));  // @launch
  await<<<1, 1, 0, second>>>();
  sim::orbit<<<1, 4, 0, second>>>(rows, flags, 0.25f);
  return cudaDeviceSynchronize() != cudaSuccess;
}
