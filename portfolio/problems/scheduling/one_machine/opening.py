"""What a solve knows before any run: the best rule's order and, of a few jobs, the optimum."""

from portfolio.core.arm import ArmOutput, Halt
from portfolio.kernels.jit import Ints, new_rng
from portfolio.problems.scheduling.one_machine.dispatching import best_dispatched, order_cost
from portfolio.problems.scheduling.one_machine.model import TardinessModel
from portfolio.problems.scheduling.one_machine.search import local_search
from portfolio.problems.scheduling.one_machine.subsets import MOST_JOBS, optimal_order

#: The seeds of the searches for an order to beat. They also set which moves a search weighs.
_SEEDS = (0, 30, 60)
_EFFORT = 0.5


def opening(model: TardinessModel, halt: Halt) -> dict[str, ArmOutput]:
    """Return what is found without the arms, by its source."""
    order = best_dispatched(model.jobs, halt)
    known = {"dispatch rules": ArmOutput(model.timed(order))}
    if len(order) <= MOST_JOBS and order_cost(model.jobs, order) > model.bound:
        known["dynamic programming"] = _proved(model, order, halt)
    return known


def _proved(model: TardinessModel, order: Ints, halt: Halt) -> ArmOutput:
    """Return the optimum as a solution and a bound, or else only a good solution."""
    work = model.run_length.counted_work(_EFFORT)
    for seed in _SEEDS:
        order = local_search(model.jobs, order, work, work, new_rng(seed), halt).order
    optimal = optimal_order(model.jobs, order, halt)
    if optimal is None:
        return ArmOutput(model.timed(order))
    cost = int(order_cost(model.jobs, optimal))
    return ArmOutput(model.timed(optimal), model.data.cost_in_units(cost))
