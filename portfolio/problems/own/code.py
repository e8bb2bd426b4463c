"""A function or class of the user's: loading it, telling its versions apart, and sending it."""

import hashlib
import importlib
import importlib.util
import io
import pickle
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle

from portfolio.core.plain_data import digest
from portfolio.problems.own.sources import Sources, find_sources, make_importable

_CLASS_ID = re.compile("[0-9a-f]{32}")


@dataclass(frozen=True)
class UserCode:
    """Something to call, as an object, or named as ``file.py:name`` or ``module:name``."""

    target: str | Callable[..., Any]
    folder: Path  #: from which the paths and imports of a named one count

    def load(self) -> Callable[..., Any]:
        """Return the object. If it is named, this runs the user's module."""
        if not isinstance(self.target, str):
            return self.target
        make_importable(self.sources, self._script.parent if self._script else self.folder)
        if self._script:
            module = _run_script(self._script, digest(sorted(self.sources.items())))
        else:
            module = importlib.import_module(self._module)
        return getattr(module, self.target.rpartition(":")[2])

    @cached_property
    def sources(self) -> Sources:
        """The user's Python files that it runs."""
        if self._script:
            return find_sources([self._script], [], self.folder)
        if isinstance(self.target, str):
            return find_sources([], [self._module], self.folder)
        modules = self._pickled.modules
        main = getattr(sys.modules["__main__"], "__file__", None)
        scripts = [Path(main)] if main and "__main__" in modules else []
        return find_sources(scripts, modules, self.folder)

    @cached_property
    def version(self) -> str:
        """A digest of its code, so that results of other code are not reused."""
        sources = sorted(self.sources.items())
        if not isinstance(self.target, str):
            return digest(self._pickled.digest, sources)
        if sources or self._script:
            return digest(self.target, sources)
        return digest(self.target, stamp(_installed_file(self._module)))

    def __reduce__(self) -> tuple[Any, ...]:
        """Travel with the sources, since a worker may have imported older ones."""
        known = {"sources": self.sources, "version": self.version}
        return _received, (cloudpickle.dumps(self.target), self.folder, known)

    @property
    def _module(self) -> str:
        return str(self.target).rpartition(":")[0]

    @property
    def _script(self) -> Path | None:
        """The file of code that is named as ``file.py:name``."""
        is_script = isinstance(self.target, str) and self._module.endswith(".py")
        return self.folder / self._module if is_script else None

    @cached_property
    def _pickled(self) -> "Pickled":
        return Pickled(self.target)


def is_reference(text: object) -> bool:
    """Tell whether a text has the form ``file.py:name`` or ``module:name``."""
    return isinstance(text, str) and all(text.rpartition(":"))


def stamp(file: Path) -> tuple[int, int] | None:
    """Return the size and age of a program or a data file, which may be too large to read."""
    with suppress(OSError, ValueError):
        if file.is_file():
            return file.stat().st_size, file.stat().st_mtime_ns
    return None


class Pickled(cloudpickle.Pickler):  # type: ignore[misc]
    """The digest of an object's pickle, and the modules whose code that refers to."""

    def __init__(self, item: object) -> None:
        file = io.BytesIO()
        super().__init__(file)
        self.modules: set[str] = set()
        with suppress(Exception):  # on threads, nothing needs to be picklable
            self.dump(item)
        self.digest = hashlib.sha256(file.getvalue()).hexdigest()

    def reducer_override(self, item: object) -> Any:
        if isinstance(item, ModuleType):
            self.modules.add(item.__name__)
        elif isinstance(item, FunctionType | type) and item.__module__:
            self.modules.add(item.__module__)
        reduced = super().reducer_override(item)
        if isinstance(item, type) and isinstance(reduced, tuple):
            # cloudpickle marks a class of a script or a notebook with a new id in each process.
            rebuild, arguments, *rest = reduced
            lasting = [x for x in arguments if not (isinstance(x, str) and _CLASS_ID.fullmatch(x))]
            return rebuild, tuple(lasting), *rest
        return reduced


def _received(target: bytes, folder: Path, known: dict[str, Any]) -> UserCode:
    """Unpickle code in a worker. If that fails, so does each call of it, with the reason."""
    make_importable(known["sources"])
    try:
        code = UserCode(pickle.loads(target), folder)
    except Exception as error:
        code = UserCode(partial(_raise, error), folder)
    vars(code).update(known)
    return code


def _raise(error: Exception, *arguments: object, **keywords: object) -> None:
    raise error


def _installed_file(module: str) -> Path:
    spec = importlib.util.find_spec(module)
    return Path(spec.origin if spec and spec.origin else "")


@cache
def _run_script(script: Path, version: str) -> ModuleType:
    """Run a file once for each version of its sources, so that its functions share one module."""
    module = ModuleType(script.stem)
    module.__file__ = str(script)
    sys.modules.setdefault(script.stem, module)
    exec(compile(script.read_bytes(), script, "exec"), vars(module))
    return module
