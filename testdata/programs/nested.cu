// A kernel that the GPU launches, with members that have no names and a type that has none either. It needs -rdc=true.
struct Cell {
  unsigned kind : 3, : 0;
  union {
    int whole;
    struct { short low, high; };
  };
};

static __device__ __noinline__ int weigh(const Cell &cell) {
  return cell.kind + cell.low;  // @weigh
}

__global__ void child(int *sums, int base) {
  Cell cell{5, {base + (int)threadIdx.x}};
  auto twice = [base](int x) { return base + 2 * x; };
  sums[threadIdx.x] = twice(weigh(cell));  // @last
}

__global__ void parent(int *sums) { child<<<1, 64>>>(sums, 0x20000); }

int main() {
  int *sums;
  cudaMalloc(&sums, 64 * sizeof(int));
  parent<<<1, 1>>>(sums);
  return cudaDeviceSynchronize() != cudaSuccess;
}
