"""HIP's floats of 8 bits and fewer. src/source/values/small-floats.ts does the same for the device."""

from __future__ import annotations

import math
import re
import struct
from typing import NamedTuple

import gdb

from .values import bytes_of, print_options, referent

CLASS_NAME = re.compile(r"__hip(ext_ocp)?_fp([468])(?:x(\d+))?_e(\d)m(\d)(_fnuz)?$")


class FloatClass(NamedTuple):
    """What the name of one of HIP's classes says. An extension is one from hip_ext_ocp.h."""

    is_extension: bool
    width: int
    length: int
    exponent_bits: int
    fraction_bits: int
    is_fnuz: bool

    def decoded(self, bits: int) -> float:
        if self.fraction_bits == 0:
            return math.nan if bits == 0xFF else 2.0 ** (bits - 127)
        sign = -1.0 if bits >> (self.exponent_bits + self.fraction_bits) else 1.0
        top = (1 << self.exponent_bits) - 1
        exponent = (bits >> self.fraction_bits) & top
        fraction = math.ldexp(bits, -self.fraction_bits) % 1
        if (bits == 0x80) if self.is_fnuz else (bits & 0x7F == 0x7F):
            return math.nan
        if not self.is_fnuz and self.exponent_bits == 5 and exponent == top:
            return math.nan if fraction else sign * math.inf
        bias = (top >> 1) + self.is_fnuz
        return sign * math.ldexp(1 + fraction if exponent else fraction, max(exponent, 1) - bias)

    def numbers_in(self, value: gdb.Value) -> list[float]:
        step = 8 if self.width == 6 and not self.is_extension else self.width
        bits = int.from_bytes(bytes_of(value), "little")
        return [self.decoded((bits >> index * step) % (1 << self.width)) for index in range(self.length)]


def class_of(value: gdb.Value) -> FloatClass | None:
    found = CLASS_NAME.match(value.type.strip_typedefs().tag or "")
    if found is None:
        return None
    extension, width, length, exponent_bits, fraction_bits, fnuz = found.groups()
    return FloatClass(bool(extension), int(width), int(length or 1), int(exponent_bits), int(fraction_bits), bool(fnuz))


def is_scale(type_: gdb.Type) -> bool:
    while type_.code == gdb.TYPE_CODE_TYPEDEF:
        if type_.name == "__amd_scale_t":
            return bool(type_.sizeof == 1)
        type_ = type_.target()
    return False


def is_encoded(value: gdb.Value) -> bool:
    return class_of(value) is not None or is_scale(value.type)


def numbers_in(value: gdb.Value) -> list[float]:
    """The value is a scale if it has none of the classes."""
    class_ = class_of(value)
    if class_:
        return class_.numbers_in(value)
    return [math.nan if int(value) == -128 else 2.0 ** int(value)]


class Printer:
    def __init__(self, value: gdb.Value) -> None:
        self.value = value

    def to_string(self) -> str | gdb.Value:
        class_ = class_of(self.value)
        if class_ and print_options().get("format"):
            return self.value["__x"]
        texts = [f"{number:.15g}" for number in numbers_in(self.value)]
        if class_ and class_.is_extension:
            texts = [re.sub(r"^-?\d+$", r"\g<0>.0", text) for text in texts]
        elif len(texts) == 1:
            return texts[0]
        return "{" + ", ".join(texts) + "}"


def printer_for(value: gdb.Value) -> Printer | None:
    wants_bits = is_scale(value.type) and print_options().get("format")
    return Printer(value) if is_encoded(value) and not wants_bits and not value.is_optimized_out else None


class ScaledFloats(gdb.Function):
    """The numbers in one of HIP's fp8, fp6 or fp4 values, times a scale, as a vector of floats.
    Usage: $_mx_get_scaled_float(VALUE [, SCALE])"""

    def __init__(self) -> None:
        super().__init__("_mx_get_scaled_float")

    def invoke(self, *arguments: gdb.Value) -> gdb.Value:
        if not 1 <= len(arguments) <= 2:
            raise gdb.GdbError("$_mx_get_scaled_float takes a value and, if it is not 1, a scale.")
        value = referent(arguments[0])
        scale = referent(arguments[1]) if len(arguments) == 2 else gdb.Value(1)
        if not class_of(value):
            raise gdb.GdbError(
                "The first argument of $_mx_get_scaled_float must have one of HIP's fp8, fp6 or fp4 types."
            )
        single = gdb.lookup_type("float")
        factor = numbers_in(scale)[0] if is_encoded(scale) else float(scale.cast(gdb.lookup_type("double")))
        # gdb's cast turns what is too large into an infinity, where Python would refuse it.
        products = [float(gdb.Value(number * factor).cast(single)) for number in numbers_in(value)]
        return gdb.Value(struct.pack(f"<{len(products)}f", *products), single.vector(len(products) - 1))
