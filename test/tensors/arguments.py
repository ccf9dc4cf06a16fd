"""Runs the manual's example, and then a kernel with every kind of argument, for arguments.txt."""

import collections
import os
import runpy

import torch
import triton
import triton.language as tl

Pair = collections.namedtuple("Pair", "source count")


@triton.jit
def halved(tile, pointer):
    return tile / 2 + tl.load(pointer)


@triton.jit
def kernel(pair, view, small, absent, huge, DIMS: tl.constexpr):
    block = tl.make_block_ptr(pair.source, (10, 12), (12, 1), (4, 8), (8, 8), (1, 0))
    tile = tl.load(block, boundary_check=(0, 1), padding_option="nan")
    eights = tl.load(small + tl.arange(0, 8))
    view += 1
    tl.store(view, tl.max(halved(tile, view)) + tl.sum(eights.to(tl.float32)))


runpy.run_path(os.path.abspath("examples/masked_softmax.py"))
matrix = torch.arange(120.0).reshape(10, 12)
eights = (torch.arange(8.0) * 64).to(torch.float8_e4m3fn)
kernel[(1,)](Pair(matrix, 7), matrix.T[2:, ::2], eights, None, 2**40, (2, 3))
