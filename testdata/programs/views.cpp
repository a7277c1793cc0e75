// The toolkit's own containers and narrow numbers, in host code that needs no GPU.
#include <cuda/std/array>
#include <cuda/std/mdspan>
#include <cuda/std/span>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

template <class T> struct array { T first, second; };

int main() {
  namespace cs = cuda::std;
  int cells[12] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
  cs::array<int, 3> fixed{7, 8, 9};
  cs::array<int, 0> nothing;
  cs::span<int> tail(cells + 9, 3);
  cs::span<const int, 2> head(cells, 2);
  cs::mdspan<int, cs::extents<int, 2, 3>> still(cells);
  cs::mdspan<int, cs::dextents<long, 3>> cube(cells, 2, 2, 3);
  cs::mdspan<int, cs::extents<int, cs::dynamic_extent, 2>, cs::layout_left> columns(cells, 3);
  cs::mdspan<int, cs::dextents<int, 1>, cs::layout_stride> thirds(cells, {cs::dextents<int, 1>(4), cs::array<int, 1>{3}});
  array<int> namesake{1, 2};
  // The smallest, the largest and some awkward values of each format, as the toolkit converts them.
  float wanted[8] = {0.1f, -3.3f, 1e-7f, 0.002f, 447, 65504, __builtin_inff(), __builtin_nanf("")}, back[4][8];
  __half halves[8];
  __nv_bfloat16 brains[8];
  __nv_fp8_e4m3 e4m3[8];
  __nv_fp8_e5m2 e5m2[8];
  for (int i = 0; i < 8; i++) {
    back[0][i] = halves[i] = __half(wanted[i]);
    back[1][i] = brains[i] = __nv_bfloat16(wanted[i]);
    back[2][i] = float(e4m3[i] = __nv_fp8_e4m3(wanted[i]));
    back[3][i] = float(e5m2[i] = __nv_fp8_e5m2(wanted[i]));
  }
  __half2 pair(halves[0], halves[1]);
  return 0;  // @inspect
}
