"""Compares rivals by real solves, at equal runs or equal seconds."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from portfolio.core.comparison import InstanceResult, LiveSolve
from portfolio.core.errors import InputError
from portfolio.core.problem import Problem
from portfolio.core.result import signed
from portfolio.core.specs import ArmSpec, Spec
from portfolio.experiments.batch.result import BatchRow
from portfolio.experiments.compare.cases import Case, CostRange
from portfolio.experiments.compare.intervals import Band, finite_or_none, mean_interval
from portfolio.experiments.compare.live_solves import LiveSolves
from portfolio.experiments.compare.recording import fresh_arms
from portfolio.experiments.compare.rivals import Rival
from portfolio.experiments.compare.selection import ArmMeans
from portfolio.experiments.compare.tails import best_arm_is_heavy
from portfolio.experiments.compare.trial import (
    Findings,
    Trace,
    Trial,
    curves_of,
    low_median,
    sum_up_solves,
    trace,
)
from portfolio.io.tables.rows import Layout, read_rows
from portfolio.io.text import read_text
from portfolio.kernels.jit import Floats
from portfolio.storage.folder import PROGRESS, UNSERVED
from portfolio.storage.past_solves import runs_in

#: Each arm that is to be solved with alone, and the instances that have it.
ArmsAlone = dict[ArmSpec, list[str]]
_PROGRESS = Layout({name: name for name in ("seconds", "cost", UNSERVED)}, ["seconds", "cost"])


@dataclass(frozen=True)
class _Solve:
    """What a finished solve has saved. Costs are those that were minimised."""

    row: BatchRow
    costs: Floats  #: of its runs; the last is credited with what combining gained
    fresh: list[tuple[str, float]]  #: the arm and the cost of each fresh run
    improvements: Floats  #: the seconds and the cost of each new best; none without a time limit


def arms_alone(problems: Mapping[str, Problem], rivals: Sequence[Rival]) -> ArmsAlone:
    """Return the fresh arms of the rivals' line-ups. Of two with one name, the first counts."""
    instances: ArmsAlone = defaultdict(list)
    for name, problem in problems.items():
        arms: dict[str, ArmSpec] = {}
        for rival in rivals:
            with suppress(InputError):  # a line-up may have no fresh arm
                arms |= fresh_arms(problem, rival.settings.arms) | arms
        for arm in arms.values():
            instances[arm].append(name)
    return instances


def compare_live(
    problems: Mapping[str, Problem],
    rivals: Sequence[Rival],
    alone: ArmsAlone,
    trial: Trial,
    solver: LiveSolves,
) -> Findings:
    """Solve every instance with every rival, and with each of the arms alone."""
    rows = {rival.name: solver.of_rival(rival) for rival in rivals}
    rows_alone: dict[str, dict[str, list[BatchRow]]] = defaultdict(dict)
    for arm, instances in alone.items():
        rival = _alone(arm, rivals[0])
        for name, repeats in solver.of_arm(rival, instances).items():
            rows_alone[name][rival.name] = repeats

    findings = Findings()
    for name, problem in problems.items():
        # Only the solutions that leave out the least have costs that compare.
        groups = [*(rows[rival][name] for rival in rows), *rows_alone[name].values()]
        unserved = _least_unserved([row for repeats in groups for row in repeats])
        solves = {x: [_read(row, trial, unserved) for row in rows[x][name]] for x in rows}
        fresh = _fresh_runs(solves, rivals)
        case = Case(name, fresh, kind=problem.kind, sense=problem.sense, unserved=unserved)
        bests_alone = {
            arm: [_cost_of(row, unserved) for row in repeats]
            for arm, repeats in rows_alone[name].items()
        }
        cost_range = _cost_range(name, solves, bests_alone)
        findings.cases.append(case)
        findings.results += _sum_up(case, solves, cost_range, trial)
        findings.solves += [
            LiveSolve(
                name,
                rival,
                row.seed,
                row.cost,
                row.runs,
                row.seconds,
                str(row.folder),
                row.unserved,
            )
            for rival in rows
            for row in rows[rival][name]
        ]
        if bests_alone:
            findings.arms[name] = _means(bests_alone, cost_range)
    return findings


def _alone(arm: ArmSpec, first: Rival) -> Rival:
    """Return the rival that gives one arm all the runs, at the effort of the first rival."""
    settings = replace(
        first.settings, arms=(arm,), allocator=Spec.parse("round-robin"), combine=False
    )
    return Rival(arm.text if isinstance(arm, Spec) else arm.name, settings)


def _least_unserved(rows: Sequence[BatchRow]) -> int:
    return min((row.unserved for row in rows if row.cost is not None), default=0)


def _cost_of(row: BatchRow, unserved: int) -> float:
    """Return the cost that a solve minimised: infinite if it found nothing, or left out more."""
    if row.cost is None or row.unserved > unserved:
        return math.inf
    return float(signed(row.cost, -1 if row.maximises else 1))


