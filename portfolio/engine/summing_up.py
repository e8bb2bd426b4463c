"""Turns the state of a solve into what users see."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from portfolio.core.moments import Gumbel
from portfolio.core.problem import Problem
from portfolio.core.result import ArmResult, History, Result, Status, StopReason, signed
from portfolio.core.settings import Settings
from portfolio.engine.arm_record import ArmRecord
from portfolio.engine.incumbent import Incumbent
from portfolio.engine.state import State

#: Workers that were busy for less than this share of the time may have lacked runs.
_BUSY_ENOUGH = 0.8
#: Runs are said to differ widely in length by this factor.
_WIDE_DIFFERENCE = 10
#: Below so many seconds, the length of a run is mostly noise.
_MEASURABLE = 0.005


def sum_up(
    problem: Problem,
    settings: Settings,
    state: State,
    reason: StopReason,
    notes: Sequence[str],
    history: History,
) -> Result:
    """Return the result of a solve, whether it has just ended or was read from its record."""
    best = state.incumbent
    window = settings.window_for(state.workers)
    busy = _busy_share(state)
    history = replace(history, improvements=best.improvements)
    best_fresh_cost = state.best_fresh_cost if state.best_fresh_unserved == best.unserved else None
    if best.solution is not None:
        history.topics = partial(problem.topics, best.solution)
        history.rows = partial(problem.rows, best.solution)
        history.overview = partial(problem.overview, best.solution)
    return Result(
        problem=problem.kind,
        instance=problem.name,
        status=_status(best),
        description=problem.description,
        maximises=problem.sense < 0,
        cost=signed(best.cost, problem.sense),
        lower_bound=signed(best.cost if best.is_proved else best.lower_bound, problem.sense),
        best_fresh_cost=signed(best_fresh_cost, problem.sense),
        unserved=best.unserved,
        least_unserved=best.least_unserved,
        winner=best.source,
        parameters=dict(best.parameters),
        runs=state.told,
        budget=settings.budget,
        time_limit=settings.time_limit,
        seconds=round(state.seconds, 3),
        features=tuple(problem.descriptors()),
        seed=settings.seed,
        allocator=settings.allocator.text,
        stopped_by=reason,
        workers=state.workers,
        window=window,
        busy=busy,
        arms=arm_results(state, problem.sense),
        notes=(
            *notes,
            *_notes_on_no_solution(best),
            *_notes_on_partial(problem, best),
            *_notes_on_failures(state),
            *_notes_on_idling(busy, window, state.workers),
        ),
        solution=None if best.solution is None else problem.describe(best.solution),
        objectives=None if best.solution is None else problem.objectives(best.solution),
        read=problem.account,
        history=history,
    )


def arm_results(state: State, sense: int) -> tuple[ArmResult, ...]:
    """Return what each arm has done so far."""
    return tuple(_arm_result(arm, state.origin or 0.0, sense) for arm in state.arms)


def notes_on_lengths(state: State) -> list[str]:
    """Return a note if the arms' runs differ so much that counting them is unfair."""
    lengths = [arm.seconds / arm.runs for arm in state.arms if arm.runs]
    if not lengths or max(lengths) <= _WIDE_DIFFERENCE * max(min(lengths), _MEASURABLE):
        return []
    return [
        "The arms' runs differ widely in length, and a budget counts them all alike. "
        "With --time-limit, they are judged per second."
    ]


def _arm_result(arm: ArmRecord, origin: float, sense: int) -> ArmResult:
    mean = origin + arm.costs.mean
    fit = Gumbel.by_moments(mean, arm.costs.deviation) if arm.costs.count >= 2 else None
    return ArmResult(
        name=arm.name,
        runs=arm.runs,
        best=signed(arm.best, sense),
        mean=signed(mean, sense) if arm.costs.count else None,
        gumbel_location=None if fit is None else signed(fit.location, sense),
        gumbel_scale=None if fit is None else fit.scale,
        error=arm.error or (arm.last_failure if arm.has_only_failed else None),
        failures=arm.failures,
        parameters=dict(arm.best_parameters),
        unserved=arm.unserved,
    )


def _status(best: Incumbent) -> Status:
    if best.solution is None:
        return "infeasible" if best.is_proved else "unknown"
    if best.unserved:
        return "partial"
    return "optimal" if best.is_proved else "feasible"


def _busy_share(state: State) -> float | None:
    if not state.told or not state.worker_seconds:
        return None
    return round(min(state.busy_seconds / state.worker_seconds, 1.0), 3)


def _notes_on_no_solution(best: Incumbent) -> list[str]:
    if best.solution is not None:
        return []
    notes = [best.cause] if best.cause else []
    if best.shortfall:
        notes.append(best.shortfall.words)
    return notes


def _notes_on_partial(problem: Problem, best: Incumbent) -> list[str]:
    if best.solution is None or not best.unserved:
        return []
    if best.unserved == best.least_unserved:
        proof = "No plan leaves out fewer."
    elif best.least_unserved:
        proof = f"Every plan leaves out at least {best.least_unserved}."
    else:
        proof = "It is not proved that no plan serves all; a longer search may find one."
    return [f"The plan leaves out {problem.unserved_words(best.solution)}. {proof}"]


def _notes_on_failures(state: State) -> list[str]:
    notes = []
    for arm in state.arms:
        if arm.error:
            notes.append(f"{arm.name} was dropped: {arm.error}")
        elif arm.failures:
            count = f"{arm.failures} of {arm.runs} runs"
            notes.append(f"{arm.name} failed in {count}: {arm.last_failure}")
    for source, reason in state.incumbent.refuted.items():
        if all(arm.name != source for arm in state.arms):
            notes.append(f"The bound from {source!r} was discarded: {reason}")
    return notes


def _notes_on_idling(busy: float | None, window: int, workers: int) -> list[str]:
    if busy is None:
        return []
    was_tight = workers > 1 and window < 2 * workers and busy < _BUSY_ENOUGH
    if window >= workers and not was_tight:
        return []
    return [
        f"A window of {window} runs left some of the {workers} workers idle. "
        f"Try --window {4 * workers}, a larger budget, or batch."
    ]
