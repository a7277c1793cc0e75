// RMM's containers in a host frame. RMM_ROOT names an installed copy of the library.
#include <rmm/device_buffer.hpp>
#include <rmm/device_scalar.hpp>
#include <rmm/device_uvector.hpp>
#include <rmm/device_vector.hpp>

int main() {
  const int numbers[] = {10, 20, 30, 40};
  rmm::device_vector<int> vector(numbers, numbers + 4);
  rmm::device_uvector<int> uvector(4, rmm::cuda_stream_default);
  cudaMemcpy(uvector.data(), numbers, sizeof numbers, cudaMemcpyHostToDevice);
  uvector.resize(3, rmm::cuda_stream_default);
  rmm::device_buffer buffer(numbers, 8, rmm::cuda_stream_default);
  const double half = 0.5;
  rmm::device_scalar<double> scalar(half, rmm::cuda_stream_default);
  return cudaDeviceSynchronize();  // @inspect
}
