"""The tie to wavebreak, through the library that it has preloaded. src/runtime/triton has the other end."""

from __future__ import annotations

import ctypes
import functools
import json
import os
import sys
import threading
from ctypes import c_char_p, c_int, c_int64, c_size_t, c_uint64, c_void_p
from typing import Any, NoReturn

REFUSED_EXIT_STATUS = 125
LESS_THAN = 2

# Launches from several threads take turns, as on one stream.
lock = threading.RLock()


class DeviceError(RuntimeError):
    """A kernel has faulted, or cannot be launched."""


def refuse(message: str) -> NoReturn:
    """Ends the process. An exception would only repeat the message, for each test and with a traceback."""
    library().hsa_wavebreak_refuse(message.encode())
    sys.stdout.flush()
    os._exit(REFUSED_EXIT_STATUS)


@functools.lru_cache(maxsize=None)
def library() -> ctypes.CDLL:
    stand_in = ctypes.CDLL(None)
    stand_in.hsa_wavebreak_triton.restype = c_char_p
    stand_in.hsa_wavebreak_copy_changes.argtypes = [c_void_p, c_void_p, c_void_p, c_size_t]
    stand_in.hsa_signal_wait_relaxed.argtypes = [c_void_p, c_int, c_int64, c_uint64, c_int]
    stand_in.hsa_signal_wait_relaxed.restype = c_int64
    return stand_in


@functools.lru_cache(maxsize=None)
def completion_signal() -> int:
    """The first call gives this process its device."""
    signal = c_uint64()
    library().hsa_init()
    library().hsa_signal_create(c_int64(0), 0, None, ctypes.byref(signal))
    return signal.value


def ask(kind: str, **request: object) -> Any:
    with lock:
        completion_signal()
        text = library().hsa_wavebreak_triton(json.dumps({"kind": kind, **request}).encode())
    if text is None:
        raise DeviceError(
            "wavebreak: as on a GPU, a forked process cannot use its parent's device. Use the start method 'spawn'"
        )
    answer = json.loads(text)
    if "error" in answer:
        raise DeviceError(f"wavebreak: {answer['error']}")
    return answer


@functools.lru_cache(maxsize=None)
def properties() -> Any:
    answer = ask("describe")
    if "refusal" in answer:
        refuse(answer["refusal"])
    return answer


def write_output(answer: Any) -> None:
    """As with HIP, what kernels print goes to the process's own descriptors."""
    for descriptor, text in answer["output"]:
        (sys.stderr if descriptor == 2 else sys.stdout).flush()
        with open(descriptor, "wb", closefd=False) as file:
            file.write(text.encode())


def run(launch: dict[str, Any]) -> str | None:
    """Returns when the kernel has ended, with its fault if it had one. An interrupt cancels the kernel."""
    signal = completion_signal()
    try:
        patience = ask("launch", signal=signal, **launch)["pollNanoseconds"]
        while library().hsa_signal_wait_relaxed(signal, LESS_THAN, 1, patience, 0) > 0:
            write_output(ask("poll"))
    finally:
        answer = ask("finish")
        write_output(answer)
    fault: str | None = answer.get("fault")
    return fault
