"""Gives each storage of a launch a block on the device, and copies what has changed there and back.

A block lasts as long as its storage, so that a recording can follow a value from one kernel to the next.
"""

from __future__ import annotations

import contextlib
import ctypes
import gc
import os
import threading
import weakref
from collections.abc import Iterator, Sequence
from typing import Any

import torch

from . import device

# Triton compiles a kernel for the alignment of its pointers, which they therefore keep on the device.
ALIGNMENT = 16
# Linux puts mappings here, and the heap of most programs. Data is unlikely to look like that.
HIGH = range(2**46, 2**47)
# Debian's Python has its heap here, where only the very address of a tensor is taken for one.
LOW = range(2**22, 2**32, ALIGNMENT)
LONGEST_TABLE = 2**16
# All of the device's addresses agree above this bit.
ARENA_BITS = 41

# The keys are ranges of the host's addresses, and the values are the blocks' addresses.
blocks: dict[range, int] = {}
unused: list[range] = []
# A forked child lacks the device's memory.
os.register_at_fork(after_in_child=blocks.clear)


def range_of(storage: Any) -> range:
    return range(storage.data_ptr(), storage.data_ptr() + storage.nbytes())


def storages_at(addresses: Sequence[int]) -> list[Any]:
    """Returns the storages that numbers from `data_ptr()` point into. If one points into none, all are data."""
    if not addresses or any(device.library().msync(ctypes.c_void_p(each & -4096), 1, 1) for each in addresses):
        return []
    tensors = (each for each in gc.get_objects() if type(each) in (torch.Tensor, torch.nn.Parameter))
    live = [each for each in tensors if each.is_cpu and torch._C._has_storage(each)]
    if not {each.data_ptr() for each in live}.issuperset(address for address in addresses if address not in HIGH):
        return []
    spans = {range_of(storage): storage for storage in (each.untyped_storage() for each in live)}
    found = [next((spans[span] for span in spans if address in span), None) for address in set(addresses)]
    return [] if any(storage is None for storage in found) else found


def may_be_table(tensor: Any) -> bool:
    return bool(tensor.element_size() == 8 and not tensor.is_floating_point() and tensor.untyped_storage().nbytes())


def pointers_in(words: Any) -> dict[int, int]:
    """Returns the elements that look like the host's addresses, by their own addresses."""
    is_low = (words >= LOW.start) & (words < LOW.stop) & (words % LOW.step == 0)
    is_address = (words >= HIGH.start) & (words < HIGH.stop)
    if torch.equal(is_address | is_low, words != 0):
        is_address |= is_low
    indices = is_address.nonzero().flatten().tolist()
    return {words.data_ptr() + 8 * index: int(words[index]) for index in indices}


def merged(storages: Sequence[Any]) -> dict[range, Any]:
    """Storages that overlap, as those from one numpy array may, share a block."""
    spans: dict[range, Any] = {}
    for storage in sorted(storages, key=lambda each: int(each.data_ptr())):
        span, last = range_of(storage), next(reversed(spans), range(0))
        if span.start < last.stop:
            span, storage = range(last.start, max(last.stop, span.stop)), spans.pop(last)
        if span:
            spans[span] = storage
    return spans


def place(spans: dict[range, Any]) -> None:
    freed = [blocks.pop(span) for span in (unused.pop() for _ in range(len(unused))) if span in blocks]
    new = [span for span in spans if span not in blocks]
    if not new and not freed:
        return
    sizes = [span.start % ALIGNMENT + len(span) for span in new]
    try:
        addresses = device.ask("place", freed=freed, sizes=sizes)["addresses"]
    except device.DeviceError:
        idle = [blocks.pop(span) for span in list(blocks) if span not in spans]
        addresses = device.ask("place", freed=idle, sizes=sizes)["addresses"]
    for span, address in zip(new, addresses):
        blocks[span] = address
        weakref.finalize(spans[span], unused.append, span)


class Mirror:
    """The device's copies of the storages of one launch."""

    def __init__(self, tensors: Sequence[Any], numbers: Sequence[int]) -> None:
        """A kernel may make a pointer of any of `numbers`. Those that are addresses stay in the attribute."""
        storages = [tensor.untyped_storage() for tensor in tensors]
        pointed = {number: storages_at([number]) for number in numbers if number in HIGH or number in LOW}
        self.numbers = {number for number, targets in pointed.items() if targets}
        storages += [storage for targets in pointed.values() for storage in targets]
        # Tables of pointers are rewritten on the device, as for a grouped product.
        self.pointers: dict[int, int] = {}
        tables = [tensor.untyped_storage() for tensor in tensors if may_be_table(tensor)]
        self.tables = [torch.empty(0, dtype=torch.int64, device="cpu").set_(table) for table in tables]
        for pointers in (pointers_in(table) for table in self.tables if len(table) <= LONGEST_TABLE):
            if targets := storages_at(list(pointers.values())):
                storages += targets
                self.pointers.update(pointers)
        self.spans = merged(storages)
        place(self.spans)

    def on_device(self, address: int) -> int:
        """A number that points into no storage stays as it is. An empty view may point at the end of one."""
        ends = (span for span in reversed(self.spans) if span.start <= address <= span.stop)
        span = next(ends, None)
        return address if span is None else blocks[span] + span.start % ALIGNMENT + address - span.start

    def on_host(self, address: int) -> int | None:
        addresses = {span: span.start + address - self.on_device(span.start) for span in self.spans}
        return next((each for span, each in addresses.items() if span.start <= each <= span.stop), None)

    def translate_stored_pointers(self, words: Any) -> None:
        """A later launch would take such a pointer for data, and use a block that is not kept up to date."""
        indices = (words >> ARENA_BITS == self.block_addresses()[0] >> ARENA_BITS).nonzero().flatten()
        addresses = [self.on_host(word) for word in words[indices].tolist()]
        if addresses and None not in addresses:
            words[indices] = torch.tensor(addresses, device="cpu")

    def block_addresses(self) -> list[int]:
        return [blocks[span] for span in self.spans]

    @contextlib.contextmanager
    def copied(self) -> Iterator[None]:
        copy_changes = device.library().hsa_wavebreak_copy_changes
        starts = {span: self.on_device(span.start) for span in self.spans}
        # What others write to a storage while the kernel runs must not be undone.
        before = {}
        for span, start in starts.items():
            copy_changes(start, span.start, start, len(span))
            if threading.active_count() > 1 or self.spans[span].is_shared():
                before[span] = ctypes.create_string_buffer(len(span))
                ctypes.memmove(before[span], start, len(span))
        words = [(ctypes.c_uint64.from_address(self.on_device(at)), value) for at, value in self.pointers.items()]
        for word, value in words:
            word.value = self.on_device(value)
        yield
        for word, value in words:
            if word.value == self.on_device(value):
                word.value = value
        for span, start in starts.items():
            copy_changes(span.start, start, before.get(span, span.start), len(span))
        for table in self.tables:
            self.translate_stored_pointers(table)
