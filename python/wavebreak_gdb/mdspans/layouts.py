"""The strides that each layout gives."""

from __future__ import annotations

import math
from typing import Callable, List

from .names import DYNAMIC_EXTENT, arguments_of, template_of

# It takes the extents, and the strides that the mapping keeps in its members.
StrideRule = Callable[[List[int], List[int]], List[int]]


def stride_rule(layout: str, rank: int, kept_count: int) -> StrideRule | None:
    """None for a layout that is not known, or that keeps other numbers than it should."""
    template = template_of(layout)
    if template in ("layout_stride", "LayoutStride"):
        return (lambda _, kept: kept) if kept_count == rank else None
    padding = (arguments_of(layout) or ["1"])[0]
    if kept_count > (0 if template in ("layout_left", "layout_right") else 1) or not padding.isdigit():
        return None
    multiple = int(padding) or 1
    if multiple == DYNAMIC_EXTENT and kept_count == 0 and rank > 1:
        return None

    def left(extents: list[int], kept: list[int]) -> list[int]:
        second = kept[0] if kept else -(-math.prod(extents[:1]) // multiple) * multiple
        return [second * math.prod(extents[1:index]) if index else 1 for index in range(len(extents))]

    def right(extents: list[int], kept: list[int]) -> list[int]:
        return left(extents[::-1], kept)[::-1]

    if template in ("layout_left", "layout_left_padded", "LayoutLeft"):
        return left
    if template in ("layout_right", "layout_right_padded"):
        return right
    if template == "LayoutRight":
        return lambda extents, kept: kept + right(extents, [])[len(kept) :]
    return None
