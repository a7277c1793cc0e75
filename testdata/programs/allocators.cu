// Memory from each of CUDA's allocators, written last by the GPU, and two kernels that run side by side.
struct Buffers { int *pooled, *pitched, *managed, *prefetched, *registered, *mapped, *heap; };
struct Limits { float low, high; int *table; };
__constant__ Limits limits;
__device__ int *allocated;

__global__ void fill(Buffers b) {
  allocated = b.heap = new int[2]{70, 71};
  int *all[] = {b.pooled, b.pitched, b.managed, b.prefetched, b.registered, b.mapped};
  for (int i = 0; i < 6; i++) all[i][0] = 10 * (i + 1), all[i][1] = 10 * (i + 1) + 1;
  b.pooled[2] = limits.table[0];  // @filled
}

__global__ void first(volatile int *flag, int mine) {
  flag[1] = mine;
  while (!flag[0]) {}
}

__global__ void second(volatile int *flag, int mine) {
  while (!flag[1]) {}
  flag[0] = mine;  // @both
}

int main() {
  alignas(4096) static int onHost[1024];
  Buffers b{};
  size_t pitch;
  cudaMallocAsync(&b.pooled, 64, 0);
  cudaMallocPitch(&b.pitched, &pitch, 64, 2);
  cudaMallocManaged(&b.managed, 64);
  cudaMallocManaged(&b.prefetched, 1 << 21);
  cudaMemPrefetchAsync(b.prefetched, 1 << 21, {cudaMemLocationTypeDevice, 0}, 0);
  cudaHostRegister(onHost, sizeof onHost, cudaHostRegisterMapped);
  cudaHostGetDevicePointer(&b.registered, onHost, 0);
  cudaHostAlloc(&b.mapped, 64, cudaHostAllocMapped | cudaHostAllocWriteCombined);
  Limits chosen{0.5f, 2.5f, b.pitched};
  cudaMemcpyToSymbol(limits, &chosen, sizeof chosen);
  fill<<<1, 1>>>(b);
  cudaMemcpyFromSymbol(&b.heap, allocated, sizeof b.heap);

  cudaStream_t streams[2];  // @host
  for (cudaStream_t &stream : streams) cudaStreamCreate(&stream);
  // Loading a kernel waits for those that run, so both are loaded first.
  cudaFuncAttributes attributes;
  cudaFuncGetAttributes(&attributes, first), cudaFuncGetAttributes(&attributes, second);
  cudaMemset(b.pooled, 0, 8);
  first<<<1, 1, 0, streams[0]>>>(b.pooled, 1);
  second<<<1, 1, 0, streams[1]>>>(b.pooled, 2);
  return cudaDeviceSynchronize() != cudaSuccess;
}
