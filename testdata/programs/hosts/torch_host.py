"""Builds torch_extension.cu as a PyTorch extension and runs it on a tensor."""
from pathlib import Path

import torch
from torch.utils.cpp_extension import load

source = Path(__file__).resolve().with_name("torch_extension.cu")
extension = load("squares", [str(source)], extra_cuda_cflags=["-g", "-G"])
data = torch.arange(32, dtype=torch.int32).cuda()
extension.square(data.data_ptr(), data.numel())
print("last square", data.cpu()[31].item())
