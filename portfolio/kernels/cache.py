"""Keeps compiled kernels on disk, a file each. Numba's own cache falls short in three ways.

It misses edits outside a kernel's own file. It passes over a folder that is read-only. And
processes that start together each compile the same kernel, and race for its index.
"""

import hashlib
import pickle
import re
import sys
import time
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core import caching, compiler, compiler_lock, event, serialize

import portfolio

#: The longest wait for another process, which may have been suspended.
_PATIENCE = 40
#: Why kernels could not be saved. A solve needs no cache, but ``compile`` has no other aim.
save_errors: list[str] = []
_IMPORTED_ON = time.time() - (time.perf_counter() - portfolio._IMPORTED_AT)


def cache_folder() -> Path:
    """Raise ``RuntimeError`` for a user without a home."""
    return Path(numba.config.CACHE_DIR or platformdirs.user_cache_dir("portfolio"))


@cache
def _sources(module: str) -> frozenset[Path]:
    """Return the file of a module of ours and, if it has kernels, those of all it imports."""
    file = Path(__file__).parents[2].joinpath(*module.split(".")).with_suffix(".py")
    if not file.is_file():
        return frozenset()
    source, modules = file.read_text(encoding="utf-8"), []
    if re.search(r"^@(kernel|helper|inline)", source, re.MULTILINE):
        for home, names in re.findall(r"(?m)^from (portfolio[\w.]*) import (\([^)]*|.*)", source):
            modules += [home, *(f"{home}.{name}" for name in re.findall(r"\b[a-z]\w*", names))]
    return frozenset([file]).union(*map(_sources, modules))


@cache
def _folder(module: str) -> Path | None:
    """Return None where there is no home, or the sources may not be those that were imported."""
    files = sorted(_sources(module))
    if any(_IMPORTED_ON < file.stat().st_mtime <= time.time() for file in files):
        return None
    tools = numba.__version__, numba.config.BOUNDSCHECK, sys.implementation.cache_tag
    digest = hashlib.sha256(b"".join(file.read_bytes() for file in files) + repr(tools).encode())
    with suppress(RuntimeError):
        return cache_folder() / digest.hexdigest()[:16]
    return None


class _Cache(caching.NullCache):  # type: ignore[misc]
    def __init__(self, name: str, module: str) -> None:
        self._name, self._module, self.held = name, module, ExitStack()

    def load_overload(self, signature: Any, context: Any) -> Any:
        """On a miss, wait for any other process that is compiling this kernel, and look again."""
        file = self._file(signature, context.codegen())
        found = file and _loaded(file, context)
        if file and not found:
            from filelock import FileLock

            with suppress(OSError, NotImplementedError), event.trigger_event("portfolio:wait"):
                self.held.enter_context(FileLock(file.with_suffix(".lock"), _PATIENCE))
            found = _loaded(file, context)
        return found

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if file := self._file(signature, compiled.codegen):
            data, draft = (
                serialize.dumps(compiled._reduce()),
                file.with_suffix(f".{time.time_ns()}"),
            )
            try:
                draft.write_bytes(hashlib.sha256(data).digest() + data)
                draft.replace(file)
            except OSError as error:
                save_errors.append(error.strerror or str(error))
                with suppress(OSError):
                    draft.unlink()

    def _file(self, signature: Any, codegen: Any) -> Path | None:
        folder, key = _folder(self._module), repr((self._name, signature, codegen.magic_tuple()))
        return folder and folder / f"{hashlib.sha256(key.encode()).hexdigest()[:24]}.kernel"


def _loaded(file: Path, context: Any) -> Any:
    """Numba would first load all that it needs to compile, which is a third of a short solve."""
    with suppress(OSError):
        data = file.read_bytes()
        if hashlib.sha256(data[32:]).digest() == data[:32]:
            return compiler.CompileResult._rebuild(context, *pickle.loads(data[32:]))
    return None


def keep_on_disk(dispatcher: Any, module: str) -> None:
    """Cache a kernel in a folder that is named after every source it can reach from the module."""
    own, compile_ = _Cache(dispatcher.py_func.__qualname__, module), dispatcher.compile

    def compile_once(signature: Any) -> Any:
        with compiler_lock.global_compiler_lock, own.held:
            return compile_(signature)

    dispatcher._cache, dispatcher.compile = own, compile_once
