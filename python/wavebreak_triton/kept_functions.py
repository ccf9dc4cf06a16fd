"""Follows Triton's code generator through a kernel, adds markers and stores, and notes what the debugger has to know.

Each call of a user's function gets a copy of its own, so that a marker tells the whole stack. A variable has one place
in spare memory for each type that it takes. Every assignment stores there, so nothing is left to do where paths merge.
"""

from __future__ import annotations

import ast
import dataclasses
import json
from collections.abc import Callable, Iterable
from typing import Any

import triton.language as tl

from . import spare_memory
from .kept_operations import BlockPointer

Json = Any
LOOPS = (ast.For, ast.While)
COMPOUND = (*LOOPS, ast.If, ast.With)

# These would move a loop's statements into other iterations.
LOOP_SCHEDULING = ("num_stages", "flatten", "warp_specialize", "loop_unroll_factor")


def unavailable(reason: str) -> Json:
    return {"kind": "unavailable", "reason": reason}


def constant(value: Any) -> Json:
    if isinstance(value, tl.dtype):
        return {"kind": "constant", "text": f"tl.{value.codegen_name()}" if type(value) is tl.dtype else str(value)}
    if value is None or type(value) in (bool, int, float, str):
        return {"kind": "constant", "text": repr(value), "type": type(value).__name__, "value": str(value)}
    return {"kind": "constant", "text": getattr(value, "__name__", None) or repr(value)}


def members_of(value: Any) -> dict[str, Any] | None:
    """Returns the fields of a block pointer, a descriptor or an aggregate."""
    if isinstance(value, BlockPointer):
        return value.members()
    # A tuple of Triton raises ValueError for a field that it lacks.
    if not isinstance(value, tl.tuple) and hasattr(value, "strides") and hasattr(value, "block_shape"):
        return {"shape": value.shape, "strides": value.strides, "block_shape": value.block_shape, "dtype": value.dtype}
    if getattr(type(value), "__triton_aggregate__", False):
        return dict(vars(value))
    return None


def describe(value: Any, path: str, tensor: Callable[[Any, str], Json]) -> Json:
    """Takes a value apart. `tensor` describes each tensor in it."""
    while isinstance(value, tl.constexpr):
        value = value.value
    if isinstance(value, tl.tensor) and not isinstance(value, BlockPointer):
        if value.dtype.is_ptr() and value.dtype.element_ty.is_block():
            return unavailable("optimized out")
        return tensor(value, path)
    members = members_of(value)
    if members is not None:
        items = [describe(item, f"{path}.{name}", tensor) for name, item in members.items()]
        return {"kind": "tuple", "items": items, "type": type(value).__name__, "fields": list(members)}
    if isinstance(value, (tl.tuple, tuple, list)):
        fields = getattr(getattr(value, "type", None), "fields", None) or getattr(value, "_fields", None)
        items = [describe(item, f"{path}[{index}]", tensor) for index, item in enumerate(value)]
        return {"kind": "tuple", "items": items, **({"fields": list(fields)} if fields else {})}
    return unavailable(str(value.type)) if hasattr(value, "handle") else constant(value)


