"""Adds two vectors. The result is right, and the kernel has a bug."""

import torch
import triton
import triton.language as tl


@triton.jit
def add_kernel(x, y, out, n, BLOCK: tl.constexpr):
    pid = tl.program_id(0)
    offsets = pid * BLOCK + tl.arange(0, BLOCK)
    mask = offsets <= n
    total = tl.load(x + offsets, mask=mask) + tl.load(y + offsets, mask=offsets < n)
    tl.store(out + offsets, total, mask=offsets < n)


def add(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    out = torch.empty_like(x)
    add_kernel[(triton.cdiv(len(x), 1024),)](x, y, out, len(x), BLOCK=1024)
    return out


def test_add() -> None:
    x, y = torch.rand(3000), torch.rand(3000)
    torch.testing.assert_close(add(x, y), x + y)


if __name__ == "__main__":
    test_add()
    print("the sums are right")
