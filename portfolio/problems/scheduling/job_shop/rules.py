"""Dispatch rules: the textbook's, and ones with random weights."""

from collections.abc import Iterator

import numpy as np

from portfolio.core.arm import Halt
from portfolio.kernels.jit import Floats, Ints
from portfolio.problems.scheduling.bounds import heads_and_tails
from portfolio.problems.scheduling.job_shop.dispatch import Rule, dispatch
from portfolio.problems.scheduling.job_shop.graph import FORWARD
from portfolio.problems.scheduling.job_shop.model import JobShopModel, Sequencing
from portfolio.problems.scheduling.job_shop.sampling import follow_rule

#: Usual weights of ``feeding_rule``, in the order of its parameters.
USUAL_FEEDING = (3.0, 15.0, 2.0, 0.05)
#: Up to so many jobs times options, there is time to choose machines at the last moment.
_MOST_LOOKS = 20_000_000


def per_operation(model: JobShopModel, per_task: Ints | Floats) -> Floats:
    """Return keys, which are by operation, from values by task."""
    keys = np.zeros(len(model.balanced))
    keys[model.numbers] = per_task
    return keys


def work_after(model: JobShopModel, direction: int) -> Floats:
    """Return the work that each operation's job has left after it, in a direction."""
    head, _, tail = heads_and_tails(model.data)
    return per_operation(model, tail if direction == FORWARD else head)


def textbook_rules(model: JobShopModel) -> Iterator[Rule]:
    """Yield most work left, most operations left, FIFO, SPT and LPT. Ties go to the first job."""
    data = model.data
    _, duration, tail = heads_and_tails(data)
    operations_left = data.first_task[data.job_of + 1] - np.arange(data.num_tasks)
    tie_break = data.job_of / data.num_jobs
    keys_and_arrival_weights = (
        (-(duration + tail), 0.0),
        (-operations_left, 0.0),
        (0, 1.0),
        (duration, 0.0),
        (-duration, 0.0),
    )
    for keys, arrival in keys_and_arrival_weights:
        yield Rule(per_operation(model, keys + tie_break), arrival=arrival)


def best_textbook_pass(model: JobShopModel, halt: Halt) -> Sequencing:
    """Return the best pass of any textbook rule. When halted, it makes no further one."""
    shortest = np.inf
    for sequencing, makespan in _textbook_passes(model):
        if makespan < shortest:
            shortest = makespan
            best = sequencing
        if halt[0] or shortest <= model.shop.bound:
            break
    return best


def _textbook_passes(model: JobShopModel) -> Iterator[tuple[Sequencing, int]]:
    """Yield each rule's schedule and makespan, once for each way to choose machines."""
    data = model.data
    for rule in textbook_rules(model):
        made = dispatch(model, rule)
        yield made.sequencing(model), made.makespan
        if not model.has_choice_of_stations:
            continue
        if data.num_jobs * data.num_modes <= _MOST_LOOKS:
            followed = follow_rule(model, rule)
            yield followed.sequencing, followed.makespan
        else:
            made = dispatch(model, rule._replace(reroutes=True))
            yield made.sequencing(model), made.makespan


def biased_rule(model: JobShopModel, degree: float, rng: np.random.Generator) -> Rule:
    """Return a random rule that favours most work left, by that work to the power ``degree``."""
    _, duration, tail = heads_and_tails(model.data)
    # Sorting under Gumbel noise is drawing without replacement, in proportion to the weights.
    keys = -degree * np.log(duration + tail + 1.0) - rng.gumbel(size=len(tail))
    reroutes = model.has_choice_of_stations and rng.random() < 0.5
    return Rule(per_operation(model, keys), reroutes=reroutes)


def feeding_rule(
    model: JobShopModel, direction: int, brevity: float, feeding: float, reach: float, slack: float
) -> Rule:
    """Return a rule that favours much work after an operation, and feeds starving stations.

    ``brevity`` is the weight of an operation's own duration, against it. The others are as in
    ``Rule``, with ``feeding`` and ``reach`` in mean durations.
    """
    duration = model.stations.duration[model.balanced]
    mean = float(model.stations.duration.mean()) + 1e-9
    keys = brevity * duration - work_after(model, direction)
    return Rule(keys, direction, feeding=feeding * mean, reach=reach * mean, slack=slack)
