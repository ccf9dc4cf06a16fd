"""Keeps gdb from reading the symbols of PyTorch and Triton, which would take it half a minute and gigabytes.

gdb can only read those of all libraries or of none. So in a Python it reads none, and is told of each that matters as
the library loads, before any of its code runs. The command `sharedlibrary` still reads the rest.
"""

from __future__ import annotations

import os
import re

import gdb

SKIPPED = re.compile(
    r"-packages/(torch|triton|numpy|scipy|pandas|nvidia)(\.libs)?/|/lib-dynload/(?!_ctypes|.*libffi)"
    r"|/lib(torch|c10|mkl_|gomp|absl_|protobuf|(scipy_)?openblas|LLVM|MLIR|MIOpen|magma|aotriton)[^/]*$"
)
RUNTIME = re.compile(r"/lib(amdhip64|hsa-runtime64)[^/]*$")

# gdb learns of new libraries at this probe if the dynamic linker has it, and else at this function.
PROBE, FUNCTION = "rtld:reloc_complete", "_dl_debug_state"


class Reader(gdb.Breakpoint):
    def __init__(self) -> None:
        has_probe = "No probes" not in gdb.execute(f"info probes stap {PROBE.replace(':', ' ')}", to_string=True)
        super().__init__(f"-probe-stap {PROBE}" if has_probe else FUNCTION, internal=True)
        self.seen: set[tuple[int, str]] = set()

    def stop(self) -> bool:
        pid = gdb.selected_inferior().pid
        listed = re.findall(r"^0x\S+ +0x\S+ +No +(.*)$", gdb.execute("info sharedlibrary", to_string=True), re.M)
        for path in listed:
            if (pid, path) not in self.seen and is_wanted(path):
                pattern = re.sub(r"[^\w/-]", ".", path, flags=re.ASCII)
                gdb.execute(f"sharedlibrary ^{pattern}$", to_string=True)
            self.seen.add((pid, path))
        return False


reader: Reader | None = None


def is_wanted(path: str) -> bool:
    return bool(RUNTIME.search(path)) or not SKIPPED.search(path)


def read_selectively(event: gdb.NewObjFileEvent) -> None:
    """The libraries that Python itself is linked with come together with libc, and are all read."""
    global reader
    objfile = event.new_objfile
    is_python = os.path.basename(objfile.progspace.filename or "").startswith("python")
    if is_python and not reader and "/libc.so" in objfile.filename and gdb.parameter("auto-solib-add"):
        reader = Reader()
        gdb.execute("set auto-solib-add off", to_string=True)


def read_all(event: object) -> None:
    """The next program starts as any does."""
    global reader
    if reader:
        reader.delete()
        reader = None
        gdb.execute("set auto-solib-add on", to_string=True)


def install() -> None:
    gdb.events.new_objfile.connect(read_selectively)
    gdb.events.clear_objfiles.connect(read_all)
    # A setting that changed during the event would part the news of the exit from its record.
    gdb.events.exited.connect(lambda event: gdb.post_event(lambda: read_all(event)))
