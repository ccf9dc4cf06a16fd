"""Kernels with each kind of statement and value. Triton's interpreter can run them too."""

import torch
import triton
import triton.language as tl


@triton.jit
def add(a, b):
    total = a + b
    return total  # noqa: RET504


@triton.jit
def clamp(x, limit, SIGNED: tl.constexpr = True):
    """It has a docstring, two returns and a branch on a constant."""
    if limit < 0:
        return x
    if SIGNED:  # noqa: SIM108
        x = tl.maximum(x, -limit)
    else:
        x = tl.maximum(x, 0.0)
    return tl.minimum(x, limit)


@triton.jit
def both(x, limit):
    low = clamp(x, limit, False)
    return low, clamp(x, -limit)


@triton.jit(noinline=True)
def collatz(n):
    steps = n * 0
    while add(n, -1) != 0:
        if n % 2 == 0:  # noqa: SIM108
            n = n // 2
        else:
            n = 3 * n + 1
        steps += 1
    return steps


@triton.jit
def control(x_ptr, out_ptr, n, limit, BLOCK: tl.constexpr):
    pid = tl.program_id(0)
    if pid > 2:
        return
    offsets = pid * BLOCK + tl.arange(0, BLOCK)
    mask = offsets < n
    x = tl.load(
        x_ptr + offsets,
        mask=mask,
        other=-1.0,
    )
    low, high = both(x, limit)
    for k in range(3, 0, -1):
        low, high = high, add(low, k)
        for j in tl.static_range(2):
            high += j
    steps = collatz(pid + 3)
    running = tl.associative_scan(offsets, 0, add)
    pair = (tl.reduce(offsets, 0, add), low.to(tl.float16))
    x = add(x, steps).to(tl.float64)
    x = tl.reshape(x, (4, 2, BLOCK // 8))
    small = (running % 100).to(tl.int8)
    tiny = small.to(tl.float32).to(tl.float8e5) if BLOCK > 1024 else (small % 4).to(tl.float32).to(tl.float8e5)
    tl.store(out_ptr + offsets, high + pair[1] + tl.sum(x) + pair[0] + tiny.to(tl.float32), mask=mask)


@triton.jit
def matmul(a_ptr, b_ptr, c_ptr, K, M: tl.constexpr, N: tl.constexpr, STEP: tl.constexpr):
    pid = tl.program_id(0)
    rows = pid * M + tl.arange(0, M)
    a_block = tl.make_block_ptr(a_ptr, (2 * M, K), (K, 1), (pid * M, 0), (M, STEP), (1, 0))
    b_desc = tl.make_tensor_descriptor(b_ptr, [K, N], [N, 1], [STEP, N])
    acc = tl.zeros((M, N), tl.float32)
    for k in tl.range(0, K, STEP, num_stages=3):
        a = tl.load(a_block)
        b = b_desc.load([k, 0])
        product = tl.dot(a, b)
        acc += product
        a_block = tl.advance(a_block, (0, STEP))
    turned = tl.trans(acc)
    best = tl.max(turned, 0)
    tl.store(c_ptr + rows[:, None] * N + tl.arange(0, N)[None, :], acc - best[:, None])


def main():
    torch.manual_seed(5)
    x = torch.randint(-40, 40, (500,)) / 8
    out = torch.zeros(500)
    control[(4,)](x, out, 500, 2.5, BLOCK=256)
    a, b = (torch.randint(-4, 5, shape).half() for shape in [(64, 48), (48, 16)])
    c = torch.zeros(64, 16)
    matmul[(2,)](a, b, c, 48, 32, 16, 16)
    print("sums", out.double().sum().item(), c.sum().item())


main()
