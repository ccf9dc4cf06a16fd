"""Runs a script in Triton's interpreter, and writes down each statement of program 1 with the values before it.

Usage: interpret.py OUTPUT SCRIPT [ARGUMENT...]
"""

import ast
import base64
import functools
import json
import os
import runpy
import sys

os.environ["TRITON_INTERPRET"] = "1"

import triton
import triton.language as tl
from triton.runtime import interpreter

output, *sys.argv = sys.argv[1:]
launches = []
# Functions that a builtin calls run for single elements, and Triton's own are not stepped into.
LIBRARY = os.path.dirname(triton.__file__)


@functools.cache
def statements_of(path):
    """Gives the first line of the innermost statement for each line."""
    with open(path) as file:
        nodes = [node for node in ast.walk(ast.parse(file.read())) if isinstance(node, ast.stmt)]
    return {line: node.lineno for node in nodes for line in range(node.lineno, node.end_lineno + 1)}


def leaves(name, value):
    if isinstance(value, (tuple, tl.tuple)):
        for index, item in enumerate(value):
            yield from leaves(f"{name}[{index}]", item)
    elif isinstance(value, tl.tensor) and hasattr(value.handle, "offsets"):
        yield from leaves(f"{name}.offsets", tuple(int(each.data.item()) for each in value.handle.offsets))
    elif isinstance(value, tl.tensor) and not value.dtype.is_ptr():
        data = value.handle.data
        yield name, {"dtype": str(value.dtype), "bytes": base64.b64encode(data.tobytes()).decode()}
    elif type(value) is int:
        yield name, {"integer": value}


def stack_of(frame):
    stack = []
    while frame.f_code.co_name != "__call__" or type(frame.f_locals["self"]).__name__ != "GridExecutor":
        if not frame.f_code.co_filename.startswith(LIBRARY):
            stack.append(frame.f_code.co_name)
        elif frame.f_code.co_name != "__call__":
            return None
        frame = frame.f_back
    return stack


def follow(frame, event, argument):
    is_wanted = interpreter.interpreter_builder.grid_idx == (1, 0, 0) and frame.f_code.co_filename != __file__
    stack = is_wanted and not frame.f_code.co_filename.startswith(LIBRARY) and stack_of(frame)
    if not stack:
        return None
    lines = [None]

    def note(frame, event, argument):
        line = statements_of(frame.f_code.co_filename).get(frame.f_lineno)
        if event == "line" and line != lines[-1]:
            lines.append(line)
            values = dict(leaf for name, value in frame.f_locals.items() for leaf in leaves(name, value))
            launches[-1].append({"line": line, "stack": stack, "values": values})
        return note

    return note


def launch(self, *args, run=interpreter.GridExecutor.__call__, **options):
    launches.append([])
    kernel = self.fn
    sys.settrace(lambda frame, *rest: follow(frame, *rest) if is_inside(frame, kernel) else None)
    try:
        run(self, *args, **options)
    finally:
        sys.settrace(None)


def is_inside(frame, kernel):
    return frame is not None and (frame.f_code is kernel.__code__ or is_inside(frame.f_back, kernel))


def patch_tensor(tensor, *args, patch=interpreter._patch_lang_tensor):
    """The interpreter's own conversion fails with a recent NumPy."""
    patch(tensor, *args)
    tensor.__index__ = lambda self: int(self.handle.data.item())


interpreter._patch_lang_tensor = patch_tensor
interpreter.GridExecutor.__call__ = launch
sys.path.insert(0, os.path.dirname(sys.argv[0]))
runpy.run_path(sys.argv[0], run_name="__main__")
with open(output, "w") as file:
    json.dump([steps for steps in launches if steps], file)
