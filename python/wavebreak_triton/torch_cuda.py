"""Fits `torch.cuda` to a GPU that takes CPU tensors. `is_available()` stays false, so that scripts choose those."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from . import device

NO_CUDA = (
    'this PyTorch has no "cuda" device, and under wavebreak Triton\'s kernels take CPU tensors. Write device="cpu", '
    "or device=triton.runtime.driver.active.get_active_torch_device(), which is right on a GPU too"
)


def chip() -> str:
    return str(device.properties()["arch"]).partition(":")[0]


def capability() -> tuple[int, int]:
    return int(chip()[3:-2]), int(chip()[-2], 16)


def properties() -> SimpleNamespace:
    known = device.properties()
    return SimpleNamespace(
        name=chip(),
        gcnArchName=known["arch"],
        major=capability()[0],
        minor=capability()[1],
        total_memory=known["memory"],
        multi_processor_count=known["multiprocessor_count"],
        max_threads_per_multi_processor=known["max_threads_per_sm"],
        regs_per_multiprocessor=known["max_num_regs"],
        shared_memory_per_block=known["max_shared_mem"],
        shared_memory_per_multiprocessor=known["max_shared_mem"],
        warp_size=known["warpSize"],
    )


# Libraries of kernels size their grids by these, and make the tensor's device the current one.
ANSWERS: dict[str, Callable[..., object]] = {
    "current_device": lambda: 0,
    "get_device_capability": lambda device=None: capability(),
    "get_device_name": lambda device=None: chip(),
    "get_device_properties": lambda device=None: properties(),
    "set_device": lambda device: None,
    # A launch returns only once its results are there.
    "synchronize": lambda device=None: None,
}


def adapt(torch: Any) -> None:
    cuda = torch.cuda
    initialise = cuda._lazy_init

    def initialise_or_explain() -> None:
        try:
            initialise()
        except (AssertionError, RuntimeError) as error:
            # Libraries catch PyTorch's own type of error as they look for a GPU.
            raise type(error)(f"wavebreak: {NO_CUDA}") from None

    def answering(own: Any, answer: Callable[..., object]) -> Callable[..., object]:
        @functools.wraps(own)
        def call(*args: object, **options: object) -> object:
            is_ours = "triton" in sys.modules and not cuda.is_available()
            return (answer if is_ours else own)(*args, **options)

        return call

    cuda._lazy_init = initialise_or_explain
    for name, answer in ANSWERS.items():
        setattr(cuda, name, answering(getattr(cuda, name), answer))
    # The index -1 makes this context manager do nothing.
    cuda.device.__init__ = answering(cuda.device.__init__, lambda self, device: setattr(self, "idx", -1))
    # Portable scripts ask the module of their tensors' device for these, and PyTorch's for the CPU lacks them.
    vars(torch.cpu).setdefault("set_stream", lambda stream: None)
    vars(torch.cpu).setdefault("get_device_properties", ANSWERS["get_device_properties"])
