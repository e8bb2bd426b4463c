"""Runs a user's allocator: checks its answers, and logs its calls so that a solve can resume."""

import math
import operator
import traceback
from array import array
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from portfolio.core.errors import AllocatorFailed, one_line
from portfolio.core.specs import OwnAllocator
from portfolio.kernels.jit import Flags, Floats, Ints

#: In a log, this stands for a ``tell``, where an ``ask`` has the number of its offer.
_TELL = -1
#: Some generators, such as numpy's ``RandomState``, take no larger seed.
_SEEDS = 2**32
_MOST_TRIAL_RUNS = 48


class _Checked:
    """An instance of the user's class. Whatever goes wrong in it raises ``AllocatorFailed``."""

    def __init__(self, own: OwnAllocator, arms: int, budget: int, seed: int) -> None:
        self._name = own.text
        try:
            self._instance = own.make(arms, budget, seed % _SEEDS)
        except (Exception, SystemExit) as error:
            raise self._failure("when built with (arms, budget, seed)", error) from error

    def ask(self, available: Flags) -> int:
        try:
            answer = self._instance.ask(available.copy())
        except (Exception, SystemExit) as error:
            raise self._failure("in ask(available)", error) from error
        try:
            arm = operator.index(answer)
        except TypeError:
            shown = repr(answer).splitlines()[0][:60]
            message = f"the allocator {self._name} returned {shown}, not the number of an arm"
            raise AllocatorFailed(message) from None
        if not (0 <= arm < len(available) and available[arm]):
            raise AllocatorFailed(
                f"the allocator {self._name} returned arm {arm}, which is not available; "
                f"ask(available) must choose from {np.flatnonzero(available).tolist()}"
            )
        return arm

    def tell(self, arm: int, cost: float, work: float) -> None:
        """Pass a result on. The cost of a failed run is infinite here, and None for the user."""
        try:
            self._instance.tell(arm, cost if math.isfinite(cost) else None, work)
        except (Exception, SystemExit) as error:
            raise self._failure("in tell(arm, cost, work)", error) from error

    def _failure(self, when: str, error: BaseException) -> AllocatorFailed:
        reason = one_line(error)
        package = Path(__file__).parents[1]
        for frame in traceback.extract_tb(error.__traceback__):
            if not Path(frame.filename).is_relative_to(package):
                reason += f" ({Path(frame.filename).name}, line {frame.lineno})"
                break
        return AllocatorFailed(f"the allocator {self._name} failed {when}: {reason}")


class _Log:
    """Every ``ask`` and ``tell`` so far, in order."""

    def __init__(self) -> None:
        self._offers: dict[bytes, int] = {}  # the number of each distinct set of available arms
        self._calls = array("i")
        self._arms = array("i")
        self._results = array("d")

    def add_ask(self, available: Flags, arm: int) -> None:
        self._calls.append(self._offers.setdefault(available.tobytes(), len(self._offers)))
        self._arms.append(arm)

    def add_tell(self, arm: int, cost: float, work: float) -> None:
        self._calls.append(_TELL)
        self._arms.append(arm)
        self._results.extend((cost, work))

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {
            "offers": np.frombuffer(b"".join(self._offers), np.uint8),
            "calls": np.array(self._calls),
            "arms": np.array(self._arms),
            "results": np.array(self._results),
        }


