"""A choice of a mode for each activity, and the changes to it that keep within the stocks."""

import math
from typing import NamedTuple

from portfolio.core.arm import Halt
from portfolio.kernels.jit import Floats, Ints, Rng, at, below, halted, helper, inline, uniform
from portfolio.problems.scheduling.multi_mode.model import Modes

#: The temperature of the walk that repairs overdrawn stocks.
_REPAIR_HEAT = 0.3
#: What a mode's waste counts there, beside the overdraft.
_WASTE_WEIGHT = 3.0
#: Even a halted run makes so many tries per mode, to have a schedule to show.
_UNHALTED_TRIES = 20


class Choice(NamedTuple):
    mode: Ints  # per activity
    left: Ints  # per stock; negative if it is overdrawn
    load: Floats  # per resource


def new_choice(modes: Modes, listed_modes: Ints) -> Choice:
    """Return the choice of these modes, one per activity in any order."""
    mode = listed_modes[modes.activity[listed_modes].argsort()]
    return Choice(mode, modes.stock - modes.use[mode].sum(axis=0), modes.load[mode].sum(axis=0))


@inline
def switch(modes: Modes, choice: Choice, mode: int) -> int:
    """Put an activity into one of its modes, and return the one it had."""
    activity = at(modes.activity, mode)
    old = at(choice.mode, activity)
    choice.mode[activity] = mode
    for stock in range(len(choice.left)):
        choice.left[stock] += modes.use[old, stock] - modes.use[mode, stock]
    for resource in range(len(choice.load)):
        choice.load[resource] += modes.load[mode, resource] - modes.load[old, resource]
    return old


@inline
def overdraft(modes: Modes, choice: Choice) -> float:
    """Return by how much the stocks are overdrawn, in typical differences between two modes."""
    total = 0.0
    for stock in range(len(choice.left)):
        total += max(-choice.left[stock], 0) * modes.stock_scale[stock]
    return total


@inline
def overdraft_with(modes: Modes, choice: Choice, mode: int) -> float:
    """Return the overdraft that a switch to this mode would leave."""
    old = at(choice.mode, at(modes.activity, mode))
    total = 0.0
    for stock in range(len(choice.left)):
        left = choice.left[stock] + modes.use[old, stock] - modes.use[mode, stock]
        total += max(-left, 0) * modes.stock_scale[stock]
    return total


@helper
def repair(modes: Modes, choice: Choice, tries: int, rng: Rng, halt: Halt) -> int:
    """Switch modes until no stock is overdrawn. Return the tries made, which is all if it fails.

    With two stocks or more, that is NP-complete. This is a random walk, drawn to thrifty modes.
    """
    current = overdraft(modes, choice)
    for made in range(tries):
        if current == 0:
            return made
        if made > _UNHALTED_TRIES * len(modes.activity) and halted(halt):
            break
        mode = below(rng, len(modes.activity))
        trial = overdraft_with(modes, choice, mode)
        more_waste = modes.waste[mode] - modes.waste[choice.mode[modes.activity[mode]]]
        if trial + _WASTE_WEIGHT * more_waste <= current - _REPAIR_HEAT * math.log(uniform(rng)):
            switch(modes, choice, mode)
            current = trial
    return tries
