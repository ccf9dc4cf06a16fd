"""Lets gdb.parameter read the settings that wavebreak keeps, and that gdb lacks or has otherwise."""

import gdb

own = {}
_gdb_parameter = gdb.parameter


def parameter(name):
    return own[name] if name in own else _gdb_parameter(name)


gdb.parameter = parameter
