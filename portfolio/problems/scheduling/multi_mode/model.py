"""A project with modes as the kernels see it. They search lists that hold a mode per activity."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from portfolio.core.arm import Solution
from portfolio.kernels.jit import Flags, Floats, Ints, ints
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.multi_mode.prices import priced
from portfolio.problems.scheduling.multi_mode.reduction import NoModes, Reduction, held, reduced
from portfolio.problems.scheduling.pacing import RunLength
from portfolio.problems.scheduling.project import network
from portfolio.problems.scheduling.project.activities import Activities
from portfolio.problems.scheduling.project.model import Project, build_project
from portfolio.problems.scheduling.schedule import Schedule

_WORK_PER_ACTIVITY = 1_000_000
_WORK_PER_COUNT = 1.6
#: The mean duration of the coarse modes is at most about so many ticks.
_COARSE_TICKS = 10
#: Prices are improved for so many rounds per activity, up to a most.
_ROUNDS_PER_ACTIVITY = 10
_MOST_ROUNDS = 300


class Modes(NamedTuple):
    """The instance after its reduction, never written."""

    #: Has each mode for an activity, and no arcs. That lets the project's kernels place modes.
    placing: Project
    #: Has the activities in their shortest modes, and no resources: their links, heads and tails.
    links: Project
    first: Ints  # per activity: its first mode; and the number of modes
    activity: Ints  # per mode
    demand: Ints  # (modes, resources)
    capacity: Ints
    load: Floats  # (modes, resources) the work, divided by the capacity
    use: Ints  # (modes, stocks)
    stock: Ints
    stock_scale: Floats  # per stock: 1 / the typical difference between an activity's modes
    regret: Floats  # per mode, as in ``Prices``, and as a share of the mean
    waste: Floats  # per mode: its regret if only the stocks counted
    bound: int  # no makespan is lower, counted from the release

    @property
    def mean_duration(self) -> float:
        return float(self.placing.duration.mean())


class Listed(NamedTuple):
    """A schedule as the kernels give it. Both arrays are per activity."""

    mode: Ints
    start: Ints  #: from the release


@dataclass(frozen=True, eq=False)
class MultiModeModel:
    """A project for the kernels, and the way between their lists and solutions."""

    data: SchedulingData
    modes: Modes
    coarse: Modes  #: the same, with durations rounded to a few long ticks
    reduction: Reduction
    ranks: Ints  #: each activity's place in an order that follows the links
    leader: Ints  #: per activity: itself or, in a cycle of links, the one that it starts with

    @property
    def run_length(self) -> RunLength:
        return RunLength(self.data.num_tasks, _WORK_PER_ACTIVITY, _WORK_PER_COUNT)

    def list_of(self, mode: Ints, times: Ints | Floats) -> Ints:
        """Return a mode per activity, sorted by the activities' times. Ties follow the links."""
        return mode[np.lexsort((self.ranks, times))]

    def listed(self, solution: Solution) -> Listed:
        """Return a solution in the kernels' terms, with dominated modes replaced."""
        schedule = Schedule.from_solution(self.data, solution)
        return Listed(self.reduction.stand_in[schedule.mode], schedule.start - self.data.release)

    def encode(self, solution: Solution) -> Ints:
        """Return a solution's modes in the order of their starts."""
        return self.list_of(*self.listed(solution))

    def solution(self, found: Listed | None) -> Solution | None:
        """Return the solution that the kernels found, if they did."""
        if found is None:
            return None
        start = found.start[self.leader] + self.data.release
        return Schedule(self.data, self.reduction.modes[found.mode], start).to_solution()

    def distance(self, a: Solution, b: Solution) -> float:
        """Return the share of modes that differ, plus how far starts do, in mean durations."""
        first = self.listed(a)
        second = self.listed(b)
        moved = np.abs(first.start - second.start).mean() / max(self.modes.mean_duration, 1)
        return float((first.mode != second.mode).mean() + moved)


def build_model(data: SchedulingData, with_prices: bool = True) -> MultiModeModel:
    """Reduce a project, and lay it out for the kernels.

    Only a search needs prices. Raise ``Cycle`` or ``NoModes`` if that shows there is no schedule.
    """
    pairs, leader, order = _without_cycles(data)
    is_in_cycle = _is_in_cycle(data, leader)
    reduction = reduced(data, data.is_usable & ~(is_in_cycle[data.task_of] & (data.duration > 0)))
    duration = data.duration[reduction.modes]
    rounds = min(_ROUNDS_PER_ACTIVITY * data.num_tasks, _MOST_ROUNDS) if with_prices else 0
    modes = _modes(data, reduction, duration, pairs, order, rounds)
    rounded = _coarsened(duration)
    is_coarse = np.array_equal(rounded, duration)
    coarse = modes if is_coarse else _modes(data, reduction, rounded, pairs, order, rounds)
    return MultiModeModel(data, modes, coarse, reduction, order.argsort(), leader)


