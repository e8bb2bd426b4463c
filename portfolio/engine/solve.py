"""A solve from start to end: plan, then stages that share one executor, clock and state."""

import math
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial

from joblib import cpu_count

from portfolio.allocators import make_allocator
from portfolio.allocators.tally import FEASIBLE, MEAN, TOLD, gumbel_fit, new_tally
from portfolio.engine.clock import Clock
from portfolio.engine.executor import Executor
from portfolio.engine.line_up import choose_arms
from portfolio.engine.pool import admit
from portfolio.engine.result import ArmResult, Progress, Result, Status, StopReason
from portfolio.engine.runs import Runs, run_seed
from portfolio.engine.settings import Settings
from portfolio.engine.state import ArmRecord, ExactRecord, State
from portfolio.engine.worker import checked
from portfolio.errors import InvalidSolution
from portfolio.jit import ints
from portfolio.protocols import Job, Outcome, Plan, Problem, Request, Solution

_PROGRESS_INTERVAL = 0.1
#: How long planning may take to wrap up after Ctrl-C.
_PLANNING_GRACE = 0.6


class Solve:
    """One solve. Building it checks the options; ``run`` does the work."""

    def __init__(
        self,
        problem: Problem,
        settings: Settings,
        initial: Solution | None = None,
        on_progress: Callable[[Progress], None] | None = None,
        started: float | None = None,
    ) -> None:
        self._problem, self._settings, self._initial = problem, settings, initial
        self._on_progress, self._shown_at = on_progress, -math.inf
        self._clock = Clock(settings.time_limit, started or time.perf_counter())
        self._workers: int = settings.workers or cpu_count()
        self._chosen = None
        if settings.arms is not None:
            self._chosen = choose_arms(problem, settings.arms, settings.combine)
        make_allocator(settings.allocator, 1, 1)
        self._notes: list[str] = []
        self._runs: Runs | None = None
        self._adopt(Plan(None, ()))

    @property
    def best(self) -> Solution | None:
        return self._state.best

    def run(self) -> Result:
        clock = self._clock
        with clock.running(), closing(Executor(self._workers, clock, self._show)) as executor:
            self._learn("initial", Outcome(self._initial))
            reason = self._search(executor) if self._prepare(executor) else "interrupt"
            if self._state.best is None and reason in ("time-limit", "interrupt"):
                self._learn("construction", self._plan.fallback())
        return self._result(reason)

    def _adopt(self, plan: Plan) -> None:
        settings, count = self._settings, len(plan.arms)
        drifting = [i for i, arm in enumerate(plan.arms) if arm.role == "seeded"]
        seed = run_seed(settings.seed, -2)
        self._plan = plan
        self._allocator = make_allocator(
            settings.allocator, count, settings.planned_runs, seed, drifting
        )
        records = [ArmRecord() for _ in plan.arms]
        exact = ExactRecord(plan.exact.span)
        self._state = State(records, new_tally(count), self._allocator.tally, exact)

    def _prepare(self, executor: Executor) -> bool:
        """Plan on a worker thread, so that Ctrl-C need not wait for a library call."""
        planning = executor.threads.submit(self._make_plan)
        while not executor.wait([planning], _PLANNING_GRACE):
            if self._clock.interrupted:
                return False
        plan, backend = planning.result()
        self._clock.leave_a_moment()
        self._adopt(plan)
        for source, outcome in {"initial": Outcome(self._initial), **plan.known}.items():
            self._learn(source, outcome)
        if plan.cause:
            self._notes.append(plan.cause)
        executor.load(self._problem, plan.model, backend)
        return True

    def _make_plan(self) -> tuple[Plan, str]:
        settings, clock = self._settings, self._clock
        request = Request(
            budget=None if settings.is_timed else settings.planned_runs,
            time_left=lambda: max(clock.left(), 1e-3),
            workers=self._workers,
            effort=settings.effort,
            combine=settings.combine,
            arms=self._chosen,
            initial=self._initial,
            seed=run_seed(settings.seed, -3),
            halt=clock.halt,
        )
        plan = self._problem.plan(request)
        backend = settings.backend or (
            "loky" if any(arm.holds_gil for arm in plan.arms) else "threading"
        )
        if backend != "threading":
            # Compile here, once, and not in every worker: a halted run returns at once.
            for arm in plan.arms:
                with suppress(Exception):
                    arm.run(plan.model, Job(0, plan.effort, ints(1, 1)))
        return plan, backend

    def _search(self, executor: Executor) -> StopReason:
        plan, clock = self._plan, self._clock
        runs = Runs(plan, self._settings, self._state, self._allocator, executor, clock)
        self._runs = runs
        while True:
            reason = runs.advance(until=clock.elapsed() + clock.left() * plan.runs_share)
            hurried = not runs.ended() and self._combine(executor, runs)
            if runs.ended() or reason != "time-limit" or not self._settings.is_timed:
                break
        reason = runs.ended() or ("time-limit" if hurried and reason == "budget" else reason)
        if reason in ("time-limit", "interrupt"):
            clock.halt[0] = 1
            runs.collect_halted()
        return reason

    def _combine(self, executor: Executor, runs: Runs) -> bool:
        """Run the second stage. Return whether the time limit changed its course."""
        plan, state, clock = self._plan, self._state, self._clock
        if plan.combiner is None or len(state.pool) < 2:
            return False
        began, allowed = clock.elapsed(), clock.left()
        pool = [member.solution for member in state.pool]
        making = executor.threads.submit(partial(plan.combiner, pool))
        if not executor.wait([making]):
            return True
        combiner = making.result()
        state.combining, going = combiner.state, True
        with suppress(TimeoutError):
            while going and not runs.ended():
                going = combiner.step(executor.spread, (clock.elapsed() - began) / allowed)
                runs.collect_finished()
                try:
                    self._learn("combining", Outcome(combiner.take_improvement()))
                except InvalidSolution as error:
                    self._notes.append(
                        f"Combining gave an invalid solution and was stopped: {error}"
                    )
                    break
        state.combining = {}
        if state.best is not None and state.cost is not None:
            admit(state.pool, plan.pool_size, state.cost, state.best)
        return bool(combiner.state["hurried"])

    def _learn(self, source: str, outcome: Outcome) -> None:
        report = checked(self._problem, outcome, time.perf_counter())
        self._state.learn(source, report)
        if report.solution is not None and report.cost is not None and source != "combining":
            admit(self._state.pool, self._plan.pool_size, report.cost, report.solution)

    def _show(self) -> None:
        now, clock, state = time.perf_counter(), self._clock, self._state
        if self._on_progress is None or now - self._shown_at < _PROGRESS_INTERVAL:
            return
        self._shown_at = now
        stage = "combining" if state.combining else "running" if self._runs else "preparing"
        share = max(clock.elapsed() / clock.limit, state.told / (self._settings.budget or math.inf))
        self._on_progress(
            Progress(
                "compiling" if clock.compiling else stage,  # type: ignore[arg-type]
                clock.elapsed(),
                min(share, 1.0),
                state.told,
                state.cost,
                state.lower_bound,
                self._arm_results(),
            )
        )

    def _arm_results(self) -> tuple[ArmResult, ...]:
        totals, results = self._state.totals, []
        for i, (arm, own) in enumerate(zip(self._plan.arms, self._state.arms, strict=True)):
            row = totals.arms[i].tolist()
            mean = row[MEAN] if row[FEASIBLE] else None
            location, scale = gumbel_fit(totals, i) or (None, None)
            results.append(
                ArmResult(arm.name, int(row[TOLD]), own.best, mean, location, scale, own.error)
            )
        return tuple(results)

    def _result(self, reason: StopReason) -> Result:
        state, settings, workers = self._state, self._settings, self._workers
        status: Status
        if state.best is None:
            status = "infeasible" if state.is_proved else "unknown"
        else:
            status = "optimal" if state.is_proved else "feasible"
        arms, window = self._arm_results(), settings.window_for(workers)
        notes = self._notes + [f"{arm.name} was dropped: {arm.error}" for arm in arms if arm.error]
        busy = None
        if state.told:
            busy = min(state.busy_seconds / (workers * state.run_stage_seconds), 1.0)
        if busy and (window < workers or (window < 2 * workers and busy < 0.8 and workers > 1)):
            notes.append(
                f"A window of {window} runs left some of the {workers} workers idle. "
                f"Try --window {4 * workers} or a larger budget."
            )
        return Result(
            problem=self._problem.kind,
            instance=self._problem.name,
            status=status,
            cost=state.cost,
            lower_bound=state.cost if state.is_proved else state.lower_bound,
            best_fresh_cost=state.best_fresh_cost,
            winner=state.winner,
            runs=state.told,
            seconds=round(self._clock.elapsed(), 3),
            seed=settings.seed,
            allocator=settings.allocator,
            stopped_by=reason,
            workers=workers,
            window=window,
            busy=busy and round(busy, 3),
            arms=arms,
            notes=tuple(notes),
            solution=None if state.best is None else self._problem.describe(state.best),
        )
