"""A solve from start to end: a plan, then stages that share one executor, clock and state."""

import math
import time
from collections.abc import Callable
from contextlib import closing, nullcontext, suppress
from functools import partial
from typing import Any

from portfolio.allocators import make_allocator
from portfolio.allocators.experience import Experience
from portfolio.allocators.tally import TOLD, new_tally
from portfolio.core.arm import ArmOutput, Cost, RunContext, Solution
from portfolio.core.errors import InvalidSolution, WorkersLost
from portfolio.core.plan import Combiner, Plan, PlanRequest
from portfolio.core.problem import Problem
from portfolio.core.result import History, Progress, Result, RunRecord, StopReason
from portfolio.core.settings import Settings
from portfolio.engine.clock import Clock
from portfolio.engine.executor import Executor
from portfolio.engine.journal import Journal, Store
from portfolio.engine.line_up import choose_arms, place_arms
from portfolio.engine.pool import admit
from portfolio.engine.runs import Runs, run_seed, runners_of
from portfolio.engine.state import ArmRecord, State
from portfolio.engine.summing_up import arm_results, signed, sum_up
from portfolio.engine.worker import checked
from portfolio.kernels.jit import ints
from portfolio.solving.second_compiler import second_compiler
from portfolio.workers.backends import Backend, local_backend, usable_cores

_PROGRESS_INTERVAL = 0.1
#: How long planning may take to wrap up after Ctrl-C.
_PLANNING_GRACE = 0.6
NO_EXPERIENCE = "The experience knows none of the arms that ran, so the solve began without it."