def _coarsened(duration: Ints) -> Ints:
    """Return durations in longer ticks: exactly if that makes them short enough, else rounded."""
    exact = duration // max(np.gcd.reduce(duration), 1)
    tick = max(exact.mean() / _COARSE_TICKS, 1)
    return np.maximum(np.rint(exact / tick).astype(np.int64), exact > 0)


def _modes(
    data: SchedulingData,
    reduction: Reduction,
    duration: Ints,
    pairs: Ints,
    order: Ints,
    rounds: int,
) -> Modes:
    kept = reduction.modes
    activity = data.task_of[kept]
    first = np.searchsorted(activity, np.arange(data.num_tasks + 1))
    demand = held(data)[kept]
    can_run_short = np.maximum.reduceat(demand, first[:-1]).sum(axis=0) > data.resources.capacity
    demand = np.ascontiguousarray(demand[:, can_run_short])
    capacity = data.resources.capacity[can_run_short]
    load = demand / capacity * duration[:, None]
    use = np.ascontiguousarray(data.stocks.demand[kept][:, reduction.stocks])
    stock = data.stocks.capacity[reduction.stocks]
    spread = np.maximum.reduceat(use, first[:-1]) - np.minimum.reduceat(use, first[:-1])
    stock_share = use / stock.clip(1)
    prices = priced(first, load, stock_share, rounds)
    # With the stocks in the place of the resources, the bound is on the most that one is used.
    thrift = priced(first, stock_share, stock_share[:, :0], rounds)
    if thrift.bound > 1:
        raise NoModes
    each_mode = Activities(range(len(kept)), duration, ints((0, 3)), demand, capacity)
    links = _links(pairs, order, np.minimum.reduceat(duration, first[:-1]))
    longest_path = int((links.head[: data.num_tasks] + links.duration).max())
    return Modes(
        placing=build_project(each_mode, ints(0), least_lag=0),
        links=links,
        first=first,
        activity=activity,
        demand=demand,
        capacity=capacity,
        load=load,
        use=use,
        stock=stock,
        stock_scale=(spread > 0).sum(axis=0) / spread.sum(axis=0).clip(1),
        regret=relative(prices.regret),
        waste=relative(thrift.regret),
        bound=max(longest_path, prices.bound),
    )


def relative(values: Ints | Floats) -> Floats:
    """Return values as shares of their mean."""
    return values / (values.mean() or 1)


def _without_cycles(data: SchedulingData) -> tuple[Ints, Ints, Ints]:
    """Return the linked pairs with each cycle drawn together, the leaders, and an order.

    The activities of a cycle must start at once and take no time, so one can lead the others.
    Raise ``Cycle`` if one of them has to take time.
    """
    links = data.links
    leader = np.arange(data.num_tasks)
    takes_time = data.shortest_duration > 0
    while True:
        pairs = np.column_stack((leader[links.before], leader[links.after]))
        pairs = pairs[(pairs[:, 0] != pairs[:, 1]) | takes_time[pairs[:, 0]]]
        try:
            return pairs, leader, network.topological_order(pairs, data.num_tasks)
        except network.Cycle as cycle:
            if takes_time[cycle.activities].any():
                raise
            leader[np.isin(leader, cycle.activities)] = cycle.activities[0]


def _is_in_cycle(data: SchedulingData, leader: Ints) -> Flags:
    links = data.links
    is_in_cycle = np.zeros(data.num_tasks, np.bool_)
    is_in_cycle[links.before[leader[links.before] == leader[links.after]]] = True
    return is_in_cycle


def _links(pairs: Ints, order: Ints, shortest: Ints) -> Project:
    arcs = np.column_stack((pairs, shortest[pairs[:, 0]]))
    heads = network.earliest_starts(arcs, order)
    tails = network.earliest_starts(network.mirrored(arcs, shortest), order[::-1])
    activities = Activities(range(len(order)), shortest, arcs, ints((len(order), 0)), ints(0))
    return build_project(activities, np.concatenate((heads, tails)), least_lag=0)
