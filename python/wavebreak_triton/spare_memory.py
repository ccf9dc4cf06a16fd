"""The code that copies values into a program instance's spare memory, and the markers between its statements.

Spare memory is LDS beyond the kernel's own, which only the virtual GPU has. Its first word holds the number of the last
marker that was passed. src/source/triton/table.ts reads what is described here.
"""

from __future__ import annotations

import math
from typing import Any

import triton.language as tl

LIBRARY = "wavebreak"

# Where spare memory begins is known only once Triton has laid out its own LDS.
BASE = "WAVEBREAK_BASE"
AGREED_OFFSET = 8
FIRST_OFFSET = 16

# The checks do not see an instruction that this one follows.
UNSEEN = "s_nop 0x7762"


def barrier(arch: str) -> list[str]:
    parts = ["s_barrier_signal -1", "s_barrier_wait -1"] if arch.startswith("gfx12") else ["s_barrier"]
    return [line for part in parts for line in (part, UNSEEN)]


def library_function(name: str, result: str, lines: list[str], constraints: str) -> str:
    """Triton's inline assembly is not convergent, so LLVM might copy a barrier into a branch that few lanes take."""
    text = "\\0A".join(lines)
    operand = f"{result} %given" if ",1," in constraints else ""
    return (
        f"define {result} @{LIBRARY}_{name}({result} %given) convergent alwaysinline nounwind {{\n"
        f'  %both = call {{i32, {result}}} asm sideeffect "{text}", "{constraints}"({operand}) convergent nounwind\n'
        f"  %second = extractvalue {{i32, {result}}} %both, 1\n"
        f"  ret {result} %second\n}}\n"
    )


def agreement_function(arch: str) -> str:
    """All waves get the value of the last that wrote it."""
    write = [f"v_mov_b32 $0, {BASE}+{AGREED_OFFSET}", "ds_write_b64 $0, $1", UNSEEN]
    read = ["ds_read_b64 $1, $0", UNSEEN]
    return library_function("agree", "i64", write + barrier(arch) + read + barrier(arch), "=&v,=v,1,~{memory}")


def marker_function(number: int, arch: str, is_stop: bool) -> str:
    """While one wave is at the label, the others are between the same two barriers, and no value changes."""
    note = [f"v_mov_b32 $0, {BASE}", f"v_mov_b32 $1, {number}", "ds_write_b32 $0, $1", UNSEEN]
    label = ["1:", ".pushsection .wavebreak.markers", ".quad 1b", f".quad {number}", ".popsection"]
    lines = barrier(arch) + (label + note + barrier(arch) if is_stop else note)
    return library_function(f"marker_{number}", "i32", lines, "=v,=v,~{memory}")


def emit_marker(builder: Any, number: int) -> None:
    name = f"{LIBRARY}_marker_{number}"
    builder.create_extern_elementwise("", "", name, [builder.get_int32(0)], builder.get_int32_ty(), False)


def emit_agreement(semantic: Any, value: Any) -> Any:
    builder, wide = semantic.builder, semantic.cast(value, tl.int64)
    agreed = builder.create_extern_elementwise("", "", f"{LIBRARY}_agree", [wide.handle], builder.get_int64_ty(), False)
    return semantic.cast(tl.tensor(agreed, tl.int64), value.dtype)


def emit_vote(semantic: Any, condition: Any) -> Any:
    """Returns a condition that fails for the whole wave if it does for any lane, and leaves only such lanes on."""
    builder = semantic.builder
    bits, vcc, lanes = (64, "vcc", "exec") if builder.options.warp_size == 64 else (32, "vcc_lo", "exec_lo")
    lines = [
        f"v_cmp_eq_u32 {vcc}, 0, $1",
        f"s_cmp_eq_u{bits} {vcc}, 0",
        "s_cselect_b32 $0, 1, 0",
        f"s_cselect_b{bits} {lanes}, {lanes}, {vcc}",
    ]
    words = bits_of(semantic, condition)
    constraints = "=s,v,~{vcc},~{scc}"
    call = builder.create_inline_asm("\n".join(lines), constraints, [words.handle], [words.handle.get_type()], False, 1)
    return semantic.cast(tl.tensor(call.get_result(0), words.type), tl.int1)


def shape_of(value: Any) -> list[int]:
    return [int(size) for size in value.shape]


def bytes_per_element(dtype: Any) -> int:
    return 8 if dtype.is_ptr() else max(int(dtype.primitive_bitwidth) // 8, 1)


def bytes_of(value: Any) -> int:
    return math.prod(shape_of(value)) * bytes_per_element(value.dtype)


def dtype_name(dtype: Any) -> str:
    """This is the spelling of a kernel's signature."""
    if dtype.is_ptr():
        return f"*{dtype_name(dtype.element_ty)}"
    return "u1" if dtype.is_bool() else str(dtype.name).replace("uint", "u").replace("int", "i")


def coordinates(semantic: Any, value: Any, axis: int) -> Any:
    """Returns each element's index along an axis, laid out as the value is."""
    shape = shape_of(value)
    others = [other for other in range(len(shape)) if other != axis]
    layouts = [sliced(value.type.layout, others)] if hasattr(value.type, "layout") else []
    along = semantic.arange(0, shape[axis], *layouts)
    for other in others:
        along = semantic.expand_dims(along, other)
    return semantic.broadcast_impl_shape(along, shape)


def sliced(layout: Any, axes: list[int]) -> Any:
    from triton.experimental.gluon.language import SliceLayout

    if type(layout).__name__ not in ("AutoLayout", "CoalescedLayout"):
        for axis in reversed(axes):
            layout = SliceLayout(axis, layout)
    return layout


def bits_of(semantic: Any, value: Any) -> Any:
    """Inline assembly takes whole registers."""
    if value.dtype.is_floating():
        value = semantic.bitcast(value, tl.dtype(f"uint{value.dtype.primitive_bitwidth}"))
    return semantic.cast(value, tl.uint64 if bytes_per_element(value.dtype) == 8 else tl.uint32)


def emit_store(semantic: Any, value: Any, offset: int) -> None:
    """An elementwise operation takes whatever layout its operand has, where tl.store would ask for one of its own.

    The assembly works each address out, since LLVM would hold them all in registers. Every size is a power of two.
    """
    shape, size = shape_of(value), bytes_per_element(value.dtype)
    operands = [bits_of(semantic, value), *(coordinates(semantic, value, axis) for axis in range(len(shape)))]
    shifts = [(size * math.prod(shape[axis + 1 :])).bit_length() - 1 for axis in range(len(shape))]
    lines = [
        f"v_mov_b32 $0, {BASE}+{offset}",
        *(f"v_lshl_add_u32 $0, ${axis + 2}, {shift}, $0" for axis, shift in enumerate(shifts)),
        f"ds_write_b{size * 8} $0, $1",
        UNSEEN,
    ]
    address = operands[1].handle.get_type() if shape else semantic.builder.get_int32_ty()
    handles = [operand.handle for operand in operands]
    semantic.builder.create_inline_asm("\n".join(lines), "=&v" + ",v" * len(handles), handles, [address], False, 1)
