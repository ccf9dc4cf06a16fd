"""Evaluates expressions as a compiled Triton kernel does, and as PyTorch does, and prints operands and results as JSON.

Usage: oracle.py SEED COUNT, where COUNT is how many of the pairings of an operator with two types are drawn.
"""

import ast
import json
import random
import sys

import numpy as np
import torch
import triton
import triton.language as tl

SIZE = 32
SLOT = SIZE * 8
TYPES = {
    "u1": torch.bool,
    "i8": torch.int8,
    "u8": torch.uint8,
    "i16": torch.int16,
    "u16": torch.uint16,
    "i32": torch.int32,
    "u32": torch.uint32,
    "i64": torch.int64,
    "u64": torch.uint64,
    "fp16": torch.float16,
    "bf16": torch.bfloat16,
    "fp32": torch.float32,
    "fp64": torch.float64,
    "fp8e4nv": torch.float8_e4m3fn,
    "fp8e4b8": torch.float8_e4m3fnuz,
    "fp8e5": torch.float8_e5m2,
    "fp8e5b16": torch.float8_e5m2fnuz,
}
SMALL_FLOATS = [name for name in TYPES if name.startswith("fp8")]
USUAL = [name for name in TYPES if name not in SMALL_FLOATS]
OPERATORS = ["+", "-", "*", "/", "//", "&", "|", "^", "<", "<=", "==", "!=", ">", ">="]
LITERALS = ["3", "-7", "200", "3000000000", "2**40", "True", "0.1", "-2.5", "1e-50"]

# Sums of floats are left to PyTorch, as a kernel adds in an order of its own.
ALWAYS = """
a_i32 // b_i32; a_i32 % b_i32; a_i32 * a_i32; a_i8 + 100; a_u8 < 300; a_u32 > -1; a_fp16 == 0.1; a_fp16 * 0.1
a_fp16 / 3; a_bf16 + a_fp16; a_i32 / b_i32; a_u1 + b_u1; a_u8 + -1; a_i32 // b_u32; a_fp32 // b_fp32; a_fp32 & 1
-7 // 2 + a_i32; -7 % 2 + a_i32; 2 ** -1 + a_fp32; -7.5 % 2 + a_fp32; (1 << 40) + a_i64; not a_u1; a_u1 and b_u1
a_u1 or a_i32 > 0; tl.where(a_u1, a_fp16, 0.5); tl.where(a_u1, 1, 2.5); tl.where(a_u1, a_i8, a_u32)
tl.maximum(a_fp32, b_fp32); tl.minimum(a_bf16, 1); tl.maximum(a_i8, 3); min(a_i32, 5); tl.cdiv(a_i32, b_i32)
tl.arange(0, 32) * 3 - 40; tl.floor(a_fp32); tl.ceil(a_fp64); a_fp32.to(tl.int32, bitcast=True); tl.cumsum(a_i8, 0)
tl.reshape(a_i32, (4, 8)).T; tl.sum(tl.reshape(a_i16, (4, 8)), axis=0); tl.max(tl.reshape(a_fp16, (4, 8)), 1)
tl.argmax(tl.reshape(a_i32, (4, 8)), 1); tl.min(tl.reshape(a_u8, (2, 16)), axis=-1, keep_dims=True)
tl.permute(tl.reshape(a_i64, (2, 4, 4)), (2, 0, 1)); tl.arange(0, 4)[:, None] * 8 - tl.arange(0, 8)[None, :]
tl.full((4, 2), 3, tl.float16); tl.zeros((8,), dtype=tl.int8) - 1; tl.dot(a_i32, b_i32)
"""

