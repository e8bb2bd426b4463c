"""Every use of numba's private parts, each with what it gains.

A use stays here only while it gains over a tenth of search speed or start-up. These uses are why
``pyproject.toml`` bounds numba's version: run ``tests/kernels`` on a new one before allowing it.

The figures are CPU seconds with numba 0.68, on a generated job shop of 20 jobs and 15 machines,
against a copy of the package with the use in question replaced by its public counterpart.
"""

import gc
import pickle
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numba
from numba.core import caching, codegen, compiler, compiler_lock, serialize
from numba.core.typing.templates import builtin_registry
from numba.extending import is_jitted

from portfolio.kernels import cache
from portfolio.kernels.fingerprint import fingerprint

#: Options that stop numba from counting references to arrays, which it otherwise does at each call
#: of a helper. Code that is compiled so cannot allocate.
#: Gain: a run of tabu search takes 0.10 s instead of 0.23 s (effort 4, best of five).
NO_REFERENCE_COUNTING = {"_nrt": False}

#: Options that leave out the entry points for callers in C and in Python. See ``register_helper``.
NO_ENTRY_FROM_C = {"no_cfunc_wrapper": True}
_NO_ENTRY_FROM_PYTHON = {"no_cpython_wrapper": True}
#: Keeps the compiled helpers alive, since numba refers to them only weakly.
_helpers: list[Any] = []


def register_helper(function: Any, options: dict[str, Any]) -> None:
    """Let kernels call a plain function, which is compiled once for each list of argument types.

    The public ``register_jitable`` compiles it again for each set of options among its callers.

    Gain, with the options that leave out entry points: a first solve of 20 runs, from an empty
    cache, takes 8.6 s instead of 10.1 s, and one of a tour of 1,000 stops 22.7 s instead of 26.1 s.
    """
    dispatcher = numba.njit(**options, **_NO_ENTRY_FROM_PYTHON, pipeline_class=_HelperCompiler)(
        function
    )
    if not is_jitted(dispatcher):  # see ``jit.kernel``
        return
    resolve_call = dispatcher.get_call_template

    def resolve_call_without_literals(types: Any, keyword_types: Any) -> Any:
        # Numba would compile f(0), f(1) and f(i) apart.
        # Gain: compiling the tabu search takes 4.2 s instead of 6.4 s.
        return resolve_call([_general(each) for each in types], keyword_types)

    dispatcher.get_call_template = resolve_call_without_literals
    builtin_registry.register_global(function, numba.types.Dispatcher(dispatcher))
    _helpers.append(dispatcher)


def _general(argument: Any) -> Any:
    """Return the type for which a helper is compiled. Numba counts in 64 bits anyway."""
    argument = numba.types.unliteral(argument)
    return numba.int64 if argument == numba.int32 else argument


class _HelperLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    """The code of a helper, which is only ever linked into kernels.

    Numba would optimise each helper with all that it calls, and turn that into machine code which
    nobody runs. Helpers that lie deep would so be compiled once for each level above them.

    Gain, with ``_general``: the search for a fleet's routes compiles in 14 s instead of 35 s.
    """

    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0


class _HelperCompiler(compiler.Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _HelperLibrary(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


def keep_on_disk(dispatcher: Any) -> None:
    """Make a jitted function use our cache. It must have ``NO_REFERENCE_COUNTING``.

    Gain: with all kernels cached, a solve of two runs takes 0.81 s, against 1.06 s with
    ``cache=True``, which sets up all that numba needs to compile before it loads anything.

    Numba's cache also misses edits outside a kernel's own file, passes over a read-only folder,
    and lets processes that start together each compile the same kernel.
    """
    disk_cache = _DiskCache(dispatcher.py_func)
    load_or_compile = dispatcher.compile

    def load_or_compile_and_unlock(signature: Any) -> Any:
        # Numba's lock comes first, so that no thread releases the entry that another has locked.
        with compiler_lock.global_compiler_lock, disk_cache.while_compiling:
            return load_or_compile(signature)

    dispatcher._cache = disk_cache
    dispatcher.compile = load_or_compile_and_unlock


@contextmanager
def _rare_collections() -> Iterator[None]:
    """Collect garbage less often, which otherwise takes a tenth of the time of compiling."""
    thresholds = gc.get_threshold()
    if thresholds[0]:  # 0 means never
        gc.set_threshold(max(thresholds[0], 200_000))
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


class _DiskCache(caching.NullCache):  # type: ignore[misc]
    """The cache of one function. Numba calls ``load_overload``, and after a miss the other."""

    def __init__(self, function: Any) -> None:
        self._function = function
        #: Holds the entry's lock and the rare collections, from a miss until compiling has ended.
        self.while_compiling = ExitStack()

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Return the compiled function for these types of arguments, or None."""
        path = self._path(signature, context.codegen())
        if path is None:
            return None
        content = cache.read_entry(path)
        if content is None:
            # Another process may be compiling it. Once we have the lock, it will have finished.
            self.while_compiling.enter_context(cache.locked(path))
            content = cache.read_entry(path)
        if content is None:
            self.while_compiling.enter_context(_rare_collections())
            return None
        # Numba's memory runtime is not set up here, so code that counted references would crash.
        return compiler.CompileResult._rebuild(context, *pickle.loads(content))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """Save what has just been compiled."""
        path = self._path(signature, compiled.codegen)
        if path is not None:
            cache.write_entry(path, serialize.dumps(compiled._reduce()))

    def _path(self, signature: Any, codegen: Any) -> Path | None:
        processor = codegen.magic_tuple()
        return cache.entry_path(f"{fingerprint(self._function, signature)} {processor}")
