"""Under the debugger, a kernel is built a second time as it is loaded, in a way that keeps its values.

Triton's own build and its cache are left as they are, so errors, metadata and limits are those of a plain run.
"""

from __future__ import annotations

import contextlib
import dataclasses
import hashlib
import inspect
import os
import struct
import sys
import tempfile
import threading
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import triton
from triton._C.libtriton import amd, ir
from triton.compiler import code_generator, compiler
from triton.language.semantic import TritonSemantic

from . import kept_operations, spare_memory
from .kept_functions import Function, Table

TRITON_FOLDER = os.path.dirname(triton.__file__) + os.sep
CACHED_BUILDS = 256
MAX_SPARE_BYTES = 256 << 20

# These passes move loads ahead of the statements before them.
REORDERING_PASSES = ("add_reorder_instructions", "add_move_up_prologue_loads")

# These let the waves of a program instance be at different statements.
WAVE_SPECIALIZATION = ("warp_specialize", "warp_pipeline", "cond_barrier")

# This follows the kernel's descriptor, whose reserved words tell the device how much LDS to give.
DESCRIPTOR_END = b"wavebreak.descriptor.end"
RESERVED_WORDS_BACK = 40


@dataclasses.dataclass
class Build:
    table: Table
    functions: dict[object, Function] = dataclasses.field(default_factory=dict)
    # This says whether the next function is followed, and which function calls it.
    follows_next: bool = True
    caller: Function | None = None


class Current(threading.local):
    build: Build | None = None


current = Current()
one_build = threading.Lock()


def is_keeping() -> bool:
    return current.build is not None and current.build.table.keeps_values


def code_generator_hooks() -> list[tuple[Any, str, Any]]:
    generator = code_generator.CodeGenerator
    visit, call, mangle = generator.visit, generator.call_JitFunction, code_generator.mangle_fn

    def followed_visit(self: Any, node: Any) -> Any:
        build = current.build
        if build and build.follows_next and type(node).__name__ == "FunctionDef":
            build.functions[self] = Function(build.table, self, node, build.caller)
            build.follows_next = False
        function = build.functions.get(self) if build else None
        if function and node in function.parents:
            return function.visit(node, lambda: visit(self, node))
        return visit(self, node)

    def followed_call(self: Any, fn: Any, *args: Any, **options: Any) -> Any:
        build = current.build
        caller = build.functions.get(self) if build else None
        # Where a builtin makes the call, as tl.reduce does, the function is run for single elements.
        is_direct = sys._getframe(1).f_globals is vars(code_generator)
        if not build or not caller or not is_direct or fn.fn.__code__.co_filename.startswith(TRITON_FOLDER):
            return call(self, fn, *args, **options)
        known = len(build.functions)
        build.follows_next, build.caller = True, caller
        result = call(self, fn, *args, **options)
        build.follows_next = False
        if build.table.keeps_values:
            caller.returned(result, list(build.functions.values())[known])
        return result

    def mangle_for_one_call(*args: Any, **options: Any) -> str:
        build = current.build
        name: str = mangle(*args, **options)
        return f"{name}_{len(build.functions)}" if build and build.follows_next and is_keeping() else name

    return [
        (generator, "visit", followed_visit),
        (generator, "call_JitFunction", followed_call),
        (code_generator, "mangle_fn", mangle_for_one_call),
    ]


def unless_keeping(add_pass: Any) -> Any:
    return lambda *args: None if is_keeping() else add_pass(*args)


@contextlib.contextmanager
def building(table: Table) -> Iterator[None]:
    """Other threads may compile meanwhile, so each replacement asks whose turn it is."""
    knobs, passes = triton.knobs.compilation, amd.passes.ttgpuir
    with one_build, contextlib.ExitStack() as undo, knobs.scope(), warnings.catch_warnings():
        # Triton's own build has printed the kernel's warnings already.
        warnings.simplefilter("ignore")
        knobs.disable_line_info = False
        present = [name for name in REORDERING_PASSES if hasattr(passes, name)]
        for owner, name, replacement in [
            *code_generator_hooks(),
            *kept_operations.extensions(TritonSemantic, is_keeping),
            *((passes, name, unless_keeping(getattr(passes, name))) for name in present),
        ]:
            undo.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, replacement)
        undo.callback(setattr, current, "build", None)
        current.build = Build(table)
        yield


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "wavebreak", "triton")


