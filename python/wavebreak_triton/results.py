"""Tells whether Python reads the result of the call of HIP that it is making through ctypes."""

from __future__ import annotations

import _ctypes
import dis
import functools
import gc
import sys
from types import CodeType, FrameType

LOOKS_AT_LOCALS = {"locals", "vars", "eval", "exec"}


@functools.lru_cache(maxsize=None)
def use_after(code: CodeType, offset: int) -> str:
    """Returns what the code does with the value that the instruction at this offset gives."""
    instructions = list(dis.get_instructions(code))
    later = [each for each in instructions if each.offset > offset]
    # Python 3.11 makes some calls one instruction early.
    if any(each.opname == "PRECALL" for each in instructions[-len(later) - 1 :][:1]):
        later = later[1:]
    if later[0].opname == "STORE_FAST" and not LOOKS_AT_LOCALS.intersection(code.co_names):
        name = later[0].argval
        mentions = (each for each in instructions if "LOAD_FAST" in each.opname)
        is_loaded = any(name in (each.argval if isinstance(each.argval, tuple) else [each.argval]) for each in mentions)
        return "read" if is_loaded else "dropped"
    return {"POP_TOP": "dropped", "RETURN_VALUE": "returned"}.get(later[0].opname, "read")


@functools.lru_cache(maxsize=None)
def is_checked_by_ctypes(name: str, _call: tuple[CodeType, int]) -> bool:
    """An `errcheck` or a `restype` sees every result. The slow search is made once for each call in the code."""
    for each in gc.get_objects():
        if issubclass(type(each), _ctypes.CFuncPtr) and getattr(each, "__name__", name) == name:
            is_plain = isinstance(each.restype, type) and not hasattr(each.restype, "_check_retval_")
            if each.errcheck is not None or not (each.restype is None or is_plain):
                return True
    return False


def use_of_result(name: str) -> bytes:
    """native/python.c calls this."""
    frame: FrameType | None = sys._getframe(1)
    while frame and use_after(frame.f_code, frame.f_lasti) == "returned":
        frame = frame.f_back
    call = frame and (frame.f_code, frame.f_lasti)
    is_dropped = call and use_after(*call) == "dropped" and not is_checked_by_ctypes(name, call)
    return b"dropped" if is_dropped else b"read"
