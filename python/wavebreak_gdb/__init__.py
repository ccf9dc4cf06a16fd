"""What wavebreak adds to the gdb that debugs the host, so that C++ values look the same on both sides."""

from __future__ import annotations

import gdb
import gdb.xmethod

from . import device_values, mdspans, parameters, python_libraries, small_floats

# src/session/host/python.ts reaches into these.
__all__ = ["device_values", "mdspans", "parameters"]


class Printers:
    """Ours give way to any other printer, even to one that is added later."""

    name = "wavebreak"
    enabled = True

    def __call__(self, value: gdb.Value) -> mdspans.printers.Printer | small_floats.Printer | None:
        if device_values.is_answering:
            return None
        own = mdspans.printers.printer_for(value) or small_floats.printer_for(value)
        if own is None:
            return None
        later = gdb.pretty_printers[gdb.pretty_printers.index(self) + 1 :]
        return None if any(getattr(each, "enabled", True) and each(value) for each in later) else own


gdb.pretty_printers.append(Printers())
gdb.xmethod.register_xmethod_matcher(None, mdspans.methods.Matcher())
small_floats.ScaledFloats()
python_libraries.install()