def _read(row: BatchRow, trial: Trial, unserved: int) -> _Solve:
    folder = Path(str(row.folder))
    runs = list(runs_in(folder, unserved))
    costs = np.array([cost for _, cost, _ in runs] or [math.inf])
    is_solved = _cost_of(row, unserved) < math.inf
    if is_solved:
        costs[-1] = _cost_of(row, unserved)
    improvements = np.empty((0, 2))
    if trial.time_limit is not None and is_solved:
        saved = read_rows(read_text(folder / PROGRESS), _PROGRESS)
        kept = (x for x in saved if (x.number(UNSERVED) or 0) == unserved)
        improvements = np.array([(x.number("seconds"), x.number("cost")) for x in kept], float)
        improvements[:, 1] *= -1 if row.maximises else 1
    return _Solve(row, costs, [(arm, cost) for arm, cost, fresh in runs if fresh], improvements)


def _fresh_runs(solves: Mapping[str, list[_Solve]], rivals: Sequence[Rival]) -> dict[str, Floats]:
    """Return each arm's costs at the first rival's effort. At another, it is another arm."""
    costs = defaultdict(list)
    for rival in rivals:
        if rival.settings.effort == rivals[0].settings.effort:
            for solve in solves[rival.name]:
                for arm, cost in solve.fresh:
                    costs[arm].append(cost)
    return {arm: np.array(own) for arm, own in costs.items()}


def _cost_range(
    instance: str, solves: Mapping[str, list[_Solve]], bests_alone: Mapping[str, list[float]]
) -> CostRange:
    costs = np.concatenate([solve.costs for repeats in solves.values() for solve in repeats])
    if not np.isfinite(costs).any():
        # An arm alone may have served more than any rival did.
        costs = np.concatenate([costs, *bests_alone.values()])
    if not np.isfinite(costs).any():
        raise InputError(f"no run found a solution on {instance}; leave it out")
    return CostRange.of(costs)


def _means(bests: Mapping[str, list[float]], of_rivals: CostRange) -> ArmMeans:
    everything = np.concatenate([*bests.values(), of_rivals])
    worst = CostRange.of(everything).worst
    means = {arm: float(np.minimum(own, worst).mean()) for arm, own in bests.items()}
    return ArmMeans(means, [arm for arm, own in bests.items() if min(own) == math.inf])


def _sum_up(
    case: Case, solves: Mapping[str, list[_Solve]], cost_range: CostRange, trial: Trial
) -> list[InstanceResult]:
    """Return each rival's result on an instance."""
    finals = [[solve.costs.min() for solve in repeats] for repeats in solves.values()]
    bests = np.minimum(finals, cost_range.worst)
    target = float(np.median(bests)) if trial.target is None else case.sense * trial.target
    results = []
    for rival, repeats in solves.items():
        traces = [_trace(solve, trial, cost_range.worst, target) for solve in repeats]
        result = sum_up_solves(
            traces,
            live_band(case, curves_of(traces)),
            instance=case.name,
            allocator=rival,
            budget=trial.budget,
            cost_range=cost_range,
            target=target,
            unit=float(bests.std()) or 1.0,
        )
        runs = float(np.mean([solve.row.runs or 0 for solve in repeats]))
        seconds = float(np.mean([solve.row.seconds or 0 for solve in repeats]))
        result = replace(result, runs=runs, seconds=seconds)
        if trial.time_limit is not None:
            needed = np.array([_seconds_to(target, solve) for solve in repeats])
            result = replace(
                result,
                cumulative_reward=result.mean_reward * runs,
                seconds_to_target=finite_or_none(float(low_median(needed))),
            )
        results.append(result)
    return results


def _trace(solve: _Solve, trial: Trial, ceiling: float, target: float) -> Trace:
    """Return a solve's trace. Over seconds, its curve is NaN until it has a solution."""
    runs = len(solve.costs)
    if trial.time_limit is None:
        # A proof may have spared it some runs.
        return trace(solve.costs, np.minimum(trial.checkpoints, runs), ceiling, target)
    whole = trace(solve.costs, np.array([runs]), ceiling, target)
    if not len(solve.improvements):
        return whole._replace(curve=np.full(len(trial.checkpoints), ceiling))
    seconds, costs = solve.improvements.T
    curve = np.append(np.nan, costs)[np.searchsorted(seconds, trial.checkpoints, side="right")]
    # Work that the limit cuts off is handed in a moment after it.
    curve[-1] = whole.curve[-1]
    return whole._replace(curve=curve)


def _seconds_to(target: float, solve: _Solve) -> float:
    seconds, costs = solve.improvements.T
    return float(seconds[costs <= target].min(initial=math.inf))


def live_band(case: Case, curves: Floats) -> Band:
    """Return the interval around the mean of a few solves' curves.

    There is none if the fresh runs show a heavy tail, since a few solves would miss most of it.
    """
    checkpoint_count = curves.shape[1]
    if best_arm_is_heavy(case):
        return Band.unknown(checkpoint_count)
    low, high = mean_interval(curves)
    return Band(low, high, bias=np.zeros(checkpoint_count))
