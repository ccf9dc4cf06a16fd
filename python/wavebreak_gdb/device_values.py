"""Runs gdb's pretty-printers on values of the device. src/session/host/printers.ts asks, and has the terms."""

import contextlib
import itertools
import json

import gdb

from .values import RECORDS, bytes_of, data_fields, referent

# wavebreak has its own way to show what our printers show.
is_answering = False

ROOM = "wavebreak_printer_room"
ROOM_BYTES = 65536


def scope():
    """Which types may have a printer: `none`, `standard` or `any`."""
    space = gdb.current_progspace()
    lists = [gdb.pretty_printers, space.pretty_printers, *(each.pretty_printers for each in space.objfiles())]
    names = {getattr(each, "name", "") for each in itertools.chain(*lists) if getattr(each, "enabled", True)}
    names -= {"wavebreak", "builtin"}
    return "none" if not names else "standard" if names == {"libstdc++-v6"} else "any"


def host_type(name, size, offsets):
    """The host's type of that name, if it is laid out as the device's is."""
    try:
        type_ = gdb.lookup_type(name)
    except gdb.error:
        return None
    bare = type_.strip_typedefs()
    own = [field.bitpos for field in data_fields(bare)] if bare.code in RECORDS else []
    return type_ if bare.sizeof == size and sorted(own) == sorted(offsets) else None


def has_printer(type_):
    """A printer is mostly chosen by type. One that fails on zeros has looked at the value, and may take another."""
    type_ = host_type(**type_)
    try:
        return type_ is not None and gdb.default_visualizer(gdb.Value(bytes(type_.sizeof), type_)) is not None
    except Exception:
        return True


@contextlib.contextmanager
def only_readable(start, size):
    """Makes every other read of memory fail."""
    gdb.execute("mem %d %d ro" % (start, start + size), to_string=True)
    rows = [row.split() for row in gdb.execute("info mem", to_string=True).splitlines()]
    try:
        yield
    finally:
        for row in rows:
            if len(row) > 2 and row[0].isdigit() and int(row[2], 16) == start:
                gdb.execute("delete mem " + row[0], to_string=True)


def staged(data, pid):
    """Printers take the addresses of members, so a value from registers or scratch is copied into the process."""
    try:
        address = int(gdb.parse_and_eval("(unsigned long) &" + ROOM))
        if len(data) > ROOM_BYTES or gdb.selected_inferior().pid != pid:
            return None
        # gdb would announce a write of its own to the editor.
        with open("/proc/%d/mem" % pid, "r+b", buffering=0) as memory:
            memory.seek(address)
            memory.write(data)
        return address
    except (gdb.error, OSError):
        return None


def described(thing, is_string=False):
    if type(thing).__name__ == "LazyString":
        pointer = gdb.Value(thing.address).cast(gdb.lookup_type("char").pointer())
        if thing.type.strip_typedefs().target().sizeof != 1:
            return {"text": str(thing.value())}
        most = (gdb.parameter("print elements") or ROOM_BYTES) + 1
        text = pointer.string("latin-1", length=min(thing.length, most) if thing.length >= 0 else -1)
        return {"string": text.encode("latin-1").hex()}
    if isinstance(thing, str):
        return {"string": thing.encode(errors="replace").hex()} if is_string else {"text": thing}
    value = referent(gdb.Value(thing))
    answer = {"type": str(value.type.unqualified()), "bareType": str(value.type.strip_typedefs().unqualified())}
    answer["size"] = value.type.sizeof
    # The address of a bit-field is that of the word which holds it, and gdb does not say which values are such.
    if value.address is not None and (value.type.strip_typedefs().code != gdb.TYPE_CODE_INT or is_whole(value)):
        answer["address"] = str(int(value.address))
    with contextlib.suppress(gdb.error):
        if "address" not in answer:
            answer["bytes"] = bytes_of(value).hex()
    try:
        answer["text"] = value.format_string(max_depth=4)
    except gdb.error as error:
        answer["text"] = "<error reading variable: %s>" % error
    return answer


def is_whole(value):
    try:
        return int(value) == int(value.address.dereference())
    except gdb.error:
        return True


def present(type_, data, address, pid, reads_memory, first, end, counts):
    type_, data = host_type(**type_), bytes.fromhex(data)
    reads_memory = reads_memory and gdb.selected_inferior().pid == pid
    copy = None if address and reads_memory else staged(data, pid)
    where = int(address) if address and reads_memory else copy
    value = gdb.Value(where).cast(type_.pointer()).dereference() if where else gdb.Value(data, type_)
    with contextlib.nullcontext() if reads_memory else only_readable(copy or 1, len(data) if copy else 1):
        printer = gdb.default_visualizer(value)
        if printer is None:
            return None
        hint = printer.display_hint() if hasattr(printer, "display_hint") else None
        summary = printer.to_string() if hasattr(printer, "to_string") else None
        remaining = iter(printer.children() if hasattr(printer, "children") else ())
        children, count = [], 0
        # Some printers reuse one object for all children, so each is described as it comes.
        for count, (name, child) in enumerate(itertools.islice(remaining, max(end, counts)), 1):
            if first < count <= end:
                children.append({"name": name, **described(child)})
        return {
            "copy": copy and str(copy),
            "hint": hint,
            "summary": None if summary is None else described(summary, hint == "string"),
            "children": children,
            "count": count,
        }


def answer(path, request):
    """Writes one line to the file that wavebreak is waiting on. Any failure of a printer leaves the members to show."""
    global is_answering
    number, question, arguments = json.loads(bytes.fromhex(request))
    is_answering = True
    try:
        line = json.dumps([number, {"scope": scope, "has_printer": has_printer, "present": present}[question](**arguments)])
    except (Exception, KeyboardInterrupt):
        line = json.dumps([number, None])
    finally:
        is_answering = False
    with open(path, "w") as file:
        file.write(line + "\n")
