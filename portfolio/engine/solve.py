"""A solve from start to end: plan, make runs, combine, and wind up."""

from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial

import numpy as np

from portfolio.core.arm import Arm, ArmOutput, RunContext, Solution
from portfolio.core.errors import AllocatorFailed, WorkersLost
from portfolio.core.plan import Plan, PlanRequest
from portfolio.core.problem import Problem
from portfolio.core.result import History, Result, RunRecord, Stage, StopReason
from portfolio.core.settings import Settings
from portfolio.core.specs import ArmSpec, Spec
from portfolio.engine import seeds
from portfolio.engine.arm_record import ArmRecord
from portfolio.engine.checkpoints import Checkpoints, Store
from portfolio.engine.chooser import Chooser
from portfolio.engine.clock import Clock
from portfolio.engine.combining import Combining
from portfolio.engine.executor import Executor
from portfolio.engine.forecast import Forecast
from portfolio.engine.in_flight import InFlight, runners_of
from portfolio.engine.line_up import choose_arms
from portfolio.engine.loop import Loop
from portfolio.engine.pacing import pacing_for
from portfolio.engine.policy import Policy
from portfolio.engine.progress import OnProgress, ProgressReporter
from portfolio.engine.state import State
from portfolio.engine.stopping import Stopping
from portfolio.engine.summing_up import notes_on_lengths, sum_up
from portfolio.engine.turns import turns_for
from portfolio.engine.worker import checked
from portfolio.workers.backends import Backend, local_backend, usable_cores

#: Makes the policy for the arms of a plan, with a seed. It may add to the notes for the user.
NewPolicy = Callable[[Plan, int, list[str]], Policy]
#: How long planning may take to wrap up after Ctrl-C.
_PLANNING_GRACE = 0.6


