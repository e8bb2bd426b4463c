"""The decorators that make kernels, and the few primitives that all kernels share.

``@kernel`` marks a function that Python calls. ``@helper`` and ``@inline`` mark what it calls.

Compiled code never allocates: a typed Python wrapper passes in every array. That lets us turn
off numba's reference counting, which otherwise costs more than a small helper's own work.
"""

import math
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import intrinsic, is_jitted
from numpy.typing import NDArray

from portfolio.kernels.numba_internals import (
    NO_ENTRY_FROM_C,
    NO_REFERENCE_COUNTING,
    keep_on_disk,
    register_helper,
)

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Rng = NDArray[np.uint64]

#: Stands for infinity among integers, and leaves room to add a cost to it.
HUGE = 2**62

#: With numpy's error model, a division is not preceded by a test for zero.
_OPTIONS = {"error_model": "numpy", **NO_REFERENCE_COUNTING, **NO_ENTRY_FROM_C}
_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function, module: str | None = None) -> _Function:
    """Make a function that is compiled on its first call, cached on disk, and releases the GIL.

    Args:
        function: What to compile.
        module: For one of several closures of one name, the module that it is made for. Machine
            code is linked by name, so each needs its own.
    """
    if module:
        function.__qualname__ += f".{module}"
    compiled = numba.njit(**_options_for(function, nogil=True))(function)
    # NUMBA_DISABLE_JIT leaves the function as it is. Our searches cannot run so, but allocators
    # can, which lets users step through their own numba code within a solve of their own problem.
    if is_jitted(compiled):
        keep_on_disk(compiled)
    return cast(_Function, compiled)


def helper(function: _Function) -> _Function:
    """Make a function callable from kernels. From Python it stays a plain function."""
    register_helper(function, _options_for(function))
    return function


def inline(function: _Function) -> _Function:
    """Make a small function callable from kernels at no cost per call."""
    register_helper(function, _options_for(function, forceinline=True))
    return function


def _options_for(function: Any, **special: bool) -> dict[str, Any]:
    """Return numba's options, and note them on the function as part of its fingerprint."""
    function.jit_options = _OPTIONS | special
    return function.jit_options


def _first_cell(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Emit the code that finds the address of the first cell of an intrinsic's argument."""
    return context.make_array(signature.args[0])(context, builder, arguments[0]).data


def _atomic_load(_typing: Any, cell: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _first_cell(context, builder, signature, arguments)
        return builder.load_atomic(address, "monotonic", align=8)

    return numba.int64(cell), emit


def _atomic_increment(_typing: Any, cell: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _first_cell(context, builder, signature, arguments)
        one = context.get_constant(numba.int64, 1)
        return builder.atomic_rmw("add", address, one, "monotonic")

    return numba.int64(cell), emit


def _select(_typing: Any, condition: Any, one: Any, other: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        chosen = builder.select(*arguments)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return numba.int64(numba.boolean, numba.int64, numba.int64), emit


def _trailing_zeros(_typing: Any, bits: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(numba.boolean, True))

    return numba.int64(numba.int64), emit


#: The position of the lowest bit that is set in an integer other than 0.
lowest_bit: Callable[[int], int] = intrinsic(_trailing_zeros)
#: ``pick(condition, one, other)`` is ``one if condition else other``, but never by a branch.
pick: Callable[[bool, int, int], int] = intrinsic(_select)
#: Read a flag that another thread may set. A plain read would be hoisted out of the loop.
halted: Callable[[Ints], int] = intrinsic(_atomic_load)
#: Return a counter shared between threads, and add one to it.
next_ticket: Callable[[Ints], int] = intrinsic(_atomic_increment)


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
    # The last step of splitmix64 is left out: it changes only one of the upper 32 bits.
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
    """Draw an index below ``count``, with a chance in proportion to its value ** ``degree``.

    ``logs`` holds the logarithms of the values, and is overwritten with running totals.
    """
    # Powers are taken relative to the largest, so that none overflows.
    top = -math.inf
    for i in range(count):
        top = max(top, logs[i])
    total = 0.0
    for i in range(count):
        total += math.exp(degree * (logs[i] - top)) if logs[i] > -math.inf else 0.0
        logs[i] = total
    drawn = uniform(rng) * total
    chosen = 0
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
