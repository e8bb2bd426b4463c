"""Copying between arrays inside kernels."""

from portfolio.kernels.jit import Ints, inline


@inline
def copy(source: Ints, target: Ints) -> None:
    """Copy all of ``source`` to the start of ``target``.

    Assigning to a slice would allocate in case the two overlap, and kernels cannot allocate.
    """
    for i in range(len(source)):
        target[i] = source[i]
