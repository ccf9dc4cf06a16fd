"""The virtual GPU's times say nothing of a real one's, so nothing is repeated to measure them."""

from __future__ import annotations

import functools
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any

import triton.testing
from triton.backends.amd.driver import HIPDriver
from triton.runtime import Autotuner, driver


def run_once(kernel_call: Callable[[], object], *, quantiles: Sequence[float], **options: object) -> list[float]:
    """All configurations take the same time, so that every run chooses the first that fits the device."""
    kernel_call()
    return [1.0] * len(quantiles)


@functools.lru_cache(maxsize=None)
def warn() -> None:
    print("wavebreak: do_bench times one call on the virtual GPU, which says nothing of a real one", file=sys.stderr)


def time_once(
    fn: Callable[[], object],
    warmup: object = None,
    rep: object = None,
    grad_to_none: Sequence[Any] | None = None,
    quantiles: Sequence[float] | None = None,
    return_mode: str = "mean",
) -> Any:
    """The first call compiles, and the second is timed."""
    warn()
    for _ in range(2):
        for tensor in grad_to_none or ():
            tensor.grad = None
        start = time.perf_counter()
        fn()
        driver.active.get_device_interface().synchronize()
        milliseconds = (time.perf_counter() - start) * 1000
    if quantiles is not None:
        return milliseconds if len(quantiles) == 1 else [milliseconds] * len(quantiles)
    return [milliseconds] if return_mode == "all" else milliseconds


def tune_without_cache(tuner: object, key: object, configs: object, benchmark: Callable[[], None]) -> bool:
    """A real GPU that shares Triton's cache would take our choice for the fastest."""
    benchmark()
    return False


def install() -> None:
    HIPDriver.get_benchmarker = lambda self: run_once
    Autotuner.check_disk_cache = tune_without_cache
    triton.testing.do_bench = time_once
    triton.testing.do_bench_cudagraph = lambda fn, *args, **options: time_once(fn, None, *args, **options)
