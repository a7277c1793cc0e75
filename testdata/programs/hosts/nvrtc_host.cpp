// Compiles a .cu file with NVRTC, giving the program no name, and launches its kernel through the driver API.
#include <cstdio>
#include <cuda.h>
#include <fstream>
#include <iterator>
#include <nvrtc.h>
#include <string>

int main(int argc, char **argv) {
  std::ifstream file(argv[1]);
  std::string source(std::istreambuf_iterator<char>(file), {});
  nvrtcProgram program;
  size_t size;
  nvrtcCreateProgram(&program, source.c_str(), nullptr, 0, nullptr, nullptr);
  if (nvrtcCompileProgram(program, argc - 2, argv + 2) != NVRTC_SUCCESS) return 2;
  nvrtcGetPTXSize(program, &size);
  std::string ptx(size, '\0');
  nvrtcGetPTX(program, ptx.data());

  CUcontext context; CUmodule module; CUfunction square; CUdeviceptr data;
  cuInit(0);
  cuDevicePrimaryCtxRetain(&context, 0);
  cuCtxSetCurrent(context);
  if (cuModuleLoadData(&module, ptx.c_str()) != CUDA_SUCCESS) return 3;
  cuModuleGetFunction(&square, module, "square");
  cuMemAlloc(&data, 32 * sizeof(int));
  void *arguments[] = {&data};
  cuLaunchKernel(square, 1, 1, 1, 32, 1, 1, 0, nullptr, arguments, nullptr);
  printf("status %d\n", cuCtxSynchronize());
}