class Solve:
    """One solve, new or from a ``saved`` state. Building it checks the options."""

    def __init__(
        self,
        problem: Problem,
        settings: Settings,
        started: float,
        initial: Solution | None = None,
        saved: dict[str, Any] | None = None,
        experience: Experience | None = None,
    ) -> None:
        self._problem, self._settings, self._initial = problem, settings, initial
        self._is_resumed = saved is not None
        self.state = State.from_data(saved) if saved else State([], new_tally(0), {})
        self.clock = Clock(settings.time_limit, started - self.state.seconds)
        self.history = History()
        own = {arm.name: arm for arm in settings.arms or () if not isinstance(arm, str)}
        names = [own.get(arm.name, arm.name) for arm in self.state.arms] or settings.arms
        self._chosen = None if names is None else choose_arms(problem, names, settings.combine)
        self._experience, self._allocator = experience, make_allocator(settings.allocator, 1, 1)
        self._plan = Plan(None, ())
        self.notes: list[str] = []
        self.lost: WorkersLost | None = None  #: why the workers ended the solve, if they did
        self._runs: Runs | None = None
        self._combiner: Combiner | None = None
        self._shown_at = -math.inf
        self._first_cost: Cost | None = None

    def run(
        self,
        backend: Backend | None = None,
        store: Store | None = None,
        on_progress: Callable[[Progress], None] | None = None,
    ) -> Result:
        """Without a back end, use threads, or processes if an arm holds the GIL."""
        self._journal, self._on_progress = Journal(store), on_progress
        workers = backend.workers if backend else self._settings.workers or usable_cores()
        self.state.workers = workers
        threads = workers if backend is None or backend.shares_files else usable_cores()
        helped = (
            second_compiler(self._problem, self._settings.allocator)
            if threads > 1
            else nullcontext()
        )
        with (
            helped,
            self.clock.running(),
            closing(Executor(threads, self.clock, self._tick)) as executor,
        ):
            reason: StopReason = "interrupt"
            try:
                if self._prepare(executor, backend, workers):
                    reason = self._search(executor)
            except WorkersLost as error:
                self.notes.append(f"The solve ended early: {error}. It can be resumed.")
                self.lost = error
                self.clock.interrupt()
            self._wind_up(reason)
        self._note_lengths()
        result = sum_up(self._problem, self._settings, self.state, reason, self.notes, self.history)
        if self._journal.failure:
            return result.unsaved(f"The record could not be kept up: {self._journal.failure}")
        return result

    def _note_lengths(self) -> None:
        means = [
            arm.seconds / told
            for arm, told in zip(self.state.arms, self.state.totals.arms[:, TOLD], strict=True)
            if told
        ]
        is_counted = self._settings.time_limit is None and self._plan.has_plugins
        if is_counted and max(means, default=0) > 10 * max(min(means, default=0), 0.005):
            self.notes.append(
                "The arms' runs differ widely in length, and a budget counts them all alike. "
                "With --time-limit, they are judged per second."
            )

    def _prepare(self, executor: Executor, backend: Backend | None, workers: int) -> bool:
        """Plan on a worker thread, so that Ctrl-C need not wait for a library call."""
        planning = executor.threads.submit(partial(self._make_plan, backend, workers))
        while not executor.wait([planning], _PLANNING_GRACE):
            if self.clock.interrupted:
                return False
        plan, backend = planning.result()
        self.clock.limit -= min(plan.wrap_up_seconds, self.clock.limit / 2)
        self.clock.leave_a_moment()
        settings, state, self._plan = self._settings, self.state, plan
        drifting = [i for i, arm in enumerate(plan.arms) if arm.role == "seeded"]
        allocator = make_allocator(
            settings.allocator,
            len(plan.arms),
            settings.planned_runs,
            run_seed(settings.seed, -2),
            drifting,
        )
        self._allocator, names = allocator, [arm.name for arm in plan.arms]
        place_arms(allocator, names)
        if self._experience:
            if names and not self._experience.knows_any(names):
                self.notes.append(NO_EXPERIENCE)
            self._experience.inform(allocator, names, self._problem.descriptors())
        if state.allocator:
            allocator.restore(state.allocator)
        if not self._is_resumed:
            state.arms, state.totals = (
                [ArmRecord(arm.name) for arm in plan.arms],
                new_tally(len(plan.arms)),
            )
            for source, outcome in {"initial": ArmOutput(self._initial), **plan.known}.items():
                self._learn(source, outcome, pooled=True)
        self.notes += plan.notes
        if not self.clock.interrupted:  # else the plan was cut short, and is not to be resumed
            executor.load(self._problem, plan, runners_of(plan), backend)
            self._runs = Runs(
                plan,
                settings,
                state,
                allocator,
                executor,
                self.clock,
                self._note,
                self._problem.sense,
            )
        return self._runs is not None

    def _note(self, run: RunRecord) -> None:
        self._journal.add(run)
        self.history.add(run)

    def _make_plan(self, backend: Backend | None, workers: int) -> tuple[Plan, Backend]:
        settings, clock = self._settings, self.clock
        request = PlanRequest(
            budget=None if settings.is_timed else settings.planned_runs,
            time_left=lambda: max(clock.left(), 1e-3),
            workers=workers,
            effort=settings.effort,
            combine=settings.combine,
            arms=self._chosen,
            initial=None if self._is_resumed else self._initial,
            seed=run_seed(settings.seed, -3),
            halt=clock.halt,
        )
        plan = self._problem.plan(request)
        needed = "loky" if any(arm.holds_gil for arm in plan.arms) else "threading"
        backend = backend or local_backend(needed, workers)
        if plan.compiles and clock.has_compiled:
            # More compiling is ahead, so give the user a cost to look at.
            self._first_cost = checked(self._problem, plan.fallback(), 0.0).cost
        if plan.compiles:
            # Compile here and now: not in every worker, and not within the time of a run.
            for arm in (arm for arm in plan.arms if arm.uses_kernels):
                with suppress(Exception):
                    arm.run(plan.model, RunContext(0, plan.effort, ints(1, 1)))
        return plan, backend

    def _search(self, executor: Executor) -> StopReason:
        plan, clock, state, runs = self._plan, self.clock, self.state, self._runs
        assert runs is not None
        while True:
            until = clock.elapsed() + clock.left() * plan.runs_share
            reason = state.runs_ended_by or runs.advance(until)
            cut_short = not runs.ended() and self._combine(executor, runs, reason)
            if runs.ended() or reason != "time-limit" or not self._settings.is_timed:
                return runs.ended() or (
                    "time-limit" if cut_short and reason == "budget" else reason
                )

    def _combine(self, executor: Executor, runs: Runs, reason: StopReason) -> bool:
        """Run the second stage. Return whether the time limit changed its course."""
        plan, state, clock = self._plan, self.state, self.clock
        if plan.combiner is None or len(state.pool) < 2:
            return False
        began, allowed, state.runs_ended_by = clock.elapsed(), clock.left(), reason
        self._save()
        pool = [member.solution for member in state.pool]
        making = executor.threads.submit(partial(plan.combiner, pool, state.combining))
        if not executor.wait([making]):
            return True
        combiner, going = making.result(), True
        with suppress(TimeoutError):
            while going and not runs.ended():
                going = combiner.step(executor.spread, (clock.elapsed() - began) / allowed)
                if clock.halt[0]:
                    self._combiner = combiner
                    break
                runs.collect_finished()
                going = self._learn_from(combiner) and going
                if going and self._journal.is_due(bulky=True):
                    state.combining = combiner.snapshot()
                    self._save()
        if not clock.interrupted:
            state.combining, state.runs_ended_by = {}, None
            if state.best is not None and state.cost is not None:
                admit(state.pool, plan.pool_size, state.cost, state.best)
        return combiner.cut_short

    def _wind_up(self, reason: StopReason) -> None:
        """Save, and take in what halted work hands back.

        A counted solve that was interrupted saves first: cut-off runs may improve the answer
        now, but would make the resumed solve differ from an unbroken one.
        """
        is_cut_off = reason in ("time-limit", "interrupt")
        saves_first = reason == "interrupt" and not self._settings.is_timed
        if saves_first:
            self._save()
        if is_cut_off:
            self.clock.halt[0] = 1
            if self._runs:
                self._runs.collect_halted()
            if self._combiner:
                self._learn_from(self._combiner)
            self._learn("initial", ArmOutput(self._initial))
            if self.state.best is None:
                self._learn("construction", self._plan.fallback())
        self._polish()
        if not saves_first:
            self.state.ended_by = None if reason == "interrupt" else reason
            self._save()
        self.state.seconds = self.clock.elapsed()

    def _polish(self) -> None:
        state = self.state
        if state.best is not None:
            state.best = self._problem.polished(state.best)
            self._learn(str(state.winner), ArmOutput(state.best))

    def _learn(self, source: str, outcome: ArmOutput, pooled: bool = False) -> None:
        report = checked(self._problem, outcome, time.perf_counter())
        self.state.learn(source, report, self.clock.elapsed())
        if pooled and report.solution is not None and report.cost is not None:
            admit(self.state.pool, self._plan.pool_size, report.cost, report.solution)

    def _learn_from(self, combiner: Combiner) -> bool:
        try:
            self._learn("combining", ArmOutput(combiner.take_improvement()))
        except InvalidSolution as error:
            self.notes.append(f"Combining gave an invalid solution and was stopped: {error}")
            return False
        return True

    def _save(self) -> None:
        if self._runs is None:
            return
        state = self.state
        waiting = {run.number for run in state.pending}
        state.finished = {
            n: r for n, r in (state.finished | self._runs.untold()).items() if n in waiting
        }
        state.seconds = self.clock.elapsed()
        state.allocator = self._allocator.arrays()
        self._journal.save(state)

    def _tick(self) -> None:
        now, clock, state = time.perf_counter(), self.clock, self.state
        if not state.runs_ended_by and self._journal.is_due():
            self._save()
        if self._on_progress is None or now - self._shown_at < _PROGRESS_INTERVAL:
            return
        self._shown_at = now
        stage: Any = (
            "combining" if state.runs_ended_by else "running" if self._runs else "preparing"
        )
        share = max(clock.elapsed() / clock.limit, state.told / (self._settings.budget or math.inf))
        self._on_progress(
            Progress(
                "compiling" if clock.compiling else stage,
                clock.elapsed(),
                min(share, 1.0),
                state.told,
                signed(self._first_cost if state.cost is None else state.cost, self._problem.sense),
                state.lower_bound,
                arm_results(state, self._problem.sense),
            )
        )
