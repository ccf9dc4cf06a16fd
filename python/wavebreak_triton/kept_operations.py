"""The few of Triton's operations that have to do more in a kernel that keeps its values."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

import triton.language as tl

from . import spare_memory


class BlockPointerType(tl.pointer_type):
    """Nothing can be read from a block pointer, so its parts go with it through loops, branches and calls."""

    def __init__(self, plain: Any, parts: list[Any]) -> None:
        super().__init__(plain.element_ty, plain.address_space)
        self.parts = [part.type for part in parts]

    def _flatten_ir_types(self, builder: Any, out: list[Any]) -> None:
        out.extend(each.to_ir(builder) for each in [self, *self.parts])

    def _unflatten_ir(self, handles: list[Any], cursor: int) -> tuple[BlockPointer, int]:
        parts = [tl.tensor(handle, part) for handle, part in zip(handles[cursor + 1 :], self.parts)]
        return BlockPointer(tl.tensor(handles[cursor], self), parts), cursor + 1 + len(parts)


class BlockPointer(tl.tensor):
    """The parts are the base, and then the shape, the strides and the offsets."""

    def __init__(self, plain: Any, parts: list[Any]) -> None:
        super().__init__(plain.handle, BlockPointerType(plain.type, parts))
        self.parts = parts

    def _flatten_ir(self, handles: list[Any]) -> None:
        handles.extend(each.handle for each in [self, *self.parts])

    def members(self) -> dict[str, Any]:
        block_shape = spare_memory.shape_of(self.type.element_ty)
        rank = len(block_shape)
        shape, strides, offsets = (self.parts[start : start + rank] for start in range(1, len(self.parts), rank))
        return {
            "base": self.parts[0],
            "shape": shape,
            "strides": strides,
            "offsets": offsets,
            "block_shape": block_shape,
        }


def scalars(semantic: Any, values: Any, dtype: Any) -> list[Any]:
    listed = values if hasattr(values, "__iter__") and not isinstance(values, tl.tensor) else [values]
    return [semantic.cast(semantic.to_tensor(value), dtype) for value in listed]


def make_block_ptr(semantic: Any, original: Callable[..., Any], **given: Any) -> Any:
    sizes = [*scalars(semantic, given["shape"], tl.int64), *scalars(semantic, given["strides"], tl.int64)]
    return BlockPointer(original(**given), [given["base"], *sizes, *scalars(semantic, given["offsets"], tl.int32)])


def advance(semantic: Any, original: Callable[..., Any], **given: Any) -> Any:
    parts, steps = given["base"].parts, scalars(semantic, given["offsets"], tl.int32)
    moved = [semantic.add(offset, step, False) for offset, step in zip(parts[-len(steps) :], steps)]
    return BlockPointer(original(**given), parts[: -len(steps)] + moved)


def dot(semantic: Any, original: Callable[..., Any], **given: Any) -> Any:
    """Triton merges a product that has one use into a sum that follows, which rounds differently. So a twin is kept."""
    result = original(**given)
    result.kept_twin = functools.partial(original, **given)
    return result


def mul(semantic: Any, original: Callable[..., Any], **given: Any) -> Any:
    """Of two products in a sum, LLVM fuses the one with fewer uses. So a twin is kept that it cannot merge."""

    def twin() -> Any:
        left, right = semantic.binary_op_type_checking_impl(given["input"], given["other"])
        copy = semantic.builder.create_inline_asm("", "=v,0", [left.handle], [left.handle.get_type()], False, 1)
        return original(tl.tensor(copy.get_result(0), left.type), right, False)

    result = original(**given)
    if result.dtype.is_fp32() or result.dtype.is_fp64():
        result.kept_twin = twin
    return result


def load(semantic: Any, original: Callable[..., Any], **given: Any) -> Any:
    """Waves that poll a flag may each see another value, and would then meet different markers."""
    result = original(**given)
    is_polled = given["is_volatile"] or given["cache_modifier"] == ".cv"
    is_agreed = is_polled and not result.type.is_block() and result.dtype.is_int()
    return spare_memory.emit_agreement(semantic, result) if is_agreed else result


def device_assert(semantic: Any, original: Callable[..., Any], cond: Any, **given: Any) -> Any:
    """LLVM would let the lanes that pass run to the kernel's end before those that fail have their trap."""
    if not semantic.builder.options.debug:
        return original(cond=cond, **given)
    if given.get("mask") is not None:
        cond, given["mask"] = semantic.or_(cond, semantic.not_(given["mask"])), None
    return original(cond=spare_memory.emit_vote(semantic, cond), **given)


def extensions(semantic_class: Any, is_keeping: Callable[[], bool]) -> list[tuple[Any, str, Any]]:
    """Returns the methods to replace, and with what. Not every version of Triton has them all."""

    def wrap(original: Any, extension: Any) -> Any:
        @functools.wraps(original)
        def extended(self: Any, *args: Any, **options: Any) -> Any:
            bound = original.__get__(self)
            if not is_keeping():
                return bound(*args, **options)
            return extension(self, bound, **inspect.signature(bound).bind(*args, **options).arguments)

        return extended

    named = {extension.__name__: extension for extension in (make_block_ptr, advance, dot, mul, load, device_assert)}
    present = [name for name in named if hasattr(semantic_class, name)]
    return [(semantic_class, name, wrap(getattr(semantic_class, name), named[name])) for name in present]
