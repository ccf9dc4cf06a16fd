"""Knows an mdspan by its class, and finds the members that hold its data, its extents and its strides."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple, Tuple, Union

import gdb

from ..values import RECORDS, REFERENCES, data_fields
from .layouts import StrideRule, stride_rule
from .names import DYNAMIC_EXTENT, arguments_of, template_of

TEMPLATES = ("mdspan", "View", "BasicView")

# The fields and the indices that lead from a value to a part of it.
Path = Tuple[Union[gdb.Field, int], ...]


class Part(NamedTuple):
    type: gdb.Type
    path: Path
    # The templates of the classes around it.
    holders: tuple[str, ...]


class Declaration(NamedTuple):
    """What the arguments of the templates say."""

    layout: str
    sizes: list[int]
    # The size that stands for a dynamic extent, and the template whose members hold those extents.
    dynamic_size: int
    extents_holder: str
    index_name: str = "unsigned long"


class MdspanType(NamedTuple):
    is_view: bool
    element: gdb.Type
    index_type: gdb.Type
    data: Path
    # A static extent is a number.
    extents: list[int | Path]
    kept_strides: list[Path]
    strides: StrideRule


def all_parts(type_: gdb.Type, path: Path = (), holders: tuple[str, ...] = ()) -> Iterator[Part]:
    """Yields the whole, and each member and base at any depth."""
    bare = type_.strip_typedefs()
    template = template_of(bare.tag)
    if template == "SharedAllocationTracker":
        return
    yield Part(bare, path, holders)
    if bare.code in RECORDS:
        for field in data_fields(bare):
            yield from all_parts(field.type, (*path, field), (*holders, template))
    elif bare.code == gdb.TYPE_CODE_ARRAY:
        for index in range(min(bare.range()[1] + 1, 64)):
            yield from all_parts(bare.target(), (*path, index), holders)


def is_plain_accessor(name: str) -> bool:
    if template_of(name) in ("SpaceAwareAccessor", "ReferenceCountedAccessor"):
        return is_plain_accessor(arguments_of(name)[-1])
    return template_of(name) in ("default_accessor", "aligned_accessor", "AtomicAccessorRelaxed")


def declaration_of(parts: list[Part]) -> Declaration | None:
    """None for a class whose elements may be anywhere. Raises ValueError if a template has other arguments."""
    names = {template_of(part.type.tag): part.type.tag for part in reversed(parts)}
    standard = names.get("BasicView") or names.get("mdspan")
    if standard:
        _, extents, layout, accessor = arguments_of(standard)
        if template_of(extents) != "extents" or not is_plain_accessor(accessor):
            return None
        index_name, *sizes = arguments_of(extents)
        return Declaration(layout, [int(size) for size in sizes], DYNAMIC_EXTENT, "extents", index_name)
    if arguments_of(names.get("ViewMapping"))[-1:] != ["void"]:
        return None
    dimensions, layout, _ = arguments_of(names.get("ViewOffset"))
    return Declaration(layout, [int(size) for size in arguments_of(dimensions)], 0, "ViewDimension")


def element_of(pointer: gdb.Type) -> gdb.Type:
    """The library's own typedefs would hide the name that the user wrote."""
    element = pointer.target()
    while element.code == gdb.TYPE_CODE_TYPEDEF and ">::" in element.name:
        element = element.target()
    return element


def analysed(record: gdb.Type) -> MdspanType | None:
    parts = list(all_parts(record))
    declared = declaration_of(parts)
    pointers = [part for part in parts if part.type.code == gdb.TYPE_CODE_PTR]
    if declared is None or len(pointers) != 1:
        return None
    numbers = [part for part in parts if part.type.code in (gdb.TYPE_CODE_INT, gdb.TYPE_CODE_BOOL)]
    dynamic = [part.path for part in numbers if declared.extents_holder in part.holders]
    kept = [part.path for part in numbers if declared.extents_holder not in part.holders]
    element = element_of(pointers[0].type)
    strides = stride_rule(declared.layout, len(declared.sizes), len(kept))
    if strides is None or not element.sizeof or declared.sizes.count(declared.dynamic_size) != len(dynamic):
        return None
    is_view = template_of(record.tag) != "mdspan"
    return MdspanType(
        is_view=is_view,
        element=element,
        index_type=gdb.lookup_type("unsigned long" if is_view else declared.index_name),
        data=pointers[0].path,
        extents=[dynamic.pop(0) if size == declared.dynamic_size else size for size in declared.sizes],
        kept_strides=kept,
        strides=strides,
    )


def as_mdspan(type_: gdb.Type) -> MdspanType | None:
    bare = type_.strip_typedefs()
    record = bare.target().strip_typedefs() if bare.code in REFERENCES else bare
    if template_of(record.tag) not in TEMPLATES or not record.tag.endswith(">"):
        return None
    try:
        return analysed(record)
    except (ValueError, gdb.error):
        return None
