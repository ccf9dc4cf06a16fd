"""Stands in for a ROCm build of PyTorch, so that Triton's own driver launches through the real HIP runtime."""

import argparse
import ctypes
import os

import torch
import triton
import triton.language as tl

hip = ctypes.CDLL(os.environ["TRITON_LIBHIP_PATH"])
torch.version.hip = "6.3"
torch.cuda.is_available = lambda: True
torch.cuda.current_device = lambda: 0
torch.cuda.current_stream = lambda index: argparse.Namespace(cuda_stream=0)


class Buffer:
    dtype = torch.int32

    def __init__(self, count):
        self.pointer = ctypes.c_void_p()
        assert hip.hipMalloc(ctypes.byref(self.pointer), 4 * count) == 0

    def data_ptr(self):
        return self.pointer.value


@triton.jit
def squares(out):
    at = tl.arange(0, 8)
    tl.store(out + at, at * at)


buffer, result = Buffer(7), (ctypes.c_int * 7)()
squares[(1,)](buffer)
assert hip.hipMemcpyDtoH(result, buffer.pointer, 28) == 0
print(type(triton.runtime.driver.active).__name__, list(result))
