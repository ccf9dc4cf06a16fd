"""Kernels with one bug each. A comment names the finding that is expected on its line."""

import contextlib
import sys

import torch
import triton
import triton.language as tl

FIXED = tl.constexpr(sys.argv[1:] == ["fixed"])


@triton.jit
def tile(matrix, stride, rows):
    at = tl.arange(0, 32)
    mask = at[:, None] < (rows if FIXED else 32)
    # out-of-bounds: read of 16 bytes, at element 960 of `a`, which has 960 (index [30, 0] of shape [30, 32])
    return tl.load(matrix + at[:, None] * stride + at[None, :], mask=mask, other=0)


@triton.jit
def column_sums(a, out, stride, rows):
    tl.store(out + tl.arange(0, 32), tl.sum(tile(a, stride, rows), 0))


@triton.jit
def fill_column(whole, column, stride, n):
    at = tl.arange(0, 16)
    # out-of-bounds: write of 4 bytes, at element [10] of `column`, which has shape [10] and strides [3]
    tl.store(column + at * stride, 1.0, mask=at < (n if FIXED else n + 1))


@triton.jit
def differences(x, out):
    at = tl.arange(0, 256)
    # out-of-bounds: read of 4 bytes, at element -1 of `x`, which has 256
    before = tl.load(x + (at - 1), mask=at >= (1 if FIXED else 0), other=0)
    tl.store(out + at, tl.load(x + at) - before)


@triton.jit
def total(x, out):
    part = tl.sum(tl.load(x + tl.program_id(0) * 128 + tl.arange(0, 128)))
    if FIXED:
        tl.atomic_add(out, part)
    else:
        # data-race: write of 4 bytes races with a write by another program at bugs.py:48, at element 0 of `out`
        tl.store(out, part)


@triton.jit
def mirror(x, out):
    at = tl.arange(0, 256)
    tl.store(x + at, at)
    if FIXED:
        tl.debug_barrier()
    # data-race: by another wave of the same program
    tl.store(out + at, tl.load(x + 255 - at))


@triton.jit
def take_ticket(counter, out):
    # data-race: read of 4 bytes races with a write by another wave of the same program
    ticket = tl.load(counter)
    if FIXED:
        tl.debug_barrier()
    tl.store(counter, ticket + 1)
    tl.store(out + tl.arange(0, 256), ticket)


@triton.jit
def gather(x, indices, out):
    at = tl.arange(0, 64)
    # uninitialized: an uninitialized value is used in an address
    tl.store(out + at, tl.load(x + (tl.load(indices + at) & 255)))


@triton.jit
def far(x, stride):
    # out-of-bounds: write of 4 bytes, at element 100000 of `x`, which has 256
    tl.store(x + tl.program_id(0) * stride, 1.0)


def main():
    x, out = torch.rand(256), torch.zeros(256)
    column_sums[(1,)](torch.rand(30, 32), out, 32, 30)
    whole = torch.zeros(10, 3)
    fill_column[(1,)](whole, whole[:, 1], 3, 10)
    differences[(1,)](x, out)
    total[(2,)](x, out)
    mirror[(1,)](x, out)
    take_ticket[(1,)](x, out)
    indices = torch.empty(64, dtype=torch.int32)
    indices[: 64 if FIXED else 60] = 0
    gather[(1,)](x, indices, torch.empty(100))
    with contextlib.suppress(RuntimeError):
        far[(2,)](x, 100 if FIXED else 100000)


main()
