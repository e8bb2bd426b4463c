"""What the runs of all arms share: the features that they honour, their length and their start."""

from portfolio.core.arm import Solution
from portfolio.kernels.jit import ints
from portfolio.problems.routing import data
from portfolio.problems.routing.fleet.search.model import FleetModel
from portfolio.problems.routing.fleet.search.savings import savings

#: Every feature that an instance with a fleet can have.
ALL_FEATURES = frozenset(
    {
        data.ONE_WAY_LEGS,
        data.FORBIDDEN_LEGS,
        data.CAPACITIES,
        data.SEVERAL_LOADS,
        data.TIME_WINDOWS,
        data.MIXED_FLEET,
        data.FIXED_COSTS,
        data.OPEN_ROUTES,
    }
)
#: The work of a standard run, for each customer, and at most.
_WORK_PER_CUSTOMER = 50_000
_MOST_WORK = 100_000_000


def run_work(model: FleetModel, effort: float) -> int:
    """Return the work of a run with that effort."""
    return int(effort * min(_WORK_PER_CUSTOMER * max(model.size, 1), _MOST_WORK))


def first_routes(model: FleetModel, seed: int) -> Solution:
    """Return routes to start from. A ``Search`` inserts the customers that they lack."""
    return ints(0) if model.net.is_timed else savings(model, seed)