def remember(path: Path, binary: bytes) -> None:
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
            file.write(binary)
        os.replace(file.name, path)
        for old in sorted(path.parent.iterdir(), key=os.path.getmtime)[:-CACHED_BUILDS]:
            old.unlink()


def table_section(table: Table) -> str:
    text = table.text().replace("\\", "\\\\").replace('"', '\\"')
    return f'\n.section .wavebreak.triton\n.ascii "{text}"\n'


def lower(kernel: Any, backend: Any, options: Any, module: Any, table: Table) -> bytes:
    """Runs Triton's stages. `base` is where the kernel's own LDS ends, and spare memory begins."""
    stages: dict[str, Any] = {}
    backend.add_stages(stages, options, kernel.src.language)
    metadata = kernel.metadata._asdict()
    base = 0
    for name, stage in stages.items():
        module = stage(module, metadata)
        if name == "llir":
            base = -(-max(metadata["shared"], kernel.metadata.shared) // 16) * 16
            module = module.replace(spare_memory.BASE, str(base))
        elif name == "amdgcn":
            tag = f'\n.ascii "{DESCRIPTOR_END.decode()}"' if table.keeps_values else ""
            module = module.replace(".end_amdhsa_kernel", f".end_amdhsa_kernel{tag}") + table_section(table)
    binary = bytearray(module)
    if table.keeps_values:
        struct.pack_into("<II", binary, binary.index(DESCRIPTOR_END) - RESERVED_WORDS_BACK, base, table.spare_bytes)
    return bytes(binary)


def build(kernel: Any, keeps_values: bool) -> bytes:
    """The front end always runs. What it makes has every file and line, so a cached build is never stale."""
    source, target = kernel.src, kernel.metadata.target
    backend = compiler.make_backend(target)
    table = Table(keeps_values)
    settings = kernel.metadata._asdict()
    with building(table), tempfile.NamedTemporaryFile("w", suffix=".ll") as library:
        if keeps_values:
            libraries = {**dict(settings["extern_libs"]), spare_memory.LIBRARY: library.name}
            settings.update(num_stages=1, extern_libs=libraries)
        options = backend.parse_options(settings)
        context = ir.context()
        ir.load_dialects(context)
        backend.load_dialects(context)
        wants_target = "target" in inspect.signature(source.make_ir).parameters
        helpers = (options, backend.get_codegen_implementation(options), backend.get_module_map(), context)
        # tl.static_print has printed already.
        with contextlib.redirect_stdout(None):
            module = source.make_ir(*[target] * wants_target, *helpers)
        text = str(module)
        if keeps_values and any(f".{name}" in text for name in WAVE_SPECIALIZATION):
            raise ValueError("its waves do not run the same statements together")
        if table.spare_bytes > MAX_SPARE_BYTES:
            raise ValueError(f"they take {table.spare_bytes >> 20} MB in each program instance")
        for number, marker in enumerate(table.markers):
            library.write(spare_memory.marker_function(number, options.arch, marker["kind"] != "storing"))
        library.write(spare_memory.agreement_function(options.arch))
        library.flush()
        inputs = [kernel.hash, text, table.text(), Path(library.name).read_text(), Path(__file__).read_text()]
        path = cache_folder() / f"{hashlib.sha256(repr(inputs).encode()).hexdigest()}.hsaco"
        with contextlib.suppress(OSError):
            os.utime(path)
            return path.read_bytes()
        binary = lower(kernel, backend, options, module, table)
    remember(path, binary)
    return binary


def binary_to_debug(kernel: Any) -> bytes:
    is_overridden = triton.knobs.compilation.override or getattr(kernel.metadata, "ir_override", None)
    if isinstance(kernel.src, compiler.ASTSource) and not is_overridden:
        for keeps_values in [False] if os.environ.get("WAVEBREAK_EXACT_CODE") == "1" else [True, False]:
            try:
                return build(kernel, keeps_values)
            except Exception as error:
                if keeps_values:
                    lines = str(getattr(error, "error_message", None) or error).strip().splitlines()
                    why = lines[-1] if lines else type(error).__name__
                    message = f"cannot keep the values of {kernel.name} ({why}), so its exact code is debugged"
                    print(f"wavebreak: {message}", file=sys.stderr)
    return bytes(kernel.kernel)


def install() -> None:
    load = compiler.CompiledKernel._init_handles

    def load_for_debugger(self: Any) -> None:
        if self.metadata.target.backend == "hip" and self.kernel is self.asm["hsaco"]:
            self.kernel = binary_to_debug(self)
        load(self)

    compiler.CompiledKernel._init_handles = load_for_debugger
