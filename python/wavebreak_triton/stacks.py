"""The Python stack of a launch, or of a call of HIP through ctypes."""

from __future__ import annotations

import json
import os
import sys
from types import FrameType

LIBRARIES = ("wavebreak_triton", "triton", "torch", "importlib")
RUNNERS = ("_pytest", "runpy", "unittest", "threading")


def package_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]


def user_stack() -> list[dict[str, object]]:
    """Leaves out the libraries' frames, and those of whatever runs the script or the test."""
    frames: list[dict[str, object]] = []
    frame: FrameType | None = sys._getframe()
    while frame and package_of(frame) not in RUNNERS:
        code = frame.f_code
        if package_of(frame) not in LIBRARIES:
            frames.append(
                {"file": os.path.abspath(code.co_filename), "line": frame.f_lineno or 0, "function": code.co_name}
            )
        frame = frame.f_back
    return frames


def as_json() -> bytes:
    """native/python.c calls this."""
    return json.dumps(user_stack()).encode()
