"""When the parts of a resource come free, as tasks are added one after the other.

A resource is a row of pieces, each with the task that held it last and its amount, in the order in
which they come free. In a timeline's state it is the number of pieces, followed by those pairs.
A task takes the pieces that came free last before its start, and leaves earlier ones to others.
"""

from portfolio.kernels.jit import Ints, at, inline
from portfolio.problems.search.structs import Structs


@inline
def last_holder(state: Ints, offset: int, amount: int) -> int:
    """Return the task at whose end so much of the resource is free."""
    piece = offset + 1
    amount -= at(state, piece + 1)
    while amount > 0:
        piece += 2
        amount -= at(state, piece + 1)
    return at(state, piece)


@inline
def hold(state: Ints, offset: int, amount: int, task: int, slots: Structs) -> None:
    """Give so much of the resource to a task, whose start and end are in ``slots``."""
    first = offset + 1
    stop = first + 2 * at(state, offset)
    slot = at(slots, task)
    later = first
    free = 0
    # Only fixed tasks, which may overload a resource, take pieces that are not free.
    while later < stop and (free < amount or at(slots, at(state, later)).end <= slot.start):
        free += at(state, later + 1)
        later += 2
    kept = later
    missing = amount
    while missing > 0 and at(state, kept - 1) <= missing:
        missing -= at(state, kept - 1)
        kept -= 2
    state[kept - 1] -= missing
    # The task's own piece moves up to its place, as the later ones close the gap.
    carried_task = task
    carried_amount = amount
    is_placed = False
    for piece in range(later, stop, 2):
        holder = at(state, piece)
        held = at(state, piece + 1)
        is_placed = is_placed or at(slots, holder).end > slot.end
        if is_placed:
            holder, carried_task = carried_task, holder
            held, carried_amount = carried_amount, held
        state[kept] = holder
        state[kept + 1] = held
        kept += 2
    state[kept] = carried_task
    state[kept + 1] = carried_amount
    state[offset] = (kept + 2 - first) >> 1
