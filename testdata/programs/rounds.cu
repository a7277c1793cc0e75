// A host loop that fills device memory one element at a time, for conditions on values that the host cannot read.
#include <thrust/device_vector.h>

#define ON_DEVICE __device__
ON_DEVICE int finished;

__global__ void advance(int *squares, int round) {
  squares[round] = round * round;
  finished = round + 1;
}

int report(const int *values, int round) {
  return values != nullptr && round < 0;  // @report
}

int main() {
  thrust::device_vector<int> squares(8, -1);
  int *raw = thrust::raw_pointer_cast(squares.data());
  for (int round = 0; round < 8; round++) {
    advance<<<1, 1>>>(raw, round);
    cudaDeviceSynchronize();
    report(raw, round);  // @round
  }
}