class Solve:
    """One solve, new or from a saved state. Building it checks the arms.

    Args:
        started: The ``time.perf_counter`` reading from which its time counts.
        initial: A solution to start from.
        saved: The state to go on from, with the ``history`` of its runs.
    """

    def __init__(
        self,
        problem: Problem,
        settings: Settings,
        new_policy: NewPolicy,
        started: float,
        initial: Solution | None = None,
        saved: State | None = None,
        history: History | None = None,
    ) -> None:
        self.state = saved or State()
        self.clock = Clock(settings.time_limit, started - self.state.seconds)
        self.notes: list[str] = []
        self.lost: WorkersLost | None = None  #: why the workers ended the solve, if they did
        self.problem = problem
        self.settings = settings
        self._new_policy = new_policy
        self._initial = initial
        self._is_resumed = saved is not None
        self._history = history or History()
        self._chosen_arms = self._choose_arms()
        self._plan = Plan(None, ())
        # These stay None if the solve is interrupted while it plans.
        self._loop: Loop | None = None
        self._combining: Combining | None = None

    def run(
        self,
        backend: Backend | None = None,
        store: Store | None = None,
        on_progress: OnProgress | None = None,
    ) -> Result:
        """Solve. Without a back end, use threads, or processes if an arm holds the GIL."""
        self._checkpoints = Checkpoints(store)
        self._progress = ProgressReporter(on_progress, self.settings, self.problem.sense)
        self.state.workers = worker_count(self.settings, backend)
        executor = Executor(local_threads(self.settings, backend), self.clock, self._on_tick)
        with closing(self), self.clock.running(), closing(executor):
            try:
                self._prepare(executor, backend)
                reason = self._search()
            except WorkersLost as error:
                self.notes.append(f"The solve ended early: {error}. It can be resumed.")
                self.lost = error
                self.clock.interrupt()
                reason = "interrupt"
            except AllocatorFailed as error:
                self.notes.append(f"The solve ended early, and can be resumed: {error}.")
                self.clock.interrupt()
                # Saved as if it had been interrupted, it goes on exactly once the class is mended.
                self._wind_up("interrupt")
                return self._result("error")
            self._wind_up(reason)
        return self._result(reason)

    def close(self) -> None:
        """Let go of the parts that refer back to the solve, so that its memory is freed at once."""
        self._loop = None
        self._combining = None

    def _choose_arms(self) -> tuple[Arm, ...] | None:
        """Return the user's choice of arms. A resumed solve keeps the line-up that it had."""
        specs = self.settings.arms
        if self.state.arms:
            own: dict[str, ArmSpec] = {x.name: x for x in specs or () if not isinstance(x, Spec)}
            specs = tuple(own.get(arm.name) or Spec.parse(arm.name) for arm in self.state.arms)
        return None if specs is None else choose_arms(self.problem, specs, self.settings.combine)

    # Planning.

    def _prepare(self, executor: Executor, backend: Backend | None) -> None:
        """Plan on a worker thread, so that Ctrl-C need not wait for a library call."""
        planning = executor.threads.submit(partial(self._make_plan, backend))
        while not executor.wait([planning], _PLANNING_GRACE):
            if self.clock.interrupted:
                return
        self._plan, backend = planning.result()
        self.clock.keep_back(self._plan.wrap_up_seconds)
        self.clock.leave_a_moment()
        self.notes += self._plan.notes
        if not self._is_resumed:
            self.state.arms = [ArmRecord(arm.name) for arm in self._plan.arms]
            self._offer("initial", ArmOutput(self._initial), joins_pool=True)
        # A resumed solve has learnt these already, unless its bounds were discarded.
        for source, output in self._plan.known.items():
            self._offer(source, output, joins_pool=not self._is_resumed)
        if self.clock.interrupted:
            # The plan may have been cut short, so no run may be made or saved with it.
            return
        executor.load(self.problem, self._plan, runners_of(self._plan), backend)
        self._assemble(executor)

    def _make_plan(self, backend: Backend | None) -> tuple[Plan, Backend]:
        settings = self.settings
        clock = self.clock  # the plan keeps the request, which must not keep the solve
        request = PlanRequest(
            budget=None if settings.is_timed else settings.planned_runs,
            time_left=lambda: max(clock.left(), 1e-3),
            workers=self.state.workers,
            effort=settings.effort,
            combine=settings.combine,
            arms=self._chosen_arms,
            initial=None if self._is_resumed else self._initial,
            seed=seeds.run_seed(settings.seed, seeds.PLANNING),
            halt=self.clock.halt,
            resumes_defaults=self._is_resumed and settings.arms is None,
        )
        plan = self.problem.plan(request)
        if backend is None:
            needs_processes = any(arm.holds_gil for arm in plan.arms)
            backend = local_backend("loky" if needs_processes else "threading", self.state.workers)
        if plan.compiles:
            if self.clock.was_paused:
                # More compiling is ahead, so give the user a cost to look at.
                self._progress.first = checked(self.problem, plan.fallback())
            _compile_arms(plan)
        return plan, backend

    def _assemble(self, executor: Executor) -> None:
        """Put the parts of the loop together, and start it."""
        plan = self._plan
        state = self.state
        settings = self.settings
        seed = seeds.run_seed(settings.seed, seeds.ALLOCATOR)
        self._policy = self._new_policy(plan, seed, self.notes)
        self._policy.restore_from(state)
        pacing = pacing_for(settings, plan, self.clock, executor.workers)
        turns = turns_for(settings, plan, executor.workers)
        loop = Loop(
            plan=plan,
            state=state,
            clock=self.clock,
            stopping=Stopping(settings, state, self.clock, self.problem.sense),
            pacing=pacing,
            turns=turns,
            chooser=Chooser(plan, settings, state, self._policy, pacing, turns),
            in_flight=InFlight(plan, state, executor, self.clock, settings),
            on_run=self._on_run,
        )
        self._progress.forecast = Forecast(plan, settings, state, self.clock.elapsed())
        loop.begin()
        self._loop = loop
        self._combining = Combining(
            self.problem, loop, executor, self._checkpoints, self._save, self.notes
        )

    # Searching.

    def _search(self) -> StopReason:
        """Make runs, then combine. If the clock ended the runs, go round again in the time left."""
        if self._loop is None or self._combining is None:
            return "interrupt"
        stopping = self._loop.stopping
        was_cut_short = self._plan.cut_short
        while True:
            until = self.clock.elapsed() + self.clock.left() * self._plan.runs_share
            runs_ended_by = self.state.runs_ended_by or self._loop.run(until)
            if not stopping.of_the_solve():
                was_cut_short |= self._combining.run(runs_ended_by)
            reason = stopping.of_the_solve()
            if reason is not None:
                return reason
            if runs_ended_by == "budget" and was_cut_short:
                # The clock has had a say, so the result is not that of the budget alone.
                return "time-limit"
            if runs_ended_by != "time-limit" or stopping.is_budget_spent():
                return runs_ended_by
            was_cut_short = True

    def _on_run(self, run: RunRecord) -> None:
        self._checkpoints.add(run)
        self._history.add(run)

    def _on_tick(self) -> None:
        """Save and show progress. The executor calls this while the solve waits for workers."""
        stage: Stage = "combining"
        if not self.state.runs_ended_by:
            stage = "preparing" if self._loop is None else "running"
            if self._checkpoints.is_due(is_combining=False):
                self._save()
        self._progress.show(stage, self.state, self.clock)

    def _save(self) -> None:
        """Save a checkpoint, with the results that wait for their turn, so that none is redone."""
        if self._loop is None:
            return
        state = self.state
        results = state.finished | self._loop.in_flight.results_in_waiting()
        pending = {task.number for task in state.pending}
        state.finished = {number: run for number, run in results.items() if number in pending}
        state.seconds = self.clock.elapsed()
        self._policy.save_to(state)
        self._checkpoints.save(state)

    # Winding up.

    def _wind_up(self, reason: StopReason) -> None:
        """Take in what halted work hands back, polish the best solution, and save.

        A counted solve that was interrupted saves first: cut-off runs may improve the answer
        now, but would make the resumed solve differ from an unbroken one.
        """
        saves_first = reason == "interrupt" and not self.settings.is_timed
        if saves_first:
            self._save()
        if reason in ("time-limit", "interrupt"):
            self._take_halted_work()
        self._polish()
        if not saves_first:
            self.state.ended_by = None if reason == "interrupt" else reason
            self._save()
        self.state.seconds = self.clock.elapsed()

    def _take_halted_work(self) -> None:
        """Halt all work and take what it has. Without a full solution, construct a quick one."""
        self.clock.halt_all()
        if self._loop is not None:
            self._loop.tell_halted()
        if self._combining is not None:
            self._combining.take_halted()
        self._offer("initial", ArmOutput(self._initial))
        best = self.state.incumbent
        if best.solution is None or best.unserved > best.least_unserved:
            self._offer("construction", self._plan.fallback())

    def _polish(self) -> None:
        best = self.state.incumbent
        if best.solution is not None:
            best.solution = self.problem.polished(best.solution)
            polished = checked(self.problem, ArmOutput(best.solution))
            self.state.learn(str(best.source), polished, self.clock.elapsed(), best.parameters)

    def _offer(self, source: str, output: ArmOutput, joins_pool: bool = False) -> None:
        """Check what was found apart from any run, and keep it if it is better."""
        found = checked(self.problem, output)
        self.state.learn(source, found, self.clock.elapsed())
        if joins_pool and found.solution is not None and found.cost is not None:
            self.state.pool.admit(
                self._plan.pool_size,
                found.cost,
                found.solution,
                tie_break=found.tie_break,
                unserved=found.unserved,
            )

    def _result(self, reason: StopReason) -> Result:
        settings = self.settings
        if self._plan.has_plugins and settings.time_limit is None:
            self.notes += notes_on_lengths(self.state)
        result = sum_up(self.problem, settings, self.state, reason, self.notes, self._history)
        if self._checkpoints.failure:
            return result.unsaved(f"The record could not be kept up: {self._checkpoints.failure}")
        return result


def worker_count(settings: Settings, backend: Backend | None) -> int:
    """Return how many runs are made at once."""
    return backend.workers if backend else settings.workers or usable_cores()


def local_threads(settings: Settings, backend: Backend | None) -> int:
    """Return how many threads of this process plan and combine."""
    is_local = backend is None or backend.shares_files
    return worker_count(settings, backend) if is_local else usable_cores()


def _compile_arms(plan: Plan) -> None:
    """Compile here and now, by a halted run of each arm: not in every worker, nor within a run."""
    halt = np.ones(1, np.int64)
    for arm in plan.arms:
        if arm.uses_kernels:
            halted = RunContext(0, plan.effort, halt, position=arm.space.random_position(0))
            # An arm that fails here fails again in its first run, where that is reported.
            with suppress(Exception):
                arm.run(plan.model, halted)
