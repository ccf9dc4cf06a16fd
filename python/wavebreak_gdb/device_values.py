"""Runs gdb's pretty-printers on values of the device. src/session/host/printers.ts asks, and has the terms."""

from __future__ import annotations

import contextlib
import itertools
import json
from collections.abc import Callable, Iterator
from typing import Literal, TypedDict

import gdb

from .values import RECORDS, bytes_of, data_fields, referent

# wavebreak has its own way to show what our printers show.
is_answering = False

ROOM = "wavebreak_printer_room"
ROOM_BYTES = 65536


class DeviceType(TypedDict):
    name: str
    size: int
    offsets: list[int]


class Described(TypedDict, total=False):
    name: str
    text: str
    string: str
    type: str
    bareType: str
    size: int
    address: str
    bytes: str


class Presentation(TypedDict):
    copy: str | None
    hint: str | None
    summary: Described | None
    children: list[Described]
    count: int


def scope() -> Literal["none", "standard", "any"]:
    """Which types may have a printer."""
    space = gdb.current_progspace()
    lists = [gdb.pretty_printers, space.pretty_printers, *(each.pretty_printers for each in space.objfiles())]
    names = {getattr(each, "name", "") for each in itertools.chain(*lists) if getattr(each, "enabled", True)}
    names -= {"wavebreak", "builtin"}
    return "none" if not names else "standard" if names == {"libstdc++-v6"} else "any"


def host_type(wanted: DeviceType) -> gdb.Type | None:
    """The host's type of that name, if it is laid out as the device's is."""
    try:
        found = gdb.lookup_type(wanted["name"])
    except gdb.error:
        return None
    bare = found.strip_typedefs()
    offsets = [field.bitpos for field in data_fields(bare)] if bare.code in RECORDS else []
    return found if bare.sizeof == wanted["size"] and sorted(offsets) == sorted(wanted["offsets"]) else None


def has_printer(type_: DeviceType) -> bool:
    """A printer is mostly chosen by type. One that fails on zeros has looked at the value, and may take another."""
    found = host_type(type_)
    try:
        return found is not None and gdb.default_visualizer(gdb.Value(bytes(found.sizeof), found)) is not None
    except Exception:
        return True


@contextlib.contextmanager
def only_readable(start: int, size: int) -> Iterator[None]:
    """Makes every other read of memory fail."""
    gdb.execute(f"mem {start} {start + size} ro", to_string=True)
    rows = [row.split() for row in gdb.execute("info mem", to_string=True).splitlines()]
    try:
        yield
    finally:
        for row in rows:
            if len(row) > 2 and row[0].isdigit() and int(row[2], 16) == start:
                gdb.execute(f"delete mem {row[0]}", to_string=True)


def staged(data: bytes, pid: int) -> int | None:
    """Printers take the addresses of members, so a value from registers or scratch is copied into the process."""
    try:
        address = int(gdb.parse_and_eval(f"(unsigned long) &{ROOM}"))
        if len(data) > ROOM_BYTES or gdb.selected_inferior().pid != pid:
            return None
        # gdb would announce a write of its own to the editor.
        with open(f"/proc/{pid}/mem", "r+b", buffering=0) as memory:
            memory.seek(address)
            memory.write(data)
        return address
    except (gdb.error, OSError):
        return None


def described(thing: object, is_string: bool = False) -> Described:
    """`thing` is a printer's summary or one of its children."""
    # gdb's module does not export this class.
    if type(thing).__name__ == "LazyString":
        return described_lazy_string(thing)
    if isinstance(thing, str):
        return {"string": thing.encode(errors="replace").hex()} if is_string else {"text": thing}
    return described_value(referent(gdb.Value(thing)))


def described_lazy_string(string: gdb.LazyString) -> Described:
    if string.type.strip_typedefs().target().sizeof != 1:
        return {"text": str(string.value())}
    pointer = gdb.Value(string.address).cast(gdb.lookup_type("char").pointer())
    most = (gdb.parameter("print elements") or ROOM_BYTES) + 1
    text = pointer.string("latin-1", length=min(string.length, most) if string.length >= 0 else -1)
    return {"string": text.encode("latin-1").hex()}


def described_value(value: gdb.Value) -> Described:
    bare = value.type.strip_typedefs()
    result = Described(type=str(value.type.unqualified()), bareType=str(bare.unqualified()), size=value.type.sizeof)
    # The address of a bit-field is that of the word which holds it, and gdb does not say which values are such.
    if value.address is not None and (bare.code != gdb.TYPE_CODE_INT or is_whole(value)):
        result["address"] = str(int(value.address))
    else:
        with contextlib.suppress(gdb.error):
            result["bytes"] = bytes_of(value).hex()
    try:
        result["text"] = value.format_string(max_depth=4)
    except gdb.error as error:
        result["text"] = f"<error reading variable: {error}>"
    return result


def is_whole(value: gdb.Value) -> bool:
    try:
        return int(value) == int(value.address.dereference())
    except gdb.error:
        return True


def present(
    *,
    type_: DeviceType,
    data: str,
    address: str | None,
    pid: int,
    reads_memory: bool,
    first: int,
    end: int,
    counts: int,
) -> Presentation | None:
    """Describes the children from `first` to before `end`, and counts them up to `counts` if that is more."""
    found, contents = host_type(type_), bytes.fromhex(data)
    if found is None:
        return None
    reads_memory = reads_memory and gdb.selected_inferior().pid == pid
    copy = None if address and reads_memory else staged(contents, pid)
    where = int(address) if address and reads_memory else copy
    value = gdb.Value(where).cast(found.pointer()).dereference() if where else gdb.Value(contents, found)
    with contextlib.nullcontext() if reads_memory else only_readable(copy or 1, len(contents) if copy else 1):
        printer = gdb.default_visualizer(value)
        if printer is None:
            return None
        hint = printer.display_hint() if hasattr(printer, "display_hint") else None
        summary = printer.to_string() if hasattr(printer, "to_string") else None
        remaining = iter(printer.children() if hasattr(printer, "children") else ())
        children: list[Described] = []
        count = 0
        # Some printers reuse one object for all children, so each is described as it comes.
        for count, (name, child) in enumerate(itertools.islice(remaining, max(end, counts)), 1):
            if first < count <= end:
                children.append({**described(child), "name": name})
        return Presentation(
            copy=str(copy) if copy else None,
            hint=hint,
            summary=None if summary is None else described(summary, hint == "string"),
            children=children,
            count=count,
        )


QUESTIONS: dict[str, Callable[..., object]] = {"scope": scope, "has_printer": has_printer, "present": present}


def answer(path: str, request: str) -> None:
    """Writes one line to the file that wavebreak is waiting on. Any failure of a printer leaves the members to show."""
    global is_answering
    number, question, arguments = json.loads(bytes.fromhex(request))
    is_answering = True
    try:
        line = json.dumps([number, QUESTIONS[question](**arguments)])
    except (Exception, KeyboardInterrupt):
        line = json.dumps([number, None])
    finally:
        is_answering = False
    with open(path, "w") as file:
        file.write(line + "\n")
