"""How kernels are compiled, and the few primitives that all of them share.

Compiled code never allocates: a typed Python wrapper passes in every array. That lets us turn
off numba's reference counting, which otherwise costs more than a small helper's own work.
"""

import math
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.typing.templates import builtin_registry
from numba.extending import intrinsic
from numpy.typing import NDArray

from portfolio.kernels.cache import keep_on_disk

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Rng = NDArray[np.uint64]

HUGE = 2**62
#: Numba holds these weakly.
_helpers: list[Any] = []
_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function, module: str | None = None) -> _Function:
    """Compile an entry point from Python. It releases the GIL, and is cached on disk.

    ``module`` names the source that it stems from, if that is not its own.
    """
    if module:
        function.__qualname__ += f".{module}"  # it names the machine code
    options = {"_nrt": False, "no_cfunc_wrapper": True, "error_model": "numpy"}
    compiled = numba.njit(nogil=True, **options)(function)
    if compiled is not function:  # as it is under NUMBA_DISABLE_JIT
        keep_on_disk(compiled, module or function.__module__)
    return cast(_Function, compiled)


def helper(function: _Function, **options: Any) -> _Function:
    """Make a function callable from kernels. From Python it stays a plain function.

    Numba's ``register_jitable`` would compile it again for each kind of caller.
    """
    options |= {"_nrt": False, "error_model": "numpy", "no_cpython_wrapper": True}
    compiled: Any = numba.njit(no_cfunc_wrapper=True, **options)(function)
    if compiled is not function:
        resolve = compiled.get_call_template
        compiled.get_call_template = lambda types, named: resolve(
            list(map(numba.types.unliteral, types)), named
        )
        builtin_registry.register_global(function, numba.types.Dispatcher(compiled))
        _helpers.append(compiled)
    return function


def inline(function: _Function) -> _Function:
    """Make a small function callable from kernels at no cost per call."""
    return helper(function, forceinline=True)


def _data_pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return context.make_array(signature.args[0])(context, builder, arguments[0]).data


def _load(_typing: Any, cell: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = _data_pointer(context, builder, signature, arguments)
        return builder.load_atomic(pointer, "monotonic", 8)

    return numba.int64(cell), emit


def _increment(_typing: Any, cell: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = _data_pointer(context, builder, signature, arguments)
        return builder.atomic_rmw("add", pointer, context.get_constant(numba.int64, 1), "monotonic")

    return numba.int64(cell), emit


#: Read a flag that another thread may set. A plain read would be hoisted out of the loop.
halted: Callable[[Ints], int] = intrinsic(_load)
#: Return a counter shared between threads, and add one to it.
next_ticket: Callable[[Ints], int] = intrinsic(_increment)


def new_rng(seed: int) -> Rng:
    """Return the state of a splitmix64 stream, which is 40 times faster in kernels than numpy's."""
    return np.array([seed], np.uint64)


@inline
def random_bits(rng: Rng) -> int:
    """Return 32 random bits."""
    rng[0] += np.uint64(0x9E3779B97F4A7C15)
    z = rng[0]
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(z >> np.uint64(32))  # type: ignore[return-value]


@inline
def below(rng: Rng, limit: int) -> int:
    """Return a random integer from 0 up to, but without, ``limit``, which is below 2**31."""
    return (random_bits(rng) * limit) >> 32


@inline
def uniform(rng: Rng) -> float:
    """Return a random number strictly between 0 and 1."""
    return (random_bits(rng) + 0.5) / 2.0**32


@helper
def shuffle(rng: Rng, items: Ints, count: int) -> None:
    """Shuffle the first ``count`` items in place."""
    for i in range(count - 1, 0, -1):
        j = below(rng, i + 1)
        items[i], items[j] = items[j], items[i]


@helper
def roulette(rng: Rng, logs: Floats, count: int, degree: float) -> int:
    """Draw one of the first values, given as logarithms, by its power. This uses them up."""
    top, total = -math.inf, 0.0
    for i in range(count):
        top = max(top, logs[i])
    for i in range(count):
        total += math.exp(degree * (logs[i] - top)) if logs[i] > -math.inf else 0.0
        logs[i] = total
    drawn, chosen = uniform(rng) * total, 0
    while chosen < count - 1 and logs[chosen] < drawn:
        chosen += 1
    return chosen


@inline
def at(array: NDArray[Any], index: int) -> Any:
    """Return ``array[index]`` without the test for a negative index, for the hottest loops."""
    return array[np.uint64(index)]


def ints(size: int | tuple[int, ...], fill: int = 0) -> Ints:
    """Return a new array of the one integer type that kernels are compiled for."""
    return np.full(size, fill, np.int64)
