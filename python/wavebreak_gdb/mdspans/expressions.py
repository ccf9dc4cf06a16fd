"""Tells whether an expression is an mdspan, without evaluating it."""

from __future__ import annotations

import contextlib
import re

import gdb

from ..values import RECORDS
from .classes import TEMPLATES, all_parts, as_mdspan
from .names import template_of


def type_at(path: str, address: int) -> gdb.Type:
    """The type of `a.b->c` in the code at an address, where there may be no frame."""
    first, *members = re.split(r"\s*(?:\.|->)\s*", path.strip())
    block = gdb.block_for_pc(address)
    symbol, is_member = gdb.lookup_symbol(first, block)
    if is_member or symbol is None:
        symbol, members = gdb.lookup_symbol("this", block)[0], [first, *members]
    type_ = symbol.type
    for name in members:
        while type_.strip_typedefs().code not in RECORDS:
            type_ = type_.strip_typedefs().target()
        parts = all_parts(type_)
        type_ = next(part.type for part in parts if part.path and getattr(part.path[-1], "name", None) == name)
    return type_


def is_mdspan(expression: str, addresses: list[int]) -> bool:
    """Whether it is one at any of these addresses or, if there are none, in the selected frame."""
    if not addresses:
        return is_mdspan_in_frame(expression)
    for address in addresses:
        with contextlib.suppress(RuntimeError, AttributeError, StopIteration):
            if as_mdspan(type_at(expression, address)):
                return True
    return False


def is_mdspan_in_frame(expression: str) -> bool:
    try:
        text = gdb.execute(f"ptype/rmt {expression}", to_string=True)
    except RuntimeError:
        return False
    name = re.sub(r"^type = (const |volatile |class |struct )*", "", text)
    return template_of(name) in TEMPLATES and not name.rstrip().endswith(("*", ")"))
