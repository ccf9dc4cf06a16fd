"""Each launch goes wrong in its own way, or needs special care from a build that keeps its values."""

import contextlib
import importlib.util
import pathlib
import sys

import torch
import triton
import triton.language as tl
from triton.experimental import gluon
from triton.experimental.gluon import language as gl


@triton.jit(debug=True)
def gather(source, indices, out, n, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    x = tl.load(indices + offsets)
    tl.device_assert(x >= 0, "negative")
    x = tl.load(source + x)
    n += 1
    tl.store(out + offsets, x + n)


@gluon.jit
def transpose(x_ptr, N: gl.constexpr, LAYOUT: gl.constexpr):
    rows = gl.arange(0, N, layout=gl.SliceLayout(1, LAYOUT))
    pointers = x_ptr + rows[:, None] * N + gl.arange(0, N, layout=gl.SliceLayout(0, LAYOUT))[None, :]
    shared = gl.allocate_shared_memory(gl.float32, [N, N], gl.SwizzledSharedLayout(1, 1, 1, [1, 0]), gl.load(pointers))
    turned = shared.permute((1, 0)).load(LAYOUT)
    gl.store(pointers, turned)


@triton.jit
def relay(flags, values):
    pid = tl.program_id(0)
    while tl.load(flags + pid, volatile=True) == 0:
        pass
    tl.store(values + pid, tl.sum(tl.arange(0, 512) * pid))
    tl.atomic_xchg(flags + pid - 1, 1, mask=pid > 0)


@triton.jit
def racy(x_ptr, BLOCK: tl.constexpr):
    offsets = tl.arange(0, BLOCK)
    tl.store(x_ptr + offsets, offsets)
    mirrored = tl.load(x_ptr + BLOCK - 1 - offsets)
    tl.store(x_ptr + BLOCK + offsets, mirrored)


@triton.jit
def huge(out):
    everything = tl.zeros((2**20,), tl.int64)
    _copies = (everything,) * 40
    tl.store(out, 7)


def launch_gather(index):
    indices = torch.arange(1024)
    indices[700] = index
    with contextlib.suppress(RuntimeError):
        gather[(4,)](torch.arange(1024) * 3, indices, torch.zeros(1024), 5, BLOCK=256)


def findings():
    launch_gather(-1)
    launch_gather(1030)
    racy[(1,)](torch.zeros(512, dtype=torch.int32), BLOCK=256)


def layouts():
    size = triton.runtime.driver.active.get_current_target().warp_size
    x = torch.arange(1024.0).reshape(32, 32)
    transpose[(1,)](x, 32, gl.BlockedLayout([1, 2], [size // 8, 8], [4, 1], [1, 0]))
    print("transposed", x.T.equal(torch.arange(1024.0).reshape(32, 32)))


def polling():
    flags, values = torch.tensor([0, 0, 1], dtype=torch.int32), torch.zeros(3, dtype=torch.int32)
    relay[(3,)](flags, values)
    print("relayed", values.tolist())


def too_large():
    out = torch.zeros(1)
    huge[(1,)](out)
    print("stored", out.item())


def copies():
    """Two files that Triton's cache cannot tell apart."""
    for name in ("first", "second"):
        path = pathlib.Path(sys.argv[1], f"{name}.py")
        path.write_text("import triton, triton.language as tl\n@triton.jit\ndef fill(p):\n    tl.store(p, 1)\n")
        module = importlib.util.module_from_spec(importlib.util.spec_from_file_location("copy", path))
        module.__spec__.loader.exec_module(module)
        kernel = module.fill[(1,)](torch.zeros(1))
        print("in Triton's cache:", "wavebreak_marker" in kernel.asm["source"] or b".wavebreak" in kernel.asm["hsaco"])


for part in (findings, layouts, polling, too_large, copies):
    part()
