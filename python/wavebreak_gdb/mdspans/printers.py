"""The pretty-printers of an mdspan."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import gdb

from ..values import REFERENCES, print_options
from .classes import as_mdspan
from .mdspan import Mdspan

MOST_ELEMENTS = 1_000_000

# A printer's children are values, and a row with a stride is none. So the elements are children only in variable
# objects, which editors open. Elsewhere they are part of the text, by rows.
makes_children = False


class Printer:
    def __init__(self, mdspan: Mdspan) -> None:
        self.mdspan = mdspan

    def to_string(self) -> str:
        return self.mdspan.summary()


class TextPrinter(Printer):
    elements_left = 0

    def to_string(self) -> str:
        summary = super().to_string()
        if not self.mdspan.has_data or self.mdspan.size == 0:
            return summary
        options = print_options()
        if options.get("summary") or options.get("max_depth") == 0:
            return summary + " = {...}"
        limit = options.get("max_elements", gdb.parameter("print elements"))
        self.elements_left = min(limit or MOST_ELEMENTS, MOST_ELEMENTS)
        try:
            return f"{summary} = {self.slice([])}"
        except gdb.error as error:
            return f"{summary} = <error reading variable: {error}>"

    def slice(self, indices: list[int]) -> str:
        if len(indices) == len(self.mdspan.extents):
            self.elements_left -= 1
            element = self.mdspan.element(*indices)
            element.fetch_lazy()
            return str(element)
        extent = self.mdspan.extents[len(indices)]
        items: list[str] = []
        while len(items) < extent and self.elements_left > 0:
            items.append(self.slice([*indices, len(items)]))
        return "{" + ", ".join(items) + ("...}" if len(items) < extent else "}")


class TreePrinter(Printer):
    def children(self) -> Iterator[tuple[str, gdb.Value]]:
        mdspan = self.mdspan
        ranges = [range(min(extent, MOST_ELEMENTS)) for extent in mdspan.extents]
        for indices in itertools.islice(itertools.product(*ranges), MOST_ELEMENTS if mdspan.has_data else 0):
            yield f"[{','.join(map(str, indices))}]", mdspan.element(*indices)


def printer_for(value: gdb.Value) -> Printer | None:
    type_ = as_mdspan(value.type) if value.type.strip_typedefs().code not in REFERENCES else None
    if type_ is None:
        return None
    try:
        mdspan = Mdspan(type_, value)
    except gdb.error:
        return None
    return TreePrinter(mdspan) if makes_children else TextPrinter(mdspan)
