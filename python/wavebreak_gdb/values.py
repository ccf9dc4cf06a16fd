"""Small things that gdb's own API lacks."""

import gdb

REFERENCES = (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF)
RECORDS = (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION)


def referent(value):
    return value.referenced_value() if value.type.strip_typedefs().code in REFERENCES else value


def bytes_of(value):
    """This works for a value that is in no memory too, but not for an array."""
    size = value.type.sizeof
    row = value.cast(gdb.lookup_type("unsigned char").array(size - 1))
    return bytes(int(row[index]) for index in range(size))


def data_fields(record):
    """The bases and the members that are not static."""
    return [field for field in record.fields() if getattr(field, "bitpos", None) is not None]
