"""Triton's driver for the virtual GPU. It needs neither HIP nor a C compiler."""

from __future__ import annotations

import ctypes
import time
from typing import Any

from triton.backends.amd.driver import HIPDriver

from . import device, torch_cuda


class Utilities:
    def get_device_properties(self, index: int | None) -> dict[str, Any]:
        return dict(device.properties())

    def load_binary(self, name: str, code: bytes, shared: int, index: int) -> tuple[int, int, int, int, int]:
        kernel = device.ask(
            "load", name=name, address=ctypes.cast(ctypes.c_char_p(code), ctypes.c_void_p).value, size=len(code)
        )
        return kernel["function"], kernel["function"], kernel["registers"], kernel["spills"], kernel["mostThreads"]

    def unload_module(self, module: int) -> None:
        """The code stays, since a report or a recording may still refer to it."""


class Event:
    """Launches are synchronous, so the host's clock times them."""

    def __init__(self, enable_timing: bool = False) -> None:
        self.seconds = 0.0

    def record(self, stream: object = None) -> None:
        self.seconds = time.perf_counter()

    def synchronize(self) -> None:
        pass

    def elapsed_time(self, end: Event) -> float:
        return (end.seconds - self.seconds) * 1000


class DeviceInterface:
    Event = Event

    def synchronize(self, index: object = None) -> None:
        pass

    def current_device(self) -> int:
        return 0


class VirtualDriver(HIPDriver):
    def __new__(cls) -> Any:
        """A ROCm build of PyTorch brings HIP, which then runs on the virtual GPU as in any other program."""
        return HIPDriver() if HIPDriver.is_active() else super().__new__(cls)

    def __init__(self) -> None:
        try:
            from .launcher import Launcher
        except ModuleNotFoundError as error:
            device.refuse(f"Triton's kernels need PyTorch for their tensors: {error}. A build for the CPU will do")
        self.utils = Utilities()
        self.launcher_cls = Launcher

    @staticmethod
    def is_active() -> bool:
        return True

    def get_current_device(self) -> int:
        return 0

    def set_current_device(self, index: int) -> None:
        pass

    def get_current_stream(self, index: int | None = None) -> int:
        return 0

    def get_device_capability(self, index: int | None = None) -> tuple[int, int]:
        return torch_cuda.capability()

    def get_device_interface(self) -> DeviceInterface:
        return DeviceInterface()

    def get_active_torch_device(self) -> Any:
        import torch

        return torch.device("cpu")

    def get_empty_cache_for_benchmark(self) -> Any:
        import torch

        return torch.empty(0)
