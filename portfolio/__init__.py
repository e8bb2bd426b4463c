"""Routing and scheduling by a max k-armed bandit over stochastic heuristics."""

import time
from importlib import import_module
from typing import TYPE_CHECKING, Any

#: The command's clock starts here, before anything slow is imported.
_IMPORTED_AT = time.perf_counter()

if TYPE_CHECKING:
    from portfolio.api import Interrupted, check, read, solve
    from portfolio.engine.result import ArmResult, Progress, Result
    from portfolio.errors import InputError, InvalidSolution

__all__ = [
    "ArmResult",
    "InputError",
    "Interrupted",
    "InvalidSolution",
    "Progress",
    "Result",
    "check",
    "read",
    "solve",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'portfolio' has no attribute {name!r}")
    home = "engine.result" if name.endswith(("Result", "Progress")) else "api"
    return getattr(import_module(f"portfolio.{home}"), name)
