"""Turns the state of a solve into what users see."""

from dataclasses import replace
from functools import partial
from typing import Any

from portfolio.allocators.tally import TOLD, gumbel_fit, mean_cost
from portfolio.core.problem import Problem
from portfolio.core.result import ArmResult, History, Result, Status, StopReason
from portfolio.core.settings import Settings
from portfolio.engine.state import State


def signed(cost: Any, sense: int) -> Any:
    return cost if cost is None or sense > 0 else 0 - cost


def arm_results(state: State, sense: int) -> tuple[ArmResult, ...]:
    results = []
    for i, arm in enumerate(state.arms):
        row = state.totals.arms[i].tolist()
        mean = mean_cost(state.totals, i)
        location, scale = gumbel_fit(state.totals, i) or (None, None)
        best, mean, location = (signed(cost, sense) for cost in (arm.best, mean, location))
        error = arm.error or (arm.last_failure if state.has_only_failed(i) else None)
        results.append(
            ArmResult(arm.name, int(row[TOLD]), best, mean, location, scale, error, arm.failures)
        )
    return tuple(results)


def _notes_on_failures(state: State) -> list[str]:
    notes = []
    for arm, runs in zip(state.arms, state.totals.arms[:, TOLD], strict=True):
        if arm.error:
            notes.append(f"{arm.name} was dropped: {arm.error}")
        elif arm.failures:
            notes.append(
                f"{arm.name} failed in {arm.failures} of {runs:.0f} runs: {arm.last_failure}"
            )
    for source, reason in state.refuted.items():
        if all(arm.name != source for arm in state.arms):
            notes.append(f"The bound from {source!r} was discarded: {reason}")
    return notes


def sum_up(
    problem: Problem,
    settings: Settings,
    state: State,
    reason: StopReason,
    notes: list[str],
    history: History,
) -> Result:
    status: Status
    workers = state.workers
    if state.best is None:
        status = "infeasible" if state.is_proved else "unknown"
    else:
        status = "optimal" if state.is_proved else "feasible"
    window, busy = settings.window_for(workers), None
    notes = notes + _notes_on_failures(state)
    if state.told and state.worker_seconds:
        busy = round(min(state.busy_seconds / state.worker_seconds, 1.0), 3)
        if window < workers or (workers > 1 and window < 2 * workers and busy < 0.8):
            notes.append(
                f"A window of {window} runs left some of the {workers} workers idle. "
                f"Try --window {4 * workers}, a larger budget, or batch."
            )
    history = replace(history, improvements=state.improvements)
    if state.best is not None:
        history.charts = partial(problem.charts, state.best)
        history.tables = partial(problem.tables, state.best)
    return Result(
        problem=problem.kind,
        instance=problem.name,
        status=status,
        description=problem.description,
        maximises=problem.sense < 0,
        cost=signed(state.cost, problem.sense),
        lower_bound=state.cost if state.is_proved else state.lower_bound,
        best_fresh_cost=signed(state.best_fresh_cost, problem.sense),
        winner=state.winner,
        runs=state.told,
        budget=settings.budget,
        time_limit=settings.time_limit,
        seconds=round(state.seconds, 3),
        features=tuple(problem.descriptors()),
        seed=settings.seed,
        allocator=settings.allocator,
        stopped_by=reason,
        workers=workers,
        window=window,
        busy=busy,
        arms=arm_results(state, problem.sense),
        notes=tuple(notes),
        solution=None if state.best is None else problem.describe(state.best),
        read=problem.account,
        history=history,
    )
