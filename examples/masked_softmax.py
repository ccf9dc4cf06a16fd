"""A softmax over rows of different lengths. One row is empty, and comes out as NaNs."""

import torch
import triton
import triton.language as tl


@triton.jit
def softmax(out_ptr, x_ptr, lengths_ptr, n_rows, n_cols, ROWS: tl.constexpr, COLS: tl.constexpr):
    pid = tl.program_id(0)
    rows = pid * ROWS + tl.arange(0, ROWS)
    cols = tl.arange(0, COLS)
    lengths = tl.load(lengths_ptr + rows, mask=rows < n_rows, other=1)
    offsets = rows[:, None] * n_cols + cols[None, :]
    inside = (rows < n_rows)[:, None] & (cols < n_cols)[None, :]
    x = tl.load(x_ptr + offsets, mask=inside, other=0.0)
    scores = tl.where(cols[None, :] < lengths[:, None], x, float("-inf"))
    weights = tl.exp(scores - tl.max(scores, axis=1)[:, None])
    result = weights / tl.sum(weights, axis=1)[:, None]
    tl.store(out_ptr + offsets, result, mask=inside)


x = (torch.arange(30 * 24) % 13 / 4).reshape(30, 24)
lengths = torch.arange(30, dtype=torch.int32) * 7 % 24 + 1
lengths[19] = 0
out = torch.zeros_like(x)
softmax[(2,)](out, x, lengths, 30, 24, ROWS=16, COLS=32)
print("rows with NaNs:", out.isnan().any(1).nonzero().flatten().tolist())
