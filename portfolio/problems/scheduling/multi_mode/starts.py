"""The lists of modes that searches start from."""

import numpy as np

from portfolio.core.arm import RunContext, Solution
from portfolio.kernels.jit import Ints, ints, new_rng
from portfolio.problems.scheduling.multi_mode.annealing import Annealing, anneal
from portfolio.problems.scheduling.multi_mode.model import MultiModeModel, relative
from portfolio.problems.scheduling.project.crossover import cross_lists

#: How far chance goes in drawing a mode, beside its duration and regret as shares of their means.
_MODE_NOISE = 0.3


def first_schedule(model: MultiModeModel) -> Solution | None:
    """Return a schedule that takes no search, unless the stocks are too tight for that."""
    listed_modes = _drawn(model, np.random.default_rng(0))
    justified = anneal(model.modes, listed_modes, Annealing(plain_passes=3), new_rng(0), ints(1))
    return model.solution(justified)


def _drawn(model: MultiModeModel, rng: np.random.Generator) -> Ints:
    """Draw modes that are short or thrifty, and list them with long tails first."""
    modes = model.modes
    duration = modes.placing.duration
    haste = rng.random() ** 2
    score = haste * relative(duration) + (1 - haste) * modes.regret
    score += _MODE_NOISE * rng.random(len(score))
    mode = np.lexsort((score, modes.activity))[modes.first[:-1]]
    heads, tails = modes.links.head.reshape(2, -1)
    # Any mix of earliest and latest starts follows the links.
    lateness = rng.uniform(0.5, 1)
    return model.list_of(mode, (1 - lateness) * heads - lateness * (tails + modes.links.duration))


def sampled(model: MultiModeModel, context: RunContext) -> Ints:
    return _drawn(model, np.random.default_rng(context.seed))


def crossed(model: MultiModeModel, context: RunContext) -> Ints:
    """Take a stretch of the list, with its modes, from a second member."""
    activity = model.modes.activity
    first, second = (model.encode(parent) for parent in context.parents)
    rng = np.random.default_rng(context.seed)
    child, crossed = cross_lists(activity[first], activity[second], rng)
    first_mode, second_mode = (model.listed(parent).mode for parent in context.parents)
    listed_modes = first_mode[child]
    listed_modes[crossed] = second_mode[child[crossed]]
    return listed_modes
