"""An mdspan's methods. gdb calls these in place of the program's own, which are often inlined."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import gdb
import gdb.xmethod

from ..values import referent
from .classes import MdspanType, as_mdspan
from .mdspan import Mdspan


class Method(NamedTuple):
    argument_count: int
    result_type: gdb.Type
    # It takes the mdspan, and then the arguments as integers.
    compute: Callable[..., gdb.Value | int]


def methods_of(type_: MdspanType) -> dict[str, Method]:
    size, rank = gdb.lookup_type("unsigned long"), len(type_.extents)
    element = Method(rank, type_.element, Mdspan.element)
    data = Method(0, type_.element.pointer(), lambda mdspan: mdspan.data)
    return {
        "operator()": element,
        "operator[]": element,
        "extent": Method(1, type_.index_type, Mdspan.extent),
        "extent_int": Method(1, gdb.lookup_type("int"), Mdspan.extent),
        "stride": Method(1, type_.index_type, Mdspan.stride),
        "rank": Method(0, size, lambda _: rank),
        "size": Method(0, size, lambda mdspan: mdspan.size),
        "empty": Method(0, gdb.lookup_type("bool"), lambda mdspan: mdspan.size == 0),
        "data": data,
        "data_handle": data,
    }


class Worker(gdb.xmethod.XMethodWorker):
    def __init__(self, type_: MdspanType, method: Method, argument_type: gdb.Type) -> None:
        self.type = type_
        self.method = method
        self.argument_type = argument_type

    def get_arg_types(self) -> tuple[gdb.Type, ...]:
        return (self.argument_type,) * self.method.argument_count

    def get_result_type(self, *_: gdb.Value) -> gdb.Type:
        return self.method.result_type

    def __call__(self, pointer: gdb.Value, *arguments: gdb.Value) -> gdb.Value:
        # gdb takes the only worker that there is, even with too few arguments.
        count = self.method.argument_count
        if len(arguments) != count:
            raise gdb.GdbError(f"That takes {count} argument{'' if count == 1 else 's'}.")
        numbers = [referent(each) for each in arguments]
        if any(each.type.strip_typedefs().code == gdb.TYPE_CODE_FLT for each in numbers):
            raise gdb.GdbError("An index must be an integer.")
        result = self.method.compute(Mdspan(self.type, pointer.dereference()), *map(int, numbers))
        return result if isinstance(result, gdb.Value) else gdb.Value(result).cast(self.method.result_type)


class Matcher(gdb.xmethod.XMethodMatcher):
    def __init__(self) -> None:
        super().__init__("wavebreak")

    def match(self, class_type: gdb.Type, name: str) -> list[Worker] | None:
        type_ = as_mdspan(class_type)
        if type_ is None:
            return None
        method = methods_of(type_).get(name)
        if method is None:
            return None
        # gdb prefers the program's method if that takes an argument more nearly as it is.
        kinds = ["int", "unsigned int", "long", "unsigned long"] if method.argument_count == 1 else ["long"]
        return [Worker(type_, method, gdb.lookup_type(kind)) for kind in kinds]
