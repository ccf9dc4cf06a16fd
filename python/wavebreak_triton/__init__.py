"""Gives Triton a driver for the virtual GPU. Every Python under wavebreak loads this file, so it imports little."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType


class ImportWatcher:
    """Lets the other finders find Triton and PyTorch, and adapts each as soon as it has loaded."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in ("triton", "torch"):
            return None
        others = (finder for finder in sys.meta_path if not isinstance(finder, ImportWatcher))
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        # A folder of that name with no __init__.py has no origin, and is not the package.
        if spec is None or spec.loader is None or spec.origin is None:
            return spec
        execute = spec.loader.exec_module

        def execute_and_adapt(module: ModuleType) -> None:
            execute(module)
            from . import adapt

            if module.__name__ == name:
                (adapt.triton if name == "triton" else adapt.torch)(module)

        spec.loader.exec_module = execute_and_adapt  # type: ignore[method-assign]
        return spec


def watch_imports() -> None:
    if not any(isinstance(finder, ImportWatcher) for finder in sys.meta_path):
        sys.meta_path.insert(0, ImportWatcher())
