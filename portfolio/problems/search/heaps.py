"""Binary heaps of numbers with keys, the least key on top. One array can hold several."""

from portfolio.kernels.jit import at, inline
from portfolio.problems.search.structs import Structs


class Entry:
    key: float
    item: int


@inline
def put(heap: Structs, base: int, size: int, hole: int, key: float, item: int) -> None:
    """Fill a hole in the heap of ``size`` entries that begins at ``base``.

    To push, count one entry more and fill the last. To remove one, count one less and fill its
    place with what was the last.
    """
    while hole > 0 and at(heap, base + ((hole - 1) >> 1)).key > key:
        parent = (hole - 1) >> 1
        _set(heap, base + hole, at(heap, base + parent).key, at(heap, base + parent).item)
        hole = parent
    while 2 * hole + 1 < size:
        child = 2 * hole + 1
        if child + 1 < size:
            child += at(heap, base + child + 1).key < at(heap, base + child).key
        if at(heap, base + child).key >= key:
            break
        _set(heap, base + hole, at(heap, base + child).key, at(heap, base + child).item)
        hole = child
    _set(heap, base + hole, key, item)


@inline
def remove(heap: Structs, base: int, size: int, index: int) -> None:
    """Remove an entry from a heap that has ``size`` entries left after that."""
    last = at(heap, base + size)
    if index < size:
        put(heap, base, size, index, last.key, last.item)


@inline
def _set(heap: Structs, index: int, key: float, item: int) -> None:
    entry = at(heap, index)
    entry.key = key
    entry.item = item
