"""The options of a solve, checked once."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any

from portfolio.core.errors import InputError
from portfolio.core.parameters import DEFAULT_ALLOCATOR
from portfolio.problems.own.line_up_file import read_line_up
from portfolio.problems.own.plugin import Plugin

DEFAULT_BUDGET = 500
BACKENDS = ("threading", "loky", "dask")
_MAX_WORKERS = 1024
_MAX_WINDOW = 100_000
#: Names, a line-up's file, or the user's functions: in a list with names, or by their own names.
Arms = str | PathLike[str] | Sequence[str | Callable[..., Any]] | Mapping[str, Callable[..., Any]]


def _named_arms(arms: Any) -> tuple[str | Plugin, ...]:
    if isinstance(arms, PathLike) or (isinstance(arms, str) and arms.lower().endswith(".toml")):
        return tuple(read_line_up(Path(arms)))
    if isinstance(arms, str):
        return tuple(arms.replace(",", " ").split())
    if isinstance(arms, Mapping):
        return tuple(Plugin.of(solver, str(name)) for name, solver in arms.items())
    solvers = [arms] if callable(arms) else arms
    named: dict[str, str | Plugin] = {}
    for number, solver in enumerate(solvers, 1):
        if isinstance(solver, str | Plugin):
            named[repr(solver)] = solver
        else:
            name = getattr(solver, "__name__", "solver").strip("<>")
            name = f"{name}-{number}" if name in named else name
            named[name] = Plugin.of(solver, name)
    return tuple(named.values())


@dataclass(frozen=True)
class Settings:
    budget: int | None = None
    time_limit: float | None = None
    target: float | None = None
    stall: int | None = None
    seed: int = 0
    allocator: str = DEFAULT_ALLOCATOR
    arms: Sequence[str | Plugin] | None = None
    effort: float = 1.0
    combine: bool = True
    window: int | None = None
    workers: int | None = None
    backend: str | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        counts = {"budget": 10**12, "stall": 10**12, "window": _MAX_WINDOW, "workers": _MAX_WORKERS}
        for name, most in counts.items():
            self._require(name, Integral, 1, most, f"a whole number from 1 to {most}")
        self._require("seed", Integral, -(2**63), 2**63 - 1, "a whole number of at most 63 bits")
        self._require("time_limit", Real, 1e-9, 1e9, "a number of seconds above 0")
        self._require("effort", Real, 1e-9, 1e6, "above 0 and at most 1e6")
        self._require("target", Real, -1e300, 1e300, "a finite number")
        if self.backend not in (None, *BACKENDS):
            raise InputError(
                f"--backend must be one of {', '.join(BACKENDS)}, not {self.backend!r}"
            )
        if self.scheduler and self.backend not in (None, "dask"):
            raise InputError("--scheduler needs --backend dask")
        if self.arms is not None:
            object.__setattr__(self, "arms", _named_arms(self.arms))
        if self.budget is None and self.time_limit is None and self.stall is None:
            object.__setattr__(self, "budget", DEFAULT_BUDGET)

    def _require(self, name: str, kind: type, lowest: float, highest: float, wanted: str) -> None:
        value = getattr(self, name)
        if value is None:
            return
        if not (isinstance(value, kind) and lowest <= value <= highest):  # type: ignore[operator]
            raise InputError(f"--{name.replace('_', '-')} must be {wanted}, not {value!r}")
        object.__setattr__(self, name, int(value) if kind is Integral else float(value))  # type: ignore[call-overload,arg-type]

    def essentials(self) -> dict[str, Any]:
        """Return the options that decide the result, as opposed to where it is worked out."""
        arms = [x if isinstance(x, str) else x.to_data() for x in self.arms or ()] or None
        options = vars(self) | {"arms": arms}
        return {k: v for k, v in options.items() if k not in ("workers", "backend", "scheduler")}

    @property
    def is_timed(self) -> bool:
        """Whether the clock, and not a count of runs, paces the solve."""
        return self.budget is None and self.time_limit is not None

    @property
    def planned_runs(self) -> int:
        return self.budget or DEFAULT_BUDGET

    def window_for(self, workers: int) -> int:
        """Return W: decision i sees the results of runs 0 to i - W."""
        if self.window:
            return self.window
        if self.is_timed:
            return 2 * workers + 1 if workers > 1 else 1
        return min(max(8, math.ceil(self.planned_runs / 30)), _MAX_WINDOW)