def tensors_in(values: dict[str, Any]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, value in values.items():
        describe(value, name, lambda tensor, path: found.setdefault(path, tensor))
    return found


def assigned_in(nodes: Iterable[ast.AST]) -> list[str]:
    names = [each for node in nodes for each in ast.walk(node) if isinstance(each, ast.Name)]
    stored = sorted((each for each in names if isinstance(each.ctx, ast.Store)), key=lambda each: each.lineno)
    return list(dict.fromkeys(each.id for each in stored))


def is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def last_line(node: ast.stmt) -> int:
    """The lines of a compound statement are those of its header."""
    parts = [part for part in ast.iter_child_nodes(node) if not isinstance(part, ast.stmt)]
    header = [each for part in parts for each in ast.walk(part)] if isinstance(node, COMPOUND) else [node]
    return max(getattr(each, "end_lineno", 0) or 0 for each in header) or node.lineno


@dataclasses.dataclass
class Table:
    """src/source/triton/table.ts says what the fields mean."""

    keeps_values: bool
    calls: list[Json] = dataclasses.field(default_factory=list)
    markers: list[Json] = dataclasses.field(default_factory=list)
    values: dict[str, int] = dataclasses.field(default_factory=dict)
    spare_bytes: int = spare_memory.FIRST_OFFSET

    def intern(self, value: Json) -> int:
        return self.values.setdefault(json.dumps(value), len(self.values))

    def text(self) -> str:
        values = [json.loads(value) for value in self.values]
        return json.dumps({"calls": self.calls, "markers": self.markers, "values": values})


class Function:
    """One call of a user's function, while its code is generated."""

    def __init__(self, table: Table, generator: Any, node: ast.FunctionDef, caller: Function | None) -> None:
        self.table, self.generator, self.node, self.caller = table, generator, node, caller
        self.top: int = caller.top if caller else spare_memory.FIRST_OFFSET
        self.offsets: dict[str, int] = {}
        self.line = node.lineno
        # Triton leaves a loop's variable undefined after the loop.
        self.ended: set[str] = set()
        # This has the tensors as they were before each compound statement that is open.
        self.before: dict[ast.AST, dict[str, Any]] = {}
        self.parents = {
            child: parent
            for parent in ast.walk(node)
            for child in ast.iter_child_nodes(parent)
            if isinstance(child, ast.stmt)
        }
        self.number = len(table.calls)
        self.entry = self.outline()
        table.calls.append(self.entry)

    def outline(self) -> Json:
        generator, node = self.generator, self.node
        first = generator.begin_line
        spans = [[first + each.lineno, first + last_line(each)] for each in self.parents if not is_docstring(each)]
        constants = {name: value for name, value in generator.gscope.items() if isinstance(value, tl.constexpr)}
        return {
            "name": node.name,
            "file": generator.file_name,
            "line": first + node.lineno,
            "statements": sorted(spans),
            "parameters": [argument.arg for argument in [*node.args.args, *filter(None, [node.args.vararg])]],
            "assigned": assigned_in(node.body),
            "globals": self.describe_all(constants),
            "arguments": {},
            **({"caller": self.caller.note("statement")} if self.caller else {}),
        }

    def visit(self, node: ast.stmt, generate: Callable[[], object]) -> object:
        """Generates one of the function's own statements."""
        parent: Any = self.parents[node]
        if node is self.node.body[0]:
            self.entry["arguments"] = self.describe_all({name: self.scope[name] for name in self.entry["parameters"]})
        if not self.table.keeps_values:
            return generate()
        if node is parent.body[0]:
            self.begin_body(parent)
        result = generate() if is_docstring(node) else self.visit_statement(node, generate)
        if node is parent.body[-1] and not isinstance(node, ast.Return):
            if isinstance(parent, LOOPS):
                self.mark("statement", parent.lineno)
            elif parent is self.node and not self.caller:
                self.mark("exit", node.lineno)
        return result

    def returned(self, value: Any, callee: Function) -> None:
        top, self.top = self.top, callee.top
        path = f"<result {callee.number}>"
        self.store(tensors_in({path: value}))
        result = self.table.intern(describe(value, path, self.describe_tensor))
        self.mark("returned", self.line, callee=callee.number, result=result)
        self.top = top

    @property
    def scope(self) -> dict[str, Any]:
        return {name: value for name, value in self.generator.lscope.items() if name not in self.ended}

    def visit_statement(self, node: ast.stmt, generate: Callable[[], object]) -> object:
        if isinstance(node, ast.For) and isinstance(node.iter, ast.Call):
            node.iter.keywords = [keyword for keyword in node.iter.keywords if keyword.arg not in LOOP_SCHEDULING]
        is_first = node is next(each for each in self.node.body if not is_docstring(each))
        self.mark("first" if is_first else "statement", node.lineno)
        if isinstance(node, ast.Return) and not self.caller:
            self.mark("exit", node.lineno)
        before = self.before[node] = tensors_in(self.scope)
        result = generate()
        if not isinstance(node, COMPOUND):
            self.ended -= set(assigned_in([node]))
            now = tensors_in(self.scope).items()
            self.assign({path: value for path, value in now if not is_same(value, before.get(path))})
        elif isinstance(node, LOOPS):
            target = assigned_in([node.target]) if isinstance(node, ast.For) else []
            self.ended |= {name for name in target if isinstance(self.scope.get(name), tl.tensor)}
            self.assign(self.not_carried(node))
        return result

    def begin_body(self, parent: ast.stmt) -> None:
        if parent is self.node:
            if not self.caller:
                self.mark("entry", parent.lineno)
            self.store(tensors_in(self.scope))
        elif isinstance(parent, LOOPS):
            target = assigned_in([parent.target]) if isinstance(parent, ast.For) else []
            self.ended -= set(target)
            self.line = parent.lineno
            self.assign({**self.not_carried(parent), **tensors_in({name: self.scope[name] for name in target})})

    def not_carried(self, loop: ast.stmt) -> dict[str, Any]:
        """Triton may take a variable for unchanged although the loop assigns it. It then has its old value again."""
        if isinstance(loop, ast.For) and "static_range" in ast.dump(loop.iter):
            return {}
        scope, before = self.scope, self.before[loop]
        assigned = tensors_in({name: scope[name] for name in assigned_in([loop]) if name in scope})
        return {path: value for path, value in assigned.items() if path not in before or is_same(value, before[path])}

    def assign(self, tensors: dict[str, Any]) -> None:
        """A wave that faults must still find the old values, so none is overwritten until all waves are this far."""
        overwritten = {self.key(value, path) for path, value in tensors.items()} & self.offsets.keys()
        if overwritten:
            offsets = {key: self.offsets.pop(key) for key in overwritten}
            self.mark("storing", self.line)
            self.offsets.update(offsets)
        self.store(tensors)

    def store(self, tensors: dict[str, Any]) -> None:
        self.locate(self.line)
        for path, value in tensors.items():
            key = self.key(value, path)
            if key not in self.offsets:
                self.offsets[key] = self.top
                self.top += -(-spare_memory.bytes_of(value) // 8) * 8
            self.table.spare_bytes = max(self.table.spare_bytes, self.top)
            twin = vars(value).get("kept_twin")
            spare_memory.emit_store(self.generator.semantic, twin() if twin else value, self.offsets[key])

    def mark(self, kind: str, line: int, **fields: Json) -> None:
        self.line = line
        self.locate(line)
        spare_memory.emit_marker(self.generator.builder, self.note(kind, **fields))

    def note(self, kind: str, **fields: Json) -> int:
        """Adds a marker to the table alone, and returns its number."""
        where = {"call": self.number, "line": self.generator.begin_line + self.line}
        self.table.markers.append({"kind": kind, **where, "variables": self.describe_all(self.scope), **fields})
        return len(self.table.markers) - 1

    def locate(self, line: int) -> None:
        self.generator.builder.set_loc(self.generator.file_name, self.generator.begin_line + line, 0)

    def key(self, value: Any, path: str) -> str:
        return f"{path} {value.dtype} {spare_memory.shape_of(value)}"

    def describe_all(self, values: dict[str, Any]) -> dict[str, int]:
        return {name: self.table.intern(describe(value, name, self.describe_tensor)) for name, value in values.items()}

    def describe_tensor(self, value: Any, path: str) -> Json:
        offset = self.offsets.get(self.key(value, path))
        described = {"dtype": spare_memory.dtype_name(value.dtype), "shape": spare_memory.shape_of(value)}
        return {"kind": "tensor", **described, **({} if offset is None else {"offset": offset})}


def is_same(value: Any, other: Any) -> bool:
    return other is not None and value.handle.id() == other.handle.id() and value.dtype == other.dtype