IN_PYTORCH = """
t[1]; t[1, 2]; t[1, 2, 3]; t[-1, -2, -3]; t[1][2][3]; t[:, 1]; t[..., 1]; t[1, ..., 2]; t[None]; t[:, None, 1:]
t[..., None]; t[1:, ::2, 1:4:2]; t[-100:100]; t[2:1]; t[:, -3:-1]; t[()]; t[(1, 2)]; t[t > 0]; t[t[..., 0] > 0]
t[:, t[0] > 0]; t[[0, 2]]; t[:, [3, 0], [1, 1]]; t[[0, 2], :, [1, 4]]; t[1, :, [1, 4]]; t[[True, False, True]]
t[n % 3]; t[:, n[:, None] % 4, n[None, :] % 5]; t[n[1] % 3]; t[3]; t[0, 0, 0, 0]; t[0.5]; t[::0]; t[t[0] > 0]
t[0].T; t[0].T[1:, 2]; t.permute(2, 0, 1)[1]; t.reshape(6, -1); t[:, 1:3].reshape(-1); t.reshape(7, -1); t.flatten()
t + t[0]; t[:, :1] * t[0, :, :1]; t + t[0].T; t ** 2; n ** 3; abs(t); t.abs().sqrt(); torch.exp(t); t[0] @ t[1].T
torch.unique(n % 4); torch.flip(t, (0, 2)); torch.pow(n, 2); torch.log1p(t.abs())
t @ t[0, 0]; t[0, 0] @ t[1].T; t @ t.permute(0, 2, 1); t[0] @ t[0]; t.min()
t.sum(); t.sum(1); t.sum(dim=(0, 2), keepdim=True); t.mean(-1); t.sum(3); t.prod(2); torch.cumsum(t, 1); t.max()
torch.argmax(t); torch.argmin(t, dim=1); torch.amax(t, 0); torch.sum(n > 3); (t > 0).any(); (t > 0).all(2); t[2:1].sum()
torch.isnan(w); torch.isinf(w); w.isfinite(); torch.max(w); torch.argmax(w); torch.maximum(w, w * 0 + 1)
torch.nonzero(t > 1); (w != w).nonzero(); torch.count_nonzero(n % 2); torch.where(t > 0, t, 0.0); torch.where(t > 1)[2]
torch.isclose(t, t + 1e-6); torch.isclose(w, w, equal_nan=True); t.clamp(-0.5, 0.5); t.view(torch.int32); t.double()
t.to(torch.bfloat16); t.to(torch.float8_e4m3fn); t.to(torch.float8_e5m2fnuz); t.to(torch.int8); t.unsqueeze(-2)
"""

IN_PYTHON = """
-7 // 2; -7 % 2; 7 % -2; 7.5 // -2; -7.5 % 2; 1 // 0.1; 2 ** 100; 2 ** -2; -2 ** 2; 2 ** 3 ** 2; 7 / 2; 1 / 0; 1 % 0.0
1 < 2 < 3; 1 < 2 > 3; 1 == 1.0; not 1 == 2; 0 or 5; 2 and None; True & False; True + True; ~5; 1 | 2 ^ 3 & 4 << 1
1 if 0 else 2 if 0 else 3; (1, 2.5, None, 'a')[1:]; (1,); (); [1, 2][::-1]; (1, 2) + (3,); (1, 2) == (1, 2.0)
3 in (1, 3); 3 not in [3]; None is None; 1 is not None; "it's"; 'a' == "a"; 0x_ff + 0b11 + 0o7 + 1_000; 1e16; 1e15; 1e-5
0.0001; .5 + 1.; 0.1 + 0.2; -0.0; float('-inf'); float('nan'); int(-2.7); bool(0.0); max(1, 2.5); min((3, 1, 2))
1 << -1; 1 +; 012; (1, 2)[2]; None + 1; 1.5 & 1; len((1, 2)); abs(-3)
"""


def listed(text):
    return [each.strip() for each in text.replace("\n", ";").split(";") if each.strip()]


def operands(rng):
    """Each type has any values in `a_`, safe divisors in `b_`, small counts in `s_` and small magnitudes in `m_`."""
    tensors = {}
    for name, dtype in TYPES.items():
        if dtype == torch.bool:
            tensors |= {f"{kind}_{name}": torch.tensor(rng.random(SIZE) < 0.5) for kind in "am"}
            tensors |= {f"b_{name}": torch.ones(SIZE, dtype=dtype), f"s_{name}": torch.zeros(SIZE, dtype=dtype)}
            continue
        if dtype.is_floating_point:
            wide = rng.normal(size=SIZE) * 10.0 ** rng.integers(-2, 2, SIZE)
            wide[:5] = [np.nan, np.inf if name in USUAL else 1, 0.0, -0.0, 0.1]
            values = [wide, rng.choice([-3, -0.5, 0.25, 2, 7], SIZE), np.zeros(SIZE), rng.random(SIZE) * 100]
        else:
            limits = torch.iinfo(dtype)
            own = torch.empty(0, dtype=dtype).numpy().dtype
            wide = rng.integers(limits.min, limits.max, SIZE, own, endpoint=True)
            wide[:4] = [limits.min, limits.max, 0, 3]
            divisors = rng.choice([2, 3, 7, 100] + ([-2, -5] if limits.min else []), SIZE)
            values = [wide, divisors, rng.integers(0, 8, SIZE), rng.integers(0, 100, SIZE)]
        tensors |= {f"{kind}_{name}": torch.tensor(each).to(dtype) for kind, each in zip("absm", values)}
    return tensors


def spelled(name):
    return f"tl.{tl.str_to_ty(name, None).codegen_name()}"


