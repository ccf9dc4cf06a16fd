"""Python runs this as it starts under wavebreak. It leaves no trace on sys.path, and runs the module that it hides."""

import importlib.util
import os
import sys

import wavebreak_triton

wavebreak_triton.watch_imports()

_folder = os.path.dirname(__file__)
sys.path[:] = [path for path in sys.path if path != _folder]
_this = sys.modules.pop(__name__)
if importlib.util.find_spec(__name__):
    importlib.import_module(__name__)
sys.modules.setdefault(__name__, _this)
