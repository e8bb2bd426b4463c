"""The arms for flow shops."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from portfolio.core.arm import Arm, ArmOutput, RunContext
from portfolio.core.parameters import Parameter
from portfolio.kernels.jit import Ints
from portfolio.problems.scheduling import features
from portfolio.problems.scheduling.flow_shop.annealing import anneal
from portfolio.problems.scheduling.flow_shop.cp_sat_arms import cp_sat_arms
from portfolio.problems.scheduling.flow_shop.descent import descend_by_beams
from portfolio.problems.scheduling.flow_shop.insertion import iterated_greedy, neh
from portfolio.problems.scheduling.flow_shop.model import FlowShopModel
from portfolio.problems.search.arms import from_member, search_arm
from portfolio.problems.search.crossover import order_crossover
from portfolio.problems.search.sampling import Sample, best_sample

Start = Callable[[FlowShopModel, RunContext], Ints]

_REMOVED = Parameter(4, 1, 1000, whole=True)
_HEAT = Parameter(0.04, 0, 100)
#: The range of annealing's first temperature, as shares of the scatter of the times. A short run
#: from a member has a wider one.
_ANNEALING_HEAT = (0.12, 0.16)
_REHEAT = (0.04, 0.2)
#: It takes more heat to move a job with a very long operation. With up to so many jobs, a run has
#: the time to cool down from there.
_FEW_JOBS = 80
_HIGHEST_POWER_OF_LUMPINESS = 1.5
#: The noise of NEH: for the start of a search, and for sampling.
_START_NOISE = 0.3
_SAMPLING_NOISE = 0.5
#: The work of a sample beside its insertions: a fixed part, and per machine.
_SAMPLE_WORK = 50_000
_MACHINE_WORK = 5000
#: Perturbing shuffles so many jobs in a row.
_SHUFFLED = 8


def _from_neh(model: FlowShopModel, context: RunContext) -> Ints:
    return neh(model, context.seed, _START_NOISE, context.halt).order


def _from_member_or_neh(model: FlowShopModel, context: RunContext) -> Ints:
    return from_member(model, context) if context.parents else _from_neh(model, context)


def _shuffled(start: Start, model: FlowShopModel, context: RunContext) -> Ints:
    """Shuffle a short stretch of another start's order."""
    order = start(model, context)
    rng = np.random.default_rng(context.seed)
    first = rng.integers(max(len(order) - _SHUFFLED, 0) + 1)
    rng.shuffle(order[first : first + _SHUFFLED])
    return order


def _crossed(model: FlowShopModel, context: RunContext) -> Ints:
    """Begin as one member does, and take the other jobs in the order of another."""
    first, second = (model.encode(parent) for parent in context.parents)
    cut = int(np.random.default_rng(context.seed).integers(len(first)))
    return order_crossover(first, second, 0, cut)


def _greedy(
    start: Start,
    model: FlowShopModel,
    context: RunContext,
    *,
    removed: int = int(_REMOVED.default),
    heat: float = _HEAT.default,
) -> ArmOutput:
    order = start(model, context)
    work = model.run_length.work(context.effort)
    best = iterated_greedy(model, order, removed, heat, work, context.seed, context.halt)
    return ArmOutput(model.timed(best))


def _annealing(
    heats: tuple[float, float], start: Start, model: FlowShopModel, context: RunContext
) -> ArmOutput:
    rng = np.random.default_rng(context.seed)
    heat = float(np.exp(rng.uniform(*np.log(heats))))
    if model.data.num_jobs <= _FEW_JOBS:
        heat *= model.lumpiness ** rng.uniform(0, _HIGHEST_POWER_OF_LUMPINESS)
    work = model.run_length.work(context.effort)
    best = anneal(model, start(model, context), heat, work, context.seed, context.halt)
    return ArmOutput(model.timed(best))


def _beam(start: Start, model: FlowShopModel, context: RunContext) -> ArmOutput:
    rng = np.random.default_rng(context.seed)
    work = model.run_length.work(context.effort)
    best, bound = descend_by_beams(model, start(model, context), work, rng, context.halt)
    return ArmOutput(model.timed(best), model.data.in_units(bound))


def _sampling(model: FlowShopModel, context: RunContext) -> ArmOutput:
    rng = np.random.default_rng(context.seed)
    overhead = _SAMPLE_WORK + _MACHINE_WORK * model.data.num_machines

    def draws() -> Iterator[Sample[Ints]]:
        while True:
            built = neh(model, int(rng.integers(2**63)), _SAMPLING_NOISE, context.halt)
            yield Sample(built.order, built.makespan, built.work + overhead, reserve=built.work)

    best = best_sample(draws(), model.run_length.work(context.effort), context.halt)
    return ArmOutput(model.timed(best))


_MEMBER = (_from_neh, from_member)
_PERTURBED = (partial(_shuffled, _from_neh), partial(_shuffled, from_member))
_CROSSED = (*_PERTURBED, _crossed)

_HONOURS = (
    features.MACHINES,
    features.SEVERAL_MACHINES,
    features.ROUTES,
    features.ONE_JOB_ORDER,
    features.MAKESPAN_OBJECTIVE,
)
_ARMS = (
    search_arm(
        "iterated-greedy",
        "NEH, then iterated greedy",
        _greedy,
        [_from_neh],
        removed=_REMOVED,
        heat=_HEAT,
    ),
    search_arm("beam", "beam search from both ends of the order", _beam, [_from_neh]),
    Arm("neh", "the best of many NEH orders, with noise on the jobs' lengths", _sampling),
    search_arm("continue", "iterated greedy from a member", _greedy, _MEMBER),
    search_arm("perturb", "iterated greedy after a local shuffle", _greedy, _PERTURBED),
    search_arm("relink", "iterated greedy from a cross of two members", _greedy, _CROSSED),
    search_arm("beam-below", "beam search for an order shorter than a member", _beam, _MEMBER),
    Arm(
        "wide-beam",
        "ever wider beams under the best makespan, which can prove it",
        partial(_beam, _from_member_or_neh),
        role="exact",
    ),
    search_arm(
        "annealing", "NEH, then annealing", partial(_annealing, _ANNEALING_HEAT), [_from_neh]
    ),
    search_arm("re-annealing", "annealing from a member", partial(_annealing, _REHEAT), _MEMBER),
    Arm(
        "slow-annealing",
        "ever longer annealing from the best order",
        partial(_annealing, _ANNEALING_HEAT, _from_member_or_neh),
        role="exact",
    ),
    *cp_sat_arms(_from_member_or_neh),
)
ARMS = features.honouring(_HONOURS, _ARMS)
