"""Neighbourhood search on any CP-SAT model. Copy this file, and call ``search`` with your model.

One arm solves the whole model for a short while. The other fixes a share of the variables to their
values in the best solution, and solves for the rest. The solve learns which share, and which kind
of neighbourhood, suit the model. A solution is a list with a value for each variable, by its index.
"""

import math
import random
from dataclasses import dataclass
from functools import lru_cache

from ortools.sat.python import cp_model

import portfolio


@dataclass(frozen=True)
class Instance:
    """A model in a form that can be sent to workers, which a ``CpModel`` cannot."""

    text: str
    decisions: tuple[int, ...]  #: the indices of the variables that may be fixed
    maximises: bool


def search(model, budget=None, *, decisions=None, work=0.05, **options):
    """Return a ``portfolio.Result``. A variable's value is ``solution["payload"][x.index]``.

    Args:
        model: A ``CpModel``. It is not changed.
        budget: The number of runs. Without a time limit, the result can be repeated.
        decisions: The variables that may be fixed. Leave out those that follow from others: fixing
            them holds the others in place too. By default, all but the objective's.
        work: The length of a run, in CP-SAT's deterministic time, whose unit is a few seconds.
        options: As for ``portfolio.solve``, such as ``time_limit``, ``initial`` and ``out``.
    """
    if fault := model.validate():
        raise portfolio.InputError(f"the model is invalid: {fault.splitlines()[0]}")
    indices = _usual_decisions(model) if decisions is None else [x.index for x in decisions]
    instance = Instance(str(model.proto), tuple(indices), _maximises(model))
    arms = [
        portfolio.arm(whole, work=work),
        portfolio.arm(
            neighbourhood,
            parents=1,
            work=work,
            free=portfolio.between(0.02, 0.9, log=True),
            kind=portfolio.one_of("scattered", "consecutive", "close in value"),
        ),
    ]
    options.setdefault("name", "cp-sat")
    return portfolio.optimise(
        arms, budget, instance=instance, cost=objective, maximise=instance.maximises, **options
    )


def whole(instance, seed, work):
    """Solve the model as it is, so that its bound holds."""
    solver, status = _solved(_parsed(instance.text), seed, work)
    if status == cp_model.INFEASIBLE:
        return {"bound": -math.inf if instance.maximises else math.inf}
    if status not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        return None
    return _answer(solver, _plain(solver.best_objective_bound))


def neighbourhood(instance, seed, parents, work, free, kind):
    """Solve for a share of the decisions. Its bound holds only for that part, so none is given."""
    parent = parents[0]
    rng = random.Random(seed)
    order = rng.sample(instance.decisions, len(instance.decisions))
    if kind == "consecutive":
        # Variables that were made one after another usually belong together.
        order.sort()
    elif kind == "close in value":
        # In a schedule, this frees a window of time.
        order.sort(key=parent.__getitem__)
    first = rng.randrange(len(order) or 1)
    order = order[first:] + order[:first]
    fixed = order[math.ceil(free * len(order)) :]

    model = _with_values(instance, {index: parent[index] for index in fixed})
    model.proto.solution_hint.vars.extend(range(len(parent)))
    model.proto.solution_hint.values.extend(parent)
    solver, status = _solved(model, seed, work)
    return _answer(solver) if status in (cp_model.OPTIMAL, cp_model.FEASIBLE) else None


def objective(instance, values):
    """Return the objective of a solution, or None if it breaks the model."""
    if len(values) != len(_parsed(instance.text).proto.variables):
        return None
    solver, status = _solved(_with_values(instance, dict(enumerate(values))), 0, math.inf)
    return _plain(solver.objective_value) if status == cp_model.OPTIMAL else None


@lru_cache(maxsize=1)
def _parsed(text):
    model = cp_model.CpModel()
    model.proto.parse_text_format(text)
    return model


def _with_values(instance, values):
    """Return a copy of the model without its hints, with values for variables by their index."""
    model = _parsed(instance.text).clone()
    model.clear_hints()
    for index, value in values.items():
        equality = model.proto.constraints.add().linear
        equality.vars.append(index)
        equality.coeffs.append(1)
        equality.domain.extend([value, value])
    return model


def _solved(model, seed, work):
    solver = cp_model.CpSolver()
    # With one worker and deterministic time, a run gives the same result on any machine's load.
    solver.parameters.num_workers = 1
    solver.parameters.max_deterministic_time = work
    # The default search hardly depends on its seed.
    solver.parameters.search_branching = cp_model.PORTFOLIO_WITH_QUICK_RESTART_SEARCH
    solver.parameters.random_seed = seed
    # Otherwise CP-SAT would swallow Ctrl-C.
    solver.parameters.catch_sigint_signal = False
    return solver, solver.solve(model)


def _answer(solver, bound=None):
    return _plain(solver.objective_value), list(solver.response_proto.solution), bound


def _plain(number):
    """CP-SAT gives even a whole objective as a float."""
    return int(number) if number.is_integer() else number


def _maximises(model):
    proto = model.proto
    if proto.has_floating_point_objective():
        return proto.floating_point_objective.maximize
    return proto.has_objective() and proto.objective.scaling_factor < 0


def _usual_decisions(model):
    """Return all variables but the objective's, such as a makespan, unless those are most."""
    proto = model.proto
    everything = range(len(proto.variables))
    counted = set()
    if proto.has_floating_point_objective():
        counted = set(proto.floating_point_objective.vars)
    elif proto.has_objective():
        counted = set(proto.objective.vars)
    if 2 * len(counted) > len(everything):
        return everything
    return [index for index in everything if index not in counted]


def knapsacks(items, seed=0):
    """Return a model to try it on, which packs items within ten capacities, and its variables."""
    rng = random.Random(seed)
    model = cp_model.CpModel()
    taken = [model.new_bool_var(f"item {item}") for item in range(items)]
    sizes = [[rng.randint(1, 1000) for _ in taken] for _ in range(10)]
    for row in sizes:
        model.add(cp_model.LinearExpr.weighted_sum(taken, row) <= sum(row) // 4)
    values = [sum(column) // 10 + rng.randint(0, 500) for column in zip(*sizes, strict=True)]
    model.maximize(cp_model.LinearExpr.weighted_sum(taken, values))
    return model, taken


if __name__ == "__main__":
    model, taken = knapsacks(250)
    result = search(model, budget=60)
    values = result.solution["payload"]
    print(f"{sum(values[x.index] for x in taken)} items are worth {result.cost}.")
    print(f"No choice is worth more than {result.lower_bound}.", result.winner, result.parameters)
