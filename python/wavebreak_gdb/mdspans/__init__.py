"""std::mdspan and Kokkos::View. src/source/values/mdspans.ts does the same for the device, and explains the rules."""

from . import expressions, methods, printers

__all__ = ["expressions", "methods", "printers"]
