"""The arms for flow shops."""

from collections.abc import Callable
from functools import partial

import numpy as np

from portfolio.core.arm import Arm, ArmOutput, RunContext
from portfolio.core.parameters import Parameter
from portfolio.kernels.jit import Ints
from portfolio.problems.scheduling import features
from portfolio.problems.scheduling.flow_shop.cp_sat_arms import cp_sat_arms
from portfolio.problems.scheduling.flow_shop.descent import descend_by_beams
from portfolio.problems.scheduling.flow_shop.insertion import iterated_greedy, neh
from portfolio.problems.scheduling.flow_shop.model import FlowShopModel
from portfolio.problems.scheduling.work import standard_work

Start = Callable[[FlowShopModel, RunContext, np.random.Generator], Ints]

_REMOVED, _HEAT = 4, 0.04


def _member(
    model: FlowShopModel, context: RunContext, rng: np.random.Generator | None = None
) -> Ints:
    return (
        model.encode(context.parents[0])
        if context.parents
        else neh(model, context.seed, 0.3, context.halt)[0]
    )


def _perturbed(model: FlowShopModel, context: RunContext, rng: np.random.Generator) -> Ints:
    """Shuffle a short stretch of a member's order."""
    order = _member(model, context)
    first = rng.integers(max(len(order) - 7, 1))
    rng.shuffle(order[first : first + 8])
    return order


def _relinked(model: FlowShopModel, context: RunContext, rng: np.random.Generator) -> Ints:
    """Begin as one member does, and take the other jobs in the order of another."""
    if len(context.parents) < 2:
        return _perturbed(model, context, rng)
    a, b = map(model.encode, context.parents)
    front = a[: rng.integers(len(a))]
    return np.concatenate((front, b[~np.isin(b, front)]))


def _sampling(model: FlowShopModel, context: RunContext) -> ArmOutput:
    rng, left = np.random.default_rng(context.seed), standard_work(model.data, context.effort)
    orders = []
    while True:
        order, work = neh(model, int(rng.integers(2**63)), 0.5, context.halt)
        orders.append(order)
        left -= work + 50_000 + 5000 * model.data.num_machines
        if left < work or context.halt[0]:
            return ArmOutput(model.timed(min(orders, key=model.makespan)))


def _greedy(
    start: Start,
    model: FlowShopModel,
    context: RunContext,
    *,
    removed: int = _REMOVED,
    heat: float = _HEAT,
) -> ArmOutput:
    order = start(model, context, np.random.default_rng(context.seed))
    work = standard_work(model.data, context.effort)
    return ArmOutput(
        model.timed(iterated_greedy(model, order, removed, heat, work, context.seed, context.halt))
    )


def _beam(model: FlowShopModel, context: RunContext) -> ArmOutput:
    rng, work = np.random.default_rng(context.seed), standard_work(model.data, context.effort)
    order, bound = descend_by_beams(model, _member(model, context), work, rng, context.halt)
    return ArmOutput(model.timed(order), model.data.in_units(bound))


_HONOURS = (
    features.MACHINES,
    features.SEVERAL_MACHINES,
    features.ROUTES,
    features.ONE_JOB_ORDER,
    features.MAKESPAN_OBJECTIVE,
)
_ARMS = (
    Arm(
        "iterated-greedy",
        "NEH, then iterated greedy",
        partial(_greedy, _member),
        parameters={
            "removed": Parameter(_REMOVED, 1, 1000, whole=True),
            "heat": Parameter(_HEAT, 0, 100),
        },
    ),
    Arm("beam", "beam search from both ends of the order", _beam),
    Arm("neh", "the best of many NEH orders, with noise on the jobs' lengths", _sampling),
    Arm("continue", "iterated greedy from a member", partial(_greedy, _member), "seeded", 1),
    Arm(
        "perturb",
        "iterated greedy after a local shuffle",
        partial(_greedy, _perturbed),
        "seeded",
        1,
    ),
    Arm(
        "relink",
        "iterated greedy from a cross of two members",
        partial(_greedy, _relinked),
        "seeded",
        2,
    ),
    Arm("beam-below", "beam search for an order shorter than a member", _beam, "seeded", 1),
    Arm(
        "wide-beam", "ever wider beams under the best makespan, which can prove it", _beam, "exact"
    ),
    *cp_sat_arms(_member),
)
ARMS = features.honouring(_HONOURS, _ARMS)