class PlainAllocator:
    """A ``ResumableAllocator`` made of any class with ``ask`` and ``tell``.

    Its snapshot is a log of numbers, from which a new instance is brought to the same state. So
    the class need not be picklable, and opening a record runs no code.

    Args:
        notes: Gets a line for the user if a restored solve cannot equal an unbroken one.
    """

    def __init__(
        self, own: OwnAllocator, arms: int, budget: int, seed: int, notes: list[str] | None = None
    ) -> None:
        self._own = own
        self._budget = budget
        self._seed = seed
        self._notes = [] if notes is None else notes
        self._all_arms = np.ones(arms, np.bool_)
        self._log = _Log()
        self._checked: _Checked | None = None
        self._failure: AllocatorFailed | None = None

    def ask(self, available: Flags | None = None, progress: float | None = None) -> int:
        """Return the arm to run next. Raise ``AllocatorFailed`` if this or a ``tell`` failed."""
        if self._failure is not None:
            raise self._failure
        flags = self._all_arms if available is None else np.asarray(available, np.bool_)
        arm = self._instance().ask(flags)
        self._log.add_ask(flags, arm)
        return arm

    def tell(self, arm: int, cost: float | None, work: float = 1.0) -> None:
        """Record a finished run. A failure waits for the next ``ask``, so that no run is lost."""
        number = math.inf if cost is None else float(cost)
        self._log.add_tell(arm, number, work)
        if self._failure is None:
            try:
                self._instance().tell(arm, number, float(work))
            except AllocatorFailed as failure:
                self._failure = failure

    def snapshot(self) -> dict[str, NDArray[Any]]:
        """Return the log of its calls."""
        return self._log.arrays() | {"budget": np.array([self._budget])}

    def restore(self, snapshot: Mapping[str, NDArray[Any]]) -> None:
        """Repeat the logged calls on a new instance.

        With another budget or edited code, that may choose otherwise than the log says. Another
        is then led through the same runs, by being offered only the arm that ran.
        """
        if self._repeat(snapshot, is_led=False):
            return
        self._repeat(snapshot, is_led=True)
        if snapshot["budget"][0] == self._budget:
            self._notes.append(
                f"The allocator {self._own.text} was edited, or does not follow its seed, so the "
                "result may differ from an unbroken solve's. It has been told all earlier runs."
            )

    def replay(
        self, draws: Floats, seed: int, window: int = 1, by_time: bool = False
    ) -> tuple[Ints, Floats]:
        """Spend the budget on given costs, as ``CompiledAllocator.replay`` does."""
        instance = _Checked(self._own, len(self._all_arms), self._budget, seed)
        launched = [0] * len(self._all_arms)
        arms: list[int] = []
        costs: list[float] = []
        for run in range(self._budget):
            if run >= window:
                instance.tell(arms[run - window], costs[run - window], 1.0)
            arm = instance.ask(self._all_arms)
            arms.append(arm)
            costs.append(draws.item(arm, run if by_time else launched[arm]))
            launched[arm] += 1
        return np.array(arms, np.int64), np.array(costs)

    def _instance(self) -> _Checked:
        """Build it on first use, since a solve that is settled without a run has no arms."""
        if self._checked is None:
            self._checked = _Checked(self._own, len(self._all_arms), self._budget, self._seed)
        return self._checked

    def _repeat(self, snapshot: Mapping[str, NDArray[Any]], is_led: bool) -> bool:
        """Make the logged calls from the start. Return whether each choice was the logged one."""
        self._log = _Log()
        self._checked = None
        self._failure = None
        numbers = np.arange(len(self._all_arms))
        offers = snapshot["offers"].reshape(-1, max(len(numbers), 1)).astype(np.bool_)
        results = iter(snapshot["results"].reshape(-1, 2).tolist())
        for call, arm in zip(snapshot["calls"].tolist(), snapshot["arms"].tolist(), strict=True):
            if call == _TELL:
                self.tell(arm, *next(results))
            elif self.ask(numbers == arm if is_led else offers[call]) != arm:
                return False
        return True


def try_out(own: OwnAllocator, arms: int, budget: int) -> None:
    """Raise ``AllocatorFailed`` if a throwaway instance misbehaves in a few made-up runs."""
    instance = _Checked(own, arms, budget, seed=0)
    numbers = np.arange(arms)
    offers = [numbers >= 0, numbers == arms - 1, numbers == 0]
    for run in range(min(budget, 6 * arms, _MOST_TRIAL_RUNS)):
        arm = instance.ask(offers[run % len(offers)])
        instance.tell(arm, 100.0 + arm + math.sin(run), 1.0)
