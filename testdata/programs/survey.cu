// Every kind of value and memory space in one kernel, different in each thread, with exited and divergent threads.
// With an argument, one thread traps while the others wait, which gives a core dump of all of it.
#include <cuda/std/array>
#include <cuda/std/mdspan>
#include <cuda/std/span>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <thrust/device_ptr.h>

enum class Phase { load, mix, store };
struct Node { int id; Node *next; };
struct Base { int id; };
struct Mesh : Base { float *weights; Node *nodes; const char *name; short corners[3]; };
template <class T, int N> struct Pack { T items[N]; };
using Grid = cuda::std::mdspan<float, cuda::std::dextents<int, 2>>;
using Columns = cuda::std::mdspan<float, cuda::std::extents<int, 4, cuda::std::dynamic_extent>, cuda::std::layout_left>;
using Strided = cuda::std::mdspan<float, cuda::std::dextents<int, 2>, cuda::std::layout_stride>;

__constant__ int table[4] = {11, 22, 33, 44};
__device__ int counters[3] = {7, 8, 9};
__device__ char title[] = "survey";
__device__ Node tail = {2, nullptr};
__device__ Node nodes[2] = {{1, &tail}, {3, nullptr}};
__managed__ int shared_total = 77;
__device__ volatile int released;

__device__ __noinline__ int inner(int depth, int *local, float *block, const int *constant, bool trap) {
  int tripled = depth * 3, squared = depth * depth;
  if (trap) __trap();  // @inner
  return tripled + squared + local[0] + block[0] + constant[0];
}

__global__ void survey(Mesh mesh, cuda::std::span<float> view, int *managed, int *pinned, bool trap) {
  __shared__ float tile[80];
  extern __shared__ int scratch[];
  int i = blockIdx.x * blockDim.x + threadIdx.x, doubled = 2 * i;
  int local[3] = {i, i + 1, i + 2};
  int &alias = local[1];
  tile[threadIdx.x] = i + 0.5f;
  scratch[threadIdx.x] = -i;
  Phase phase = Phase::mix;
  bool odd = i % 2;
  signed char tiny = -5;
  __half half = __float2half(i + 0.5f);
  __half2 halves = __floats2half2_rn(1.5f, -2.25f);
  __nv_bfloat16 brain = __float2bfloat16(-3.5f);
  __nv_bfloat162 brains = __floats2bfloat162_rn(0.25f, 8.0f);
  __nv_fp8_e4m3 e4m3(1.75f);
  __nv_fp8_e5m2 e5m2(-12.0f);
  __nv_fp8x2_e4m3 e4m3x2(make_float2(0.5f, 448.0f));
  __nv_fp8x4_e5m2 e5m2x4(make_float4(1, 2, 3, 4));
  __half row[3] = {half, __float2half(2), __float2half(3)};
  uchar4 color = make_uchar4(65, 0, 200, 255);
  double2 wide = make_double2(0.1, i);
  Pack<__nv_bfloat16, 2> pack{{brain, brain}};
  cuda::std::array<int, 3> fixed{i, 20, 30};
  cuda::std::span<float, 4> head(view.data(), 4);
  cuda::std::span<float> staged(tile, 80);
  Grid grid(view.data(), 3, 4);
  Columns columns(view.data(), 3);
  Strided strided(view.data(), {cuda::std::dextents<int, 2>(2, 3), cuda::std::array<int, 2>{10, 2}});
  thrust::device_ptr<float> wrapped(view.data());
  void *opaque = view.data();
  int *wild = (int *)0x10;
  __syncthreads();
  if (threadIdx.x >= 28 && threadIdx.x < 32) return;
  if (threadIdx.x % 4 == 1) {
    if (trap) __nanosleep(1000000);
    doubled += inner(i, local, tile, table, trap && i == 85);  // @call
  }
  while (trap && !released) {}  // @wait
  managed[0] = doubled + alias + odd + tiny + (int)phase + *pinned + counters[0] + (wild == opaque) + shared_total;  // @end
}

int main(int argc, char **) {
  float host[256], *weights;
  for (int i = 0; i < 256; i++) host[i] = 100 + i;
  int *managed, *pinned;
  cudaMalloc(&weights, sizeof host);
  cudaMemcpy(weights, host, sizeof host, cudaMemcpyHostToDevice);
  cudaMallocManaged(&managed, 4 * sizeof(int));
  cudaMallocHost(&pinned, 4 * sizeof(int));
  for (int i = 0; i < 4; i++) managed[i] = 500 + i, pinned[i] = 600 + i;
  Mesh mesh{{42}, weights, nullptr, nullptr, {1, 2, 3}};
  cudaGetSymbolAddress((void **)&mesh.nodes, nodes);
  cudaGetSymbolAddress((void **)&mesh.name, title);
  int updated[4] = {55, 66, 77, 88};
  cudaMemcpyToSymbol(table, updated, sizeof updated);
  survey<<<2, 80, 80 * sizeof(int)>>>(mesh, {weights, 256}, managed, pinned, argc > 1);  // @launch
  cudaError_t status = cudaDeviceSynchronize();
  return status != cudaSuccess;  // @done
}
