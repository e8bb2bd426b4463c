"""Digests everything that goes into a kernel's machine code, to name its entry in the cache.

Numba compiles a kernel together with the helpers that it calls and the constants that it reads,
whichever files they are in. Its own cache watches only the kernel's file, and so runs stale code.

A digest of the whole package would be simpler, but any edit would then compile everything again:
``portfolio compile`` takes 40 s on two cores, and the tabu search for job shops alone 4 s on one.
"""

import hashlib
import sys
from collections.abc import Iterator
from enum import Enum
from numbers import Number
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np

#: What these packages hold changes only with their versions.
_LIBRARIES = sys.stdlib_module_names | {"numba", "numpy"}
#: The ``repr`` of these says all about them, and is the same in every process.
_PLAIN = (Number, str, bytes, slice, Enum, np.generic, np.dtype, numba.types.Type)


def fingerprint(function: Any, argument_types: Any) -> str:
    """Return a digest of a function, of all that it refers to, and of its arguments' types."""
    walk = _Walk()
    facts = walk.describe((function, argument_types), names=())
    return hashlib.sha256(repr(list(facts)).encode()).hexdigest()


class _Walk:
    """Lists the facts about a value that compiled code can depend on."""

    def __init__(self) -> None:
        #: The functions met so far, each with its place in that order.
        self._functions: dict[FunctionType, int] = {}
        #: The modules that we are inside of. Modules may refer to one another.
        self._open_modules: set[tuple[ModuleType, tuple[str, ...]]] = set()

    def describe(self, value: Any, names: tuple[str, ...]) -> Iterator[object]:
        """Yield the facts. Of a module, only the attributes among ``names`` count."""
        if isinstance(value, ModuleType):
            yield from self._module(value, names)
        elif isinstance(value, numba.types.BaseTuple):
            # The type of a named tuple prints without the names of its fields.
            named_tuple = getattr(value, "instance_class", None)
            yield from self.describe((named_tuple, *value.types), names)
        elif isinstance(value, _PLAIN):
            yield repr(value)
        elif isinstance(value, np.ndarray):
            yield value.dtype, value.shape, value.strides, value.tobytes()
        elif isinstance(value, tuple):
            yield from self._class(type(value))
            yield len(value)
            for item in value:
                yield from self.describe(item, names)
        elif isinstance(value, frozenset):
            yield sorted(map(repr, value))
        elif isinstance(value, CodeType):
            yield value.co_code, value.co_names, value.co_varnames, value.co_argcount
            yield from self.describe(value.co_consts, names)
        elif isinstance(value, type):
            yield from self._class(value)
        elif hasattr(value, "__wrapped__"):  # a kernel or an intrinsic
            yield from self.describe(value.__wrapped__, names)
        elif isinstance(value, FunctionType):
            yield from self._function(value)
        else:  # None, a built-in function, or something that a kernel cannot use
            yield type(value).__name__, getattr(value, "__name__", None)

    def _function(self, function: FunctionType) -> Iterator[object]:
        if function in self._functions:
            yield self._functions[function]
            return
        self._functions[function] = len(self._functions)
        yield function.__module__, function.__qualname__, getattr(function, "jit_options", None)
        if _is_library(function.__module__):
            return
        names = _names_in(function.__code__)
        captured = tuple(cell.cell_contents for cell in function.__closure__ or ())
        yield from self.describe((function.__code__, function.__defaults__, captured), names)
        yield from self._named(function.__globals__, names)

    def _module(self, module: ModuleType, names: tuple[str, ...]) -> Iterator[object]:
        yield module.__name__
        if _is_library(module.__name__) or (module, names) in self._open_modules:
            return
        self._open_modules.add((module, names))
        yield from self._named(vars(module), names)
        self._open_modules.remove((module, names))

    def _named(self, namespace: dict[str, Any], names: tuple[str, ...]) -> Iterator[object]:
        for name in names:
            if name in namespace:
                yield name
                yield from self.describe(namespace[name], names)

    def _class(self, cls: type) -> Iterator[object]:
        yield cls.__module__, cls.__qualname__
        if issubclass(cls, Enum):
            yield repr(list(cls))
        elif hasattr(cls, "_fields"):  # a named tuple
            yield cls._fields, repr(getattr(cls, "_field_defaults", None))


def _names_in(code: CodeType) -> tuple[str, ...]:
    """Return the names of the globals and attributes that code uses, inner functions included."""
    names = code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            names += _names_in(constant)
    return names


def _is_library(module: str) -> bool:
    return module.partition(".")[0] in _LIBRARIES
