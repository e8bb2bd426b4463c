"""Series of dispatching passes, in which each learns from those before it."""

from collections.abc import Iterator

import numpy as np

from portfolio.core.arm import Halt
from portfolio.kernels.jit import Floats
from portfolio.problems.scheduling.job_shop.dispatch import Dispatched, Rule, dispatch
from portfolio.problems.scheduling.job_shop.graph import BACKWARD, FORWARD, new_graph
from portfolio.problems.scheduling.job_shop.model import JobShopModel, Sequencing
from portfolio.problems.scheduling.job_shop.rules import USUAL_FEEDING, feeding_rule, work_after
from portfolio.problems.search.sampling import Sample, best_sample

#: The standard deviation of a step in the logarithm of a rule's weight.
_WEIGHT_STEP = 0.7
#: The range of the share of the keys that a pass renews.
_RATES = (0.05, 1.0)
#: The noise on the first keys, in mean durations, which makes runs differ.
_NOISE = 0.3

#: Keys for passes in each direction.
_Keys = dict[int, Floats]


def best_pass(
    model: JobShopModel, passes: Iterator[Dispatched], work: int, halt: Halt
) -> Sequencing:
    """Return the best schedule of a series, once the ``work`` is spent or the bound is met."""
    samples = (Sample(each, each.makespan, each.work) for each in passes)
    return best_sample(samples, work, halt, bound=model.shop.bound).sequencing(model)


def feeding_passes(model: JobShopModel, rng: np.random.Generator) -> Iterator[Dispatched]:
    """Yield passes of the feeding rule, with weights near those of the best pass so far."""
    direction = int(rng.choice([FORWARD, BACKWARD]))
    best_weights = np.array(USUAL_FEEDING)
    shortest = np.inf
    while True:
        weights = best_weights * rng.lognormal(0, _WEIGHT_STEP, len(best_weights))
        made = dispatch(model, feeding_rule(model, direction, *weights.tolist()))
        if made.makespan <= shortest:
            shortest = made.makespan
            best_weights = weights
        yield made


def passes_to_and_fro(
    model: JobShopModel, rng: np.random.Generator, start: Sequencing | None = None
) -> Iterator[Dispatched]:
    """Yield passes that run forward and backward in turn, from a schedule or from nothing.

    What starts late in one pass goes first in the next. So the work left after an operation comes
    to include its job's waiting, which no rule knows beforehand.
    """
    keys = _keys_of_work(model, rng) if start is None else _keys_of_schedule(model, start)
    choice = model.balanced if start is None else model.stations.choice[start.option]
    duration = model.stations.duration[choice]
    rate = np.exp(rng.uniform(*np.log(_RATES)))
    direction = int(rng.choice([FORWARD, BACKWARD]))
    while True:
        made = dispatch(model, Rule(keys[direction], direction), choice)
        yield made
        direction = -direction
        keys[direction] += rate * (duration - made.end - keys[direction])


def _keys_of_work(model: JobShopModel, rng: np.random.Generator) -> _Keys:
    noise = rng.normal(0, _NOISE * model.stations.duration.mean(), len(model.balanced))
    return {direction: noise - work_after(model, direction) for direction in (FORWARD, BACKWARD)}


def _keys_of_schedule(model: JobShopModel, sequencing: Sequencing) -> _Keys:
    graph = new_graph(model, sequencing)
    return {FORWARD: -graph.tail.astype(float), BACKWARD: -graph.end.astype(float)}
