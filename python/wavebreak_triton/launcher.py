"""Launches a compiled kernel on CPU tensors."""

from __future__ import annotations

import ctypes
import re
import struct
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import torch

from . import device
from .stacks import user_stack
from .storages import Mirror

LONGEST_TEXT = 200

# These give the bits that Triton's own launcher passes.
FLOAT_BYTES: dict[str, Callable[[float], bytes]] = {
    "fp16": lambda number: struct.pack("e", number),
    "bf16": lambda number: bytes(ctypes.c_float(number))[2:],
    "fp32": lambda number: bytes(ctypes.c_float(number)),
    "f32": lambda number: bytes(ctypes.c_float(number)),
    "fp64": lambda number: struct.pack("d", number),
}


class Argument(NamedTuple):
    name: str
    type: str
    value: Any


def flattened(name: str, kind: Any, value: Any) -> Iterator[Argument]:
    """Takes tuples and tensor descriptors apart, as the compiler has."""
    if isinstance(kind, tuple):
        labels = [f".{field}" for field in getattr(value, "_fields", ())] or [f"[{at}]" for at in range(len(kind))]
        for label, inner, item in zip(labels, kind, value):
            yield from flattened(name + label, inner, item)
    elif element := re.match(r"tensordesc<([^\[>]*)", kind):
        yield Argument(name, f"*{element[1]}", value.base)
        flags = [("padding", value.padding == "nan")] if hasattr(value, "padding") else []
        flags += [("round_f32_to_tf32", value.round_f32_to_tf32)] if hasattr(value, "round_f32_to_tf32") else []
        shape = [(f"shape[{axis}]", size) for axis, size in enumerate(value.shape)]
        strides = [(f"strides[{axis}]", stride) for axis, stride in enumerate(value.strides)]
        for inner, fields in (("i64", shape + strides), ("u1", flags), ("i32", shape), ("i64", strides)):
            yield from (Argument(f"{name}.{field}", inner, item) for field, item in fields)
    else:
        yield Argument(name, kind, value)


def tensor_of(argument: Argument) -> Any:
    """Returns None for all but tensors. `triton.reinterpret` wraps one."""
    value = argument.value
    while not isinstance(value, torch.Tensor) and hasattr(value, "base") and hasattr(value, "data_ptr"):
        value = value.base
    if not argument.type.startswith("*") or not isinstance(value, torch.Tensor):
        return None
    if not value.is_cpu:
        raise ValueError(f"wavebreak: '{argument.name}' is on the device {value.device}. Pass a tensor on the CPU")
    return value


def bits_of(argument: Argument) -> int:
    _, kind, value = argument
    if kind in FLOAT_BYTES:
        return int.from_bytes(FLOAT_BYTES[kind](float(value)), "little")
    if kind.startswith("*") and hasattr(value, "data_ptr"):
        return int(value.data_ptr())
    return 0 if value is None else int(value) % 2**64


def describe(argument: Argument, tensor: Any, bits: int | None) -> dict[str, Any]:
    name, kind, value = argument
    known = {"name": name, "type": kind} if bits is None else {"name": name, "type": kind, "bits": str(bits)}
    if tensor is None:
        return {**known, "text": repr(getattr(value, "value", value))[:LONGEST_TEXT]}
    view = {"address": bits, "elementBytes": tensor.element_size(), "shape": tensor.shape, "strides": tensor.stride()}
    return {**known, "tensor": {**view, "dtype": kind.lstrip("*k")}}


class Launcher:
    def __init__(self, source: Any, metadata: Any) -> None:
        self.signature = source.signature
        self.metadata = metadata

    def __call__(self, x: int, y: int, z: int, stream: int, function: int, packed: Any, hint: Any, *rest: Any) -> None:
        enter_hook, exit_hook, *values = rest
        if len(values) != len(self.signature):
            raise TypeError(f"{self.metadata.name} takes {len(self.signature)} arguments, but got {len(values)}")
        pairs = zip(self.signature.items(), values)
        arguments = [each for (name, kind), value in pairs for each in flattened(str(name), kind, value)]
        if enter_hook is not None:
            enter_hook(hint)
        if x * y * z != 0:
            with device.lock, torch._C.DisableTorchFunction():
                self.launch(function, [int(x), int(y), int(z)], arguments)
        if exit_hook is not None:
            exit_hook(hint)

    def launch(self, function: int, grid: list[int], arguments: list[Argument]) -> None:
        tensors = [tensor_of(each) for each in arguments]
        bits = [None if each.type == "constexpr" else bits_of(each) for each in arguments]
        may_point = [each.type.startswith("*") or each.type in ("i64", "u64") for each in arguments]
        numbers = [number or 0 for number, tensor, may in zip(bits, tensors, may_point) if may and tensor is None]
        mirror = Mirror([tensor for tensor in tensors if tensor is not None], numbers)
        for index, number in enumerate(bits):
            if number and may_point[index] and (tensors[index] is not None or number in mirror.numbers):
                bits[index] = mirror.on_device(number)
        launch = {
            "function": function,
            "grid": grid,
            "threads": self.metadata.num_warps * self.metadata.warp_size,
            "sharedBytes": self.metadata.shared,
            "args": list(map(describe, arguments, tensors, bits)),
            "blocks": mirror.block_addresses(),
            "stack": user_stack(),
        }
        with mirror.copied():
            fault = device.run(launch)
        if fault:
            raise device.DeviceError(f"wavebreak: {fault}")
