"""Lets gdb.parameter read the settings that wavebreak keeps, and that gdb lacks or has otherwise."""

from __future__ import annotations

import gdb

own: dict[str, object] = {}
_gdb_parameter = gdb.parameter


def parameter(name: str) -> object:
    return own[name] if name in own else _gdb_parameter(name)


gdb.parameter = parameter
