"""Takes apart the names of the libraries' templates."""

from __future__ import annotations

import re

LIBRARY = re.compile(r"(?:std|Kokkos)(?:::(?:__\w+|[eE]xperimental|Impl|BV))*::(\w+)")
DYNAMIC_EXTENT = 2**64 - 1


def template_of(name: str | None) -> str:
    """The bare name, such as `mdspan`. It is empty for a type from anywhere else."""
    found = LIBRARY.match(name or "")
    return found.group(1) if found else ""


def arguments_of(name: str | None) -> list[str]:
    """A template's arguments, with no suffix on a number."""
    found, depth = [""], 0
    for character in re.sub(r"(?<!\w) | (?!\w)", "", name or ""):
        if character in ">)":
            depth -= 1
            if depth == 0:
                break
        if depth == 1 and character == ",":
            found.append("")
        elif depth > 0:
            found[-1] += character
        depth += character in "<("
    return [re.sub(r"^(\d+)[uUlL]+$", r"\1", each) for each in found if each]
