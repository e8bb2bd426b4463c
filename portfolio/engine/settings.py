"""The options of a solve, checked once."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any

from portfolio.errors import InputError
from portfolio.line_up_file import read_line_up

DEFAULT_BUDGET = 500
BACKENDS = ("threading", "loky", "dask")
_MAX_WORKERS = 1024
_MAX_WINDOW = 100_000


@dataclass(frozen=True)
class Settings:
    budget: int | None = None
    time_limit: float | None = None
    target: float | None = None
    stall: int | None = None
    seed: int = 0
    allocator: str = "double-exponential"
    arms: str | Sequence[str] | None = None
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
        if isinstance(self.arms, str | PathLike) and str(self.arms).lower().endswith(".toml"):
            object.__setattr__(self, "arms", read_line_up(Path(self.arms)))
        if self.arms is not None:
            names = self.arms.replace(",", " ").split() if isinstance(self.arms, str) else self.arms
            object.__setattr__(self, "arms", tuple(names))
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
        options = asdict(self) | {"arms": self.arms and list(self.arms)}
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
