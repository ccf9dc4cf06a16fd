"""What changes in Triton and in PyTorch once they are imported."""

from __future__ import annotations

import contextlib
import ctypes
import dataclasses
import os
import re
import sys
import zlib
from typing import Any

from .device import refuse

OLDEST, NEWEST = (3, 4), (3, 8)


def use_driver(module: Any, driver: type) -> None:
    """Triton wants exactly one active driver in its table, so ours takes the place of each."""
    backends = module.backends.backends
    inactive = {"is_active": staticmethod(lambda: False)}
    for name, backend in backends.items():
        replacement = driver if name == "amd" else type(backend.driver.__name__, (backend.driver,), inactive)
        backends[name] = dataclasses.replace(backend, driver=replacement)


def has_rocm_torch() -> bool:
    return bool(getattr(sys.modules.get("torch.version"), "hip", None))


def refuse_on_use(module: Any, message: str) -> None:
    """Libraries import Triton in case they need it, which is no reason to stop. With ROCm it needs nothing of ours."""

    def guard(owner: Any, name: str) -> None:
        own = getattr(owner, name)
        setattr(owner, name, lambda *args: own(*args) if has_rocm_torch() else refuse(message))

    runtime = getattr(module, "runtime", None)
    if hasattr(runtime, "JITFunction"):
        guard(module.runtime.KernelInterface, "__getitem__")
    for backend in getattr(getattr(module, "backends", None), "backends", {}).values():
        guard(backend.driver, "is_active")


def key_builds_by_file(jit: Any) -> None:
    """Triton's cache would serve a copy of a file with the original's code, whose lines name the original."""
    owner = next(each for each in jit.__mro__ if "cache_key" in vars(each))
    key = owner.cache_key.fget
    owner.cache_key = property(lambda self: f"{key(self)}-{zlib.crc32(os.fsencode(self.fn.__code__.co_filename))}")


def triton(module: Any) -> None:
    version = getattr(module, "__version__", None)
    if version is None:
        return
    is_known = OLDEST <= tuple(int(part) for part in re.findall(r"\d+", version)[:2]) <= NEWEST
    if is_known and "amd" in module.backends.backends:
        from . import timing
        from .driver import VirtualDriver

        timing.install()
        key_builds_by_file(module.JITFunction)
        if os.environ.get("WAVEBREAK_DEBUGGED") == "1":
            from . import keep_values

            keep_values.install()
        use_driver(module, VirtualDriver)
    else:
        wanted = "{}.{} to {}.{}".format(*OLDEST, *NEWEST)
        refuse_on_use(module, f"cannot serve Triton {version}. Install one from {wanted}, with its AMD back end")


def mark_unwritten_memory(module: Any) -> None:
    """PyTorch then fills each allocation with a NaN, by which src/check/host/junk.ts knows what is never written."""
    with contextlib.suppress(OSError, ValueError):
        ctypes.c_bool.in_dll(ctypes.CDLL(module._C.__file__), "FLAGS_caffe2_cpu_allocator_do_junk_fill").value = True


def torch(module: Any) -> None:
    if hasattr(module, "cuda") and not has_rocm_torch():
        from . import torch_cuda

        torch_cuda.adapt(module)
        if os.environ.get("WAVEBREAK_CHECKED") == "1":
            mark_unwritten_memory(module)