def pairings():
    """The GPU's remainder of floats is exact only for small quotients, and a cast out of range is undefined."""
    for first in USUAL:
        yield from (f"{call}(a_{first})" for call in ["-", "~", "tl.abs", "tl.max", "tl.min"])
        if "f" not in first:
            yield f"tl.sum(a_{first})"
        for second in USUAL:
            yield from (f"a_{first} {sign} b_{second}" for sign in OPERATORS)
            yield from (f"a_{first} {sign} s_{second}" for sign in ["<<", ">>"])
            yield f"{'m' if 'f' in first + second else 'a'}_{first} % b_{second}"
            yield f"{'m' if 'f' in first and 'f' not in second else 'a'}_{first}.to({spelled(second)})"
        for literal in LITERALS:
            yield from (f"a_{first} {sign} {literal}" for sign in OPERATORS)
            yield from (f"{literal} {sign} b_{first}" for sign in ["-", "/", "//", "<"])
        yield from (f"m_{first} % {literal}" for literal in ["3", "-7", "-2.5"])


def small_float_casts():
    """Triton's cast to bfloat16 loses NaNs. One to 8 bits makes float16 saturate, so these get their own kernel."""
    for small in SMALL_FLOATS:
        yield from (f"a_{small}.to(tl.float32)", f"a_{small}.to(tl.float16)", f"m_{small}.to(tl.bfloat16)")
        yield f"(m_fp32 * 16).to({spelled(small)})"
        yield f"(-m_fp32 / 1024).to({spelled(small)})"


def described(tensor):
    dtype = next(name for name, each in TYPES.items() if each == tensor.dtype)
    flat = tensor.contiguous().reshape(-1).clone(memory_format=torch.contiguous_format)
    return {"dtype": dtype, "shape": list(tensor.shape), "bytes": flat.view(torch.uint8).numpy().tobytes().hex()}


def in_triton(tensors, expressions):
    cases = [{"expression": each} for each in expressions]

    @tl.core.builtin
    def evaluate(_semantic=None, _generator=None):
        def visit(text):
            return _generator.visit(ast.parse(text, mode="eval").body)

        for index, name in enumerate(tensors):
            _generator.set_value(name, visit(f"tl.load(inputs[{index}] + tl.arange(0, {SIZE}))"))
        for index, case in enumerate(cases):
            try:
                result = visit(case["expression"])
            except triton.CompilationError:
                continue
            case |= {"dtype": str(result.dtype), "shape": [int(size) for size in result.shape]}
            _generator.set_value("result", result)
            count = int(np.prod(case["shape"]))
            place = f"(out + {index * SLOT}).to(tl.pointer_type(result.dtype))"
            elements = "tl.ravel(result)" if case["shape"] else "result"
            visit(f"tl.store({place} + tl.arange(0, {count}), {elements})")

    globals()["evaluate"] = evaluate

    @triton.jit
    def kernel(inputs, out):
        evaluate()

    out = torch.zeros(len(cases), SLOT, dtype=torch.uint8)
    kernel[(1,)](tuple(tensors.values()), out, num_warps=1)
    return [case | {"bytes": row.numpy().tobytes().hex()} if "dtype" in case else case for case, row in zip(cases, out)]


def in_python(expression, names, describe):
    try:
        return {"expression": expression, **describe(eval(expression, names))}
    except (ArithmeticError, IndexError, RuntimeError, SyntaxError, TypeError, ValueError):
        return {"expression": expression}


def main():
    seed, count = map(int, sys.argv[1:])
    triton.knobs.compilation.always_compile = True
    rng = np.random.default_rng(seed)
    tensors = operands(rng)
    all_pairings = list(pairings())
    expressions = listed(ALWAYS) + random.Random(seed).sample(all_pairings, min(count, len(all_pairings)))
    kernels = [expressions[at : at + 300] for at in range(0, len(expressions), 300)] + [list(small_float_casts())]
    cases = [case for each in kernels for case in in_triton(tensors, each)]
    others = {
        "t": torch.tensor(rng.normal(size=(3, 4, 5)), dtype=torch.float32),
        "n": torch.tensor(rng.integers(0, 50, 6)),
        "w": torch.tensor([1.5, np.nan, -np.inf, 7, np.inf]),
    }
    answers = {
        "variables": {name: described(tensor) for name, tensor in {**tensors, **others}.items()},
        "triton": cases,
        "pytorch": [in_python(each, {"torch": torch, **others}, described) for each in listed(IN_PYTORCH)],
        "python": [in_python(each, {}, lambda value: {"text": repr(value)}) for each in listed(IN_PYTHON)],
    }
    json.dump(answers, sys.stdout)


main()
