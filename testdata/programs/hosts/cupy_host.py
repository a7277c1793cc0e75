"""Compiles a .cu file with NVRTC through CuPy and launches its kernel.

usage: cupy_host.py FILE [NVRTC_OPTION...]
"""
import sys
from pathlib import Path

import cupy

data = cupy.zeros(32, dtype=cupy.int32)
square = cupy.RawKernel(Path(sys.argv[1]).read_text(), "square", options=tuple(sys.argv[2:]))
square((1,), (32,), (data,))
print("last square", data[31])
