"""One mdspan, as read from the process."""

from __future__ import annotations

import functools
import math
import operator

import gdb

from ..values import referent
from .classes import MdspanType, Path


class Mdspan:
    def __init__(self, type_: MdspanType, value: gdb.Value) -> None:
        def part(path: Path) -> gdb.Value:
            return functools.reduce(operator.getitem, path, referent(value))

        self.type = type_
        self.extents = [each if isinstance(each, int) else int(part(each)) for each in type_.extents]
        self.strides = type_.strides(self.extents, [int(part(each)) for each in type_.kept_strides])
        self.data = part(type_.data).cast(type_.element.pointer())
        self.has_data = int(self.data) != 0
        self.size = math.prod(max(extent, 0) for extent in self.extents)

    def element(self, *indices: int) -> gdb.Value:
        for dimension, (index, extent) in enumerate(zip(indices, self.extents)):
            if not 0 <= index < extent:
                raise gdb.GdbError(f"Index {index} is out of range: extent({dimension}) is {extent}.")
        return (self.data + sum(map(operator.mul, indices, self.strides)) % 2**63).dereference()

    def extent(self, dimension: int) -> int:
        if self.type.is_view and dimension >= len(self.extents):
            return 1
        return along(self.extents, dimension)

    def stride(self, dimension: int) -> int:
        return along(self.strides, dimension)

    def summary(self) -> str:
        name = "Kokkos::View" if self.type.is_view else "std::mdspan"
        shape = " x ".join(map(str, self.extents)) or "rank 0"
        return f"{name} of {shape}" if self.has_data else f"{name} of {shape} with no data"


def along(numbers: list[int], dimension: int) -> int:
    if not 0 <= dimension < len(numbers):
        raise gdb.GdbError(f"There is no dimension {dimension}, as the rank is {len(numbers)}.")
    return numbers[dimension]
