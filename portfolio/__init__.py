"""Routing and scheduling by a max k-armed bandit over stochastic heuristics."""

import time
from importlib import import_module
from typing import TYPE_CHECKING, Any

#: The command's clock starts here, before anything slow is imported.
_IMPORTED_AT = time.perf_counter()

if TYPE_CHECKING:
    from portfolio.api import allocator as allocator
    from portfolio.api import batch as batch
    from portfolio.api import check as check
    from portfolio.api import compare as compare
    from portfolio.api import compile as compile
    from portfolio.api import load as load
    from portfolio.api import optimise as optimise
    from portfolio.api import read as read
    from portfolio.api import resume as resume
    from portfolio.api import solve as solve
    from portfolio.core.comparison import Comparison as Comparison
    from portfolio.core.errors import InputError as InputError
    from portfolio.core.errors import InvalidSolution as InvalidSolution
    from portfolio.core.errors import PartialSolution as PartialSolution
    from portfolio.core.errors import WorkersLost as WorkersLost
    from portfolio.core.result import ArmResult as ArmResult
    from portfolio.core.result import Interrupted as Interrupted
    from portfolio.core.result import Progress as Progress
    from portfolio.core.result import Result as Result
    from portfolio.core.spaces import between as between
    from portfolio.core.spaces import one_of as one_of
    from portfolio.experiments.batch.result import BatchResult as BatchResult
    from portfolio.experiments.loading import Loaded as Loaded
    from portfolio.experiments.reporting import plot as plot
    from portfolio.experiments.reporting import report as report
    from portfolio.problems.own.arguments import arm as arm
    from portfolio.problems.own.definition import own_problem as own_problem
    from portfolio.problems.routing.arrays import matrix as matrix
    from portfolio.problems.routing.arrays import places as places
    from portfolio.problems.routing.arrays import points as points
    from portfolio.problems.routing.fleet.modelling.model import RoutingModel as RoutingModel
    from portfolio.problems.scheduling.arrays import flow_shop as flow_shop
    from portfolio.problems.scheduling.arrays import job_shop as job_shop
    from portfolio.problems.scheduling.arrays import project as project
    from portfolio.problems.scheduling.arrays import tardiness as tardiness
    from portfolio.problems.scheduling.modelling.model import SchedulingModel as SchedulingModel

#: The public names of each module. A module is imported when one of them is first used.
_NAMES = {
    "api": "allocator batch check compare compile load optimise read resume solve",
    "core.comparison": "Comparison",
    "core.errors": "InputError InvalidSolution PartialSolution WorkersLost",
    "core.result": "ArmResult Interrupted Progress Result",
    "core.spaces": "between one_of",
    "experiments.batch.result": "BatchResult",
    "experiments.loading": "Loaded",
    "experiments.reporting": "plot report",
    "problems.own.arguments": "arm",
    "problems.own.definition": "own_problem",
    "problems.routing.arrays": "matrix places points",
    "problems.routing.fleet.modelling.model": "RoutingModel",
    "problems.scheduling.arrays": "flow_shop job_shop project tardiness",
    "problems.scheduling.modelling.model": "SchedulingModel",
}
_HOMES = {name: module for module, names in _NAMES.items() for name in names.split()}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'portfolio' has no attribute {name!r}")
    return getattr(import_module(f"portfolio.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
