"""The decorators for functions that numba compiles.

A kernel allocates nothing, and uses its arrays as `bare` describes. Python and other kernels can
call it. Only a call from Python makes machine code, once, for that kernel and all that it calls.

Machine code is kept beside the source or, for a read-only install, in the user's cache folder.
numba renews it when a kernel's own file changes, but not when a file that it calls into does. So
the code is filed under a digest of all the package's files that define compiled functions.
"""

import logging
import zlib
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from functools import cache, partial, wraps
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import numpy as np
from llvmlite import binding
from numba import extending, types
from numba.core import cgutils, codegen, compiler, event, registry
from numba.core.typing import templates
from numpy.typing import ArrayLike, NDArray

from ggm.core.arrays import Floats
from ggm.core.bare import bare_type, bare_value, with_bare_builtins

Indices = NDArray[np.uint32]

# numba's type hints leave out most of its options.
_njit: Any = numba.njit
# Callers leave out an intrinsic's first argument, which the hints do not know either.
intrinsic: Any = extending.intrinsic

_DISPATCHERS: set[Any] = set()
_OPTIONS = {"no_rewrites": True, "_nrt": False, "error_model": "numpy"}


def kernel(function: Callable[..., Any], fastmath: bool = False, vectorise: bool = False) -> Any:
    """Compile `function` on first use and keep the machine code for later runs."""

    @wraps(function)
    def call(*arguments: Any) -> Any:
        return machine_code()(*arguments)

    @cache
    def machine_code() -> Any:
        return _entry_point(function, call)

    @cache
    def lowered(kinds: tuple[Any, ...]) -> Any:
        return _lower(function, kinds, fastmath, vectorise)

    class Typing(templates.AbstractTemplate):
        key = call

        def generic(self, kinds: Any, _: Any) -> Any:
            return lowered(tuple(map(bare_type, kinds))).signature.return_type(*kinds)

    @extending.lower_builtin(call, types.VarArg(types.Any))
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        callee = lowered(tuple(map(bare_type, signature.args)))
        context.add_linking_libs([callee.library, *callee.library._linking_libraries])
        bare = list(map(partial(bare_value, context, builder), signature.args, values))
        return context.call_internal(builder, callee.fndesc, callee.signature, bare)

    templates.infer_global(call, types.Function(Typing))
    return call


def inner_loop(function: Callable[..., Any]) -> Any:
    """A kernel whose sums may be reordered, and which must not test for NaN."""
    return kernel(function, fastmath=True)


def long_loop(function: Callable[..., Any]) -> Any:
    """An `inner_loop` whose own loops are vectorised, which is slow to compile."""
    return kernel(function, fastmath=True, vectorise=True)


class _Callee(codegen.JITCodeLibrary):
    """Code to be linked into an entry point. numba would optimise it again in every caller."""

    vectorise = False

    def _optimize_functions(self, module: Any) -> None:
        pass

    def finalize(self) -> None:
        if self.vectorise:
            _optimise(self, vectorise=True)
        self._finalized = True


class _Entry(codegen.JITCodeLibrary):
    _optimize_functions = _Callee._optimize_functions

    def _optimize_final_module(self) -> None:
        _optimise(self, vectorise=False)


class _EntryCompiler(compiler.Compiler):
    def define_pipelines(self) -> Any:
        self.state.library = _Entry(self.state.targetctx.codegen(), self.state.func_id.func_name)
        self.state.library.enable_object_caching()
        return super().define_pipelines()


def _optimise(library: Any, vectorise: bool) -> None:
    """One run of LLVM's passes. Kernels vectorise their short loops by hand."""
    tuning = binding.create_pipeline_tuning_options(speed_level=2)
    tuning.loop_vectorization = tuning.loop_interleaving = vectorise
    tuning.loop_unrolling = True
    passes = binding.create_pass_builder(library.codegen._tm, tuning)
    passes.getModulePassManager().run(library._final_module, passes)


def _lower(
    function: Callable[..., Any], kinds: tuple[Any, ...], fastmath: bool, vectorise: bool
) -> Any:
    target: Any = registry.cpu_target
    flags: Any = compiler.Flags()
    target.options.parse_as_flags(flags, {"nopython": True, "fastmath": fastmath, **_OPTIONS})
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = flags.forceinline = True
    contexts = _remembering_typer(), target.target_context
    library = _Callee(target.target_context.codegen(), function.__name__)
    library.vectorise = vectorise
    bare = with_bare_builtins(function)
    return compiler.compile_extra(*contexts, bare, kinds, None, flags, {}, library=library)


@cache
def _remembering_typer() -> Any:
    """numba tries dozens of templates for each `+`, however often it has met those types."""
    typer: Any = copy(registry.cpu_target.typing_context)
    resolve = typer.resolve_function_type
    known = cache(partial(resolve, kws={}))
    typer.resolve_function_type = lambda f, kinds, kws: (
        resolve(f, kinds, kws) if kws else known(f, tuple(kinds))
    )
    return typer


def _entry_point(function: Callable[..., Any], call: Callable[..., Any]) -> Any:
    """What Python calls. numba files it under the source and name of `function`."""
    code = _pass_on.__code__.replace(co_filename=function.__code__.co_filename)
    entry = FunctionType(code, {"__name__": function.__module__, "_callee": call})
    entry.__qualname__ = function.__name__
    return compile_and_keep(entry, pipeline_class=_EntryCompiler, **_OPTIONS)


def compile_and_keep(function: Callable[..., Any], **options: Any) -> Any:
    """Ordinary numba, for a function that allocates. It takes several times as long to compile."""
    function.__qualname__ += f"_{_source_digest():08x}"
    compiled = _njit(nogil=True, no_cfunc_wrapper=True, **options)(function)
    _DISPATCHERS.add(compiled)
    with suppress(RuntimeError):  # where no folder can be written to, each run compiles
        compiled.enable_caching()
    return compiled


def _pass_on(*arguments: Any) -> Any:
    return _callee(*arguments)  # type: ignore[name-defined]  # noqa: F821


@cache
def _source_digest() -> int:
    sources = (path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
    return zlib.crc32(b"".join(s for s in sources if b"compiled import" in s or b"from numba" in s))


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """The position of the lowest bit that is set."""
    return types.int64(word), lambda _, builder, __, values: builder.cttz(*values, cgutils.true_bit)


def kernel_input(array: ArrayLike) -> Floats:
    """`array` as a kernel should get it: another type or flag would compile it again."""
    numbers = np.asarray(array, np.float64, order="C")
    return numbers if numbers.flags.behaved else numbers.copy()


class _Watch(event.Listener):
    """Notices the first kernel to be compiled. Loading one from the cache is no such event."""

    def __init__(self) -> None:
        self.has_compiled = False

    def on_start(self, started: event.Event) -> None:
        if not self.has_compiled and started.data["dispatcher"] in _DISPATCHERS:
            self.has_compiled = True
            logging.getLogger("ggm").warning("Compiling numerical code for its first use...")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _Watch())
