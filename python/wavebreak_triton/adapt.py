"""What changes in Triton and in PyTorch once they are imported."""

from __future__ import annotations

import dataclasses
import importlib.util
import os
import re
import runpy
import sys
from typing import Any, NoReturn

from .device import refuse

OLDEST, NEWEST = (3, 4), (3, 8)


def has_rocm_torch() -> bool:
    """Such a PyTorch brings HIP, which runs on the virtual GPU as in any program. Importing it would take seconds."""
    if "torch.version" in sys.modules:
        return bool(getattr(sys.modules["torch.version"], "hip", None))
    spec = importlib.util.find_spec("torch")
    version = os.path.join(os.path.dirname(spec.origin), "version.py") if spec and spec.origin else ""
    return os.path.isfile(version) and bool(runpy.run_path(version).get("hip"))


def use_driver(module: Any, driver: type) -> None:
    """Triton wants exactly one active driver in its table, so ours takes the place of each."""
    backends = module.backends.backends
    inactive = {"is_active": staticmethod(lambda: False)}
    for name, backend in backends.items():
        replacement = driver if name == "amd" else type(backend.driver.__name__, (backend.driver,), inactive)
        backends[name] = dataclasses.replace(backend, driver=replacement)


def refuse_on_use(module: Any, message: str) -> None:
    """Libraries import Triton in case they need it, which is no reason to stop."""

    class Refusal:
        def __getattr__(self, name: str) -> NoReturn:
            refuse(message)

    def run(*args: object, **kwargs: object) -> NoReturn:
        refuse(message)

    runtime = getattr(module, "runtime", None)
    if hasattr(runtime, "JITFunction"):
        module.runtime.JITFunction.__getitem__ = run
    if hasattr(getattr(runtime, "driver", None), "set_active"):
        module.runtime.driver.set_active(Refusal())


def triton(module: Any) -> None:
    version = getattr(module, "__version__", None)
    if version is None:
        return
    is_known = OLDEST <= tuple(int(part) for part in re.findall(r"\d+", version)[:2]) <= NEWEST
    if is_known and "amd" in module.backends.backends:
        from . import timing

        timing.install()
        if os.environ.get("WAVEBREAK_DEBUGGED") == "1":
            from . import keep_values

            keep_values.install()
        if not has_rocm_torch():
            from .driver import VirtualDriver

            use_driver(module, VirtualDriver)
    elif not has_rocm_torch():
        wanted = "{}.{} to {}.{}".format(*OLDEST, *NEWEST)
        refuse_on_use(module, f"cannot serve Triton {version}. Install one from {wanted}, with its AMD back end")


def torch(module: Any) -> None:
    if hasattr(module, "cuda") and not has_rocm_torch():
        from . import torch_cuda

        torch_cuda.adapt(module)
