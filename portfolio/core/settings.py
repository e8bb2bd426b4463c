"""The options of a solve, checked once."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from portfolio.core.errors import InputError
from portfolio.core.options import as_flag
from portfolio.core.parameters import DEFAULT_ALLOCATOR
from portfolio.core.specs import AllocatorSpec, ArmSpec, Spec

DEFAULT_BUDGET = 500
BACKENDS = ("threading", "loky", "dask")
_MOST_RUNS = 10**12
_MOST_WORKERS = 1024
_WIDEST_WINDOW = 100_000
_NARROWEST_DEFAULT_WINDOW = 8
#: By default, a budget is about so many windows long.
_WINDOWS_PER_BUDGET = 30
#: With only a time limit, solvers that can be told their time get about so many runs per worker.
_TIMED_RUNS_PER_WORKER = 30
_DEFAULT_ALLOCATOR = Spec.parse(DEFAULT_ALLOCATOR)


@dataclass(frozen=True)
class Settings:
    """How to solve. The fields are described with ``portfolio.solve``."""

    budget: int | None = None
    time_limit: float | None = None
    target: float | None = None
    stall: int | None = None
    seed: int = 0
    allocator: AllocatorSpec = _DEFAULT_ALLOCATOR
    arms: tuple[ArmSpec, ...] | None = None
    effort: float = 1.0
    combine: bool = True
    window: int | None = None
    # These say where the work is done. They do not change the result.
    workers: int | None = None
    backend: str | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        for name in "seed", "effort":
            if getattr(self, name) is None:
                raise InputError(f"{as_flag(name)} must be a number, not None")
        # A record takes only a real truth value, and not 0 or one of numpy's.
        object.__setattr__(self, "combine", bool(self.combine))
        self._require_count("budget", _MOST_RUNS)
        self._require_count("stall", _MOST_RUNS)
        self._require_count("window", _WIDEST_WINDOW)
        self._require_count("workers", _MOST_WORKERS)
        self._require("seed", Integral, -(2**63), 2**63 - 1, "a whole number of at most 63 bits")
        self._require("time_limit", Real, 1e-9, 1e9, "a number of seconds above 0")
        self._require("effort", Real, 1e-9, 1e6, "above 0 and at most 1e6")
        self._require("target", Real, -1e300, 1e300, "a finite number")
        if self.backend not in (None, *BACKENDS):
            known = ", ".join(BACKENDS)
            raise InputError(f"--backend must be one of {known}, not {self.backend!r}")
        if self.scheduler and self.backend not in (None, "dask"):
            raise InputError("--scheduler needs --backend dask")
        if self.budget is None and self.time_limit is None and self.stall is None:
            object.__setattr__(self, "budget", DEFAULT_BUDGET)

    def _require_count(self, name: str, most: int) -> None:
        self._require(name, Integral, 1, most, f"a whole number from 1 to {most}")

    def _require(self, name: str, kind: Any, lowest: float, highest: float, wanted: str) -> None:
        """Check a number, if it is given, and make it a plain ``int`` or ``float``."""
        value = getattr(self, name)
        if value is None:
            return
        if not (isinstance(value, kind) and lowest <= value <= highest):
            raise InputError(f"{as_flag(name)} must be {wanted}, not {value!r}")
        object.__setattr__(self, name, int(value) if kind is Integral else float(value))

    def essentials(self) -> dict[str, Any]:
        """Return the options that decide the result, fit for JSON. Folders and records hold it."""
        arms = [arm.text if isinstance(arm, Spec) else arm.to_data() for arm in self.arms or ()]
        own = {} if isinstance(self.allocator, Spec) else {"own_allocator": True}
        return own | {
            "budget": self.budget,
            "time_limit": self.time_limit,
            "target": self.target,
            "stall": self.stall,
            "seed": self.seed,
            "allocator": self.allocator.text,
            "arms": arms or None,
            "effort": self.effort,
            "combine": self.combine,
            "window": self.window,
        }

    @property
    def is_timed(self) -> bool:
        """Whether the clock, and not a count of runs, paces the solve."""
        return self.budget is None and self.time_limit is not None

    @property
    def planned_runs(self) -> int:
        """The number of runs to plan for, even where there is no budget."""
        return self.budget or DEFAULT_BUDGET

    def seconds_per_run(self, workers: int) -> float | None:
        """Return how long a run may take for all runs to fit the time limit, if there is one."""
        if self.time_limit is None:
            return None
        runs_per_worker = _TIMED_RUNS_PER_WORKER
        if self.budget is not None:
            runs_per_worker = math.ceil(self.budget / workers)
        # One more, to leave time for starting up.
        return self.time_limit / (runs_per_worker + 1)

    def window_for(self, workers: int) -> int:
        """Return W: decision i sees the results of runs 0 to i - W."""
        if self.window:
            return self.window
        if self.is_timed:
            return 2 * workers + 1 if workers > 1 else 1
        window = math.ceil(self.planned_runs / _WINDOWS_PER_BUDGET)
        return min(max(window, _NARROWEST_DEFAULT_WINDOW), _WIDEST_WINDOW)
