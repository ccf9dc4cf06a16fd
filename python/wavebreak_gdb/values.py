"""Small things that gdb's own API lacks."""

from __future__ import annotations

from typing import Any

import gdb

REFERENCES = (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF)
RECORDS = (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION)


def referent(value: gdb.Value) -> gdb.Value:
    return value.referenced_value() if value.type.strip_typedefs().code in REFERENCES else value


def bytes_of(value: gdb.Value) -> bytes:
    """This works for a value that is in no memory too, but not for an array."""
    size = value.type.sizeof
    row = value.cast(gdb.lookup_type("unsigned char").array(size - 1))
    return bytes(int(row[index]) for index in range(size))


def data_fields(record: gdb.Type) -> list[gdb.Field]:
    """The bases and the members that are not static."""
    return [field for field in record.fields() if getattr(field, "bitpos", None) is not None]


def print_options() -> dict[str, Any]:
    """The options of the command that is printing. A gdb before 13 does not tell them."""
    return dict(gdb.print_options()) if hasattr(gdb, "print_options") else {}
