"""HIP's floats of 8 bits and fewer. src/source/values/small-floats.ts does the same for the device."""

import math
import re
import struct

import gdb

from .values import bytes_of, referent

CLASS_NAME = re.compile(r"__hip(ext_ocp)?_fp([468])(?:x(\d+))?_e(\d)m(\d)(_fnuz)?$")


def decoded(bits, exponent_bits, fraction_bits, is_fnuz):
    if fraction_bits == 0:
        return math.nan if bits == 0xFF else 2.0 ** (bits - 127)
    sign = -1.0 if bits >> (exponent_bits + fraction_bits) else 1.0
    top = 2**exponent_bits - 1
    exponent = (bits >> fraction_bits) & top
    fraction = (bits % 2**fraction_bits) / 2**fraction_bits
    if bits == 0x80 if is_fnuz else bits & 0x7F == 0x7F:
        return math.nan
    if not is_fnuz and exponent_bits == 5 and exponent == top:
        return math.nan if fraction else sign * math.inf
    return sign * (1 + fraction if exponent else fraction) * 2.0 ** (max(exponent, 1) - (top >> 1) - is_fnuz)


def is_scale(type_):
    while type_.code == gdb.TYPE_CODE_TYPEDEF:
        if type_.name == "__amd_scale_t":
            return type_.sizeof == 1
        type_ = type_.target()
    return False


def class_of(value):
    return CLASS_NAME.match(value.type.strip_typedefs().tag or "")


def numbers_in(value):
    if is_scale(value.type):
        return [math.nan if int(value) == -128 else 2.0 ** int(value)]
    is_extension, width, count, exponent_bits, fraction_bits, fnuz = class_of(value).groups()
    step = 8 if width == "6" and not is_extension else int(width)
    bits = int.from_bytes(bytes_of(value), "little")
    fields = [(bits >> index * step) % 2 ** int(width) for index in range(int(count or 1))]
    return [decoded(field, int(exponent_bits), int(fraction_bits), bool(fnuz)) for field in fields]


class Printer:
    def __init__(self, value):
        self.value = value

    def to_string(self):
        found = class_of(self.value)
        if found and getattr(gdb, "print_options", dict)().get("format"):
            return self.value["__x"]
        texts = ["%.15g" % number for number in numbers_in(self.value)]
        if found and found.group(1):
            return "{%s}" % ", ".join(re.sub(r"^-?\d+$", r"\g<0>.0", text) for text in texts)
        return texts[0] if len(texts) == 1 else "{%s}" % ", ".join(texts)


def printer_for(value):
    wants_bits = is_scale(value.type) and getattr(gdb, "print_options", dict)().get("format")
    is_ours = (class_of(value) or is_scale(value.type)) and not wants_bits
    return Printer(value) if is_ours and not value.is_optimized_out else None


class ScaledFloats(gdb.Function):
    """The numbers in one of HIP's fp8, fp6 or fp4 values, times a scale, as a vector of floats.
    Usage: $_mx_get_scaled_float(VALUE [, SCALE])"""

    def __init__(self):
        super().__init__("_mx_get_scaled_float")

    def invoke(self, *arguments):
        if not 1 <= len(arguments) <= 2:
            raise gdb.GdbError("$_mx_get_scaled_float takes a value and, if it is not 1, a scale.")
        value, scale = [referent(each) for each in (*arguments, gdb.Value(1))[:2]]
        if not class_of(value):
            raise gdb.GdbError(
                "The first argument of $_mx_get_scaled_float must have one of HIP's fp8, fp6 or fp4 types."
            )
        single = gdb.lookup_type("float")
        is_encoded = class_of(scale) or is_scale(scale.type)
        factor = numbers_in(scale)[0] if is_encoded else float(scale.cast(gdb.lookup_type("double")))
        # gdb's cast turns what is too large into an infinity, where Python would refuse it.
        products = [float(gdb.Value(number * factor).cast(single)) for number in numbers_in(value)]
        return gdb.Value(struct.pack("<%df" % len(products), *products), single.vector(len(products) - 1))
