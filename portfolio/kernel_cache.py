"""Keeps compiled kernels on disk. Numba's own cache falls short in three ways.

It misses edits outside a kernel's own file. It passes over a folder that is read-only. And
processes that start together each compile the same kernel, and race for its index.
"""

import hashlib
import re
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core import caching, event


def cache_folder() -> Path:
    return Path(numba.config.CACHE_DIR or platformdirs.user_cache_dir("portfolio"))


@cache
def _sources(module: str) -> frozenset[bytes]:
    """Return the source of a module of ours and, if it has kernels, of all that those can use."""
    file = Path(__file__).parents[1].joinpath(*module.split(".")).with_suffix(".py")
    source = file.read_bytes() if file.is_file() else b""
    has_kernels = re.search(rb"^@(kernel|helper|inline)", source, re.MULTILINE)
    imports = re.findall(rb"^from (portfolio[\w.]*) import", source, re.MULTILINE)
    return frozenset([source]).union(*(_sources(name.decode()) for name in imports if has_kernels))


@cache
def _folder(module: str) -> str:
    parts = [
        *sorted(_sources(module)),
        repr((numba.config.BOUNDSCHECK, numba.__version__)).encode(),
    ]
    return str(cache_folder() / hashlib.sha256(b"".join(parts)).hexdigest()[:16])


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any], module: str) -> None:
        class Locator(caching.UserProvidedCacheLocator):  # type: ignore[misc]
            from_function = classmethod(lambda cls, *where: cls(*where))

            def get_cache_path(self) -> str:
                return _folder(module)

        class Storage(caching.CompileResultCacheImpl):  # type: ignore[misc]
            _locator_classes = (Locator,)

        self._impl_class, self.held = Storage, ExitStack()
        super().__init__(function)

    def load_overload(self, signature: Any, context: Any) -> Any:
        """On a miss, wait for any other process that is compiling this kernel, and look again."""
        found = self._look_up(signature, context)
        if found is None:
            from filelock import FileLock

            lock = FileLock(Path(self.cache_path, f"{self._impl.filename_base}.lock"), timeout=300)
            with suppress(OSError, NotImplementedError), event.trigger_event("portfolio:wait"):
                self.held.enter_context(lock)
            found = self._look_up(signature, context)
        return found

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, compiled)

    def _look_up(self, signature: Any, context: Any) -> Any:
        # Numba would first load all that it needs to compile, which is a third of a short solve.
        try:
            return self._load_overload(signature, context)
        except Exception:  # a damaged file is as good as none
            with suppress(OSError):
                self.flush()
            return None


def keep_on_disk(dispatcher: Any, module: str) -> None:
    """Cache a kernel in a folder that is named after every source it can reach from the module."""
    own, compile_ = _Cache(dispatcher.py_func, module), dispatcher.compile

    def compile_once(signature: Any) -> Any:
        with numba.core.compiler_lock.global_compiler_lock, own.held:
            return compile_(signature)

    dispatcher._cache, dispatcher.compile = own, compile_once
