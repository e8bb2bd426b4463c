"""The second stage of a plant's solve: a population that is bred on a rolling horizon.

In a whole schedule, a change to the beginning upsets all that has been fitted behind it, and so is
seldom kept. Here the population first schedules only the earliest jobs. Stage by stage, more jobs
join, and the search moves on with them. The pool tells in which order they join.
"""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from portfolio.core.arm import Halt, Solution
from portfolio.problems.scheduling.general.course import Cooling
from portfolio.problems.scheduling.general.crossover import Placing, crossed, placing_distance
from portfolio.problems.scheduling.general.improving import Improver
from portfolio.problems.scheduling.general.model import PlantModel
from portfolio.problems.scheduling.general.stages import (
    Stage,
    joining_order,
    stage_sizes,
    window_jobs,
)
from portfolio.problems.scheduling.general.timeline import Sequencing, rank

OnEveryThread = Callable[[Callable[[], None]], None]

#: The best temperature differs between plants, so a generation's first ones span this range.
_HEATS = (1.2, 2.2)
#: The last temperature, as a share of the first.
_FALL = 0.14
_RUINED_JOBS = 6
#: The search covers so many windows: when jobs have just joined, and after a cross.
_JOINING_FOCUS = 1.7
_CROSSING_FOCUS = 3.0
#: Members keep this share of the distance that they had when the stage began.
_RADIUS = 0.4
#: A stage has a member, and a generation, for every so many standard runs of its work.
_EFFORT_PER_MEMBER = 4.5
_EFFORT_PER_GENERATION = 8.0
_FEWEST_MEMBERS = 2
_MOST_MEMBERS = 48
_MOST_GENERATIONS = 9
_MOST_CHILD_EFFORT = 4.0
_LEAST_WORK = 10_000
#: The last generation is to end with this share of the time.
_TIME_SHARE = 0.985
#: So many of the worst members give way to copies of the best when a stage begins.
_DROPPED = 2


class Breeding(NamedTuple):
    """How the work is divided."""

    members: int  #: and as many children in a generation
    generations: int  #: per stage
    work: int  #: per child
    most_work: int  #: if the clock leaves time for more

    @classmethod
    def counted(cls, model: PlantModel, effort: float, threads: int = 1) -> "Breeding":
        """Divide the work of so many standard runs, such that so many threads are kept busy."""
        per_stage = effort / len(stage_sizes(model.data))
        members = min(max(round(per_stage / _EFFORT_PER_MEMBER), _FEWEST_MEMBERS), _MOST_MEMBERS)
        members += -members % threads
        generations = min(max(round(per_stage / _EFFORT_PER_GENERATION), 1), _MOST_GENERATIONS)
        child_effort = min(per_stage / (members * generations), _MOST_CHILD_EFFORT)
        work = model.run_length.counted_work(child_effort)
        return cls(members, generations, work, work)

    @classmethod
    def timed(cls, model: PlantModel, seconds: float, threads: int) -> "Breeding":
        """Divide the work that so many threads can do in this time."""
        length = model.run_length
        breeding = cls.counted(model, seconds * threads / length.seconds(), threads)
        return breeding._replace(most_work=length.counted_work(_MOST_CHILD_EFFORT))


class _Member(NamedTuple):
    rank: tuple[float, float, int]
    sequencing: Sequencing
    placing: Placing


class RollingHorizon:
    """A ``Combiner`` of plants. Under a time limit, it fits the work of a child to the clock."""

    def __init__(
        self, model: PlantModel, breeding: Breeding, seed: int, halt: Halt, pool: Sequence[Solution]
    ) -> None:
        self._whole = model
        self._breeding = breeding
        self._seed = seed
        self._halt = halt
        self._pool = pool
        self._joining = joining_order(model, [model.placing(each) for each in pool])
        self._sizes = stage_sizes(model.data)
        self._window = window_jobs(model.data)
        self._members: list[_Member] = []
        self._radius = 0.0
        self._work = breeding.work
        self._time_used: float | None = None  # when the last step began
        self._reported: _Member | None = None
        self._enter(0)
        self.cut_short = False

    def step(self, on_every_thread: OnEveryThread, time_used: float) -> bool:
        """Breed one generation, and return whether to go on."""
        self._keep_pace(time_used)
        last = len(self._sizes) - 1
        is_over = self._generation >= self._breeding.generations
        by_count = self._number + 1 if is_over else self._number
        # If even the least work takes too long, stages are left out.
        by_clock = int(time_used * len(self._sizes) - 0.5)
        number = min(max(by_count, by_clock), last)
        self.cut_short |= number > by_count
        if number > self._number or not self._members:
            self._begin_stage(number, on_every_thread)
        else:
            children = self._improved(self._crosses(), _CROSSING_FOCUS, on_every_thread)
            self._members = self._survivors(children + self._members)
        self._generation += 1
        return self._number < last or self._generation < self._breeding.generations

    def take_improvement(self) -> Solution | None:
        """Return the best schedule of all jobs, if it has improved since the last call."""
        if self._stage.model is not self._whole or not self._members:
            return None
        best = self._members[0]
        if self._reported is not None and self._reported.rank <= best.rank:
            return None
        self._reported = best
        return self._whole.output(best.sequencing).solution

    def snapshot(self) -> dict[str, Any]:
        """Return a copy of all that ``restore`` needs."""
        return {
            "stage": self._number,
            "generation": self._generation,
            "radius": self._radius,
            "orders": np.array([member.sequencing.order for member in self._members]),
            "modes": np.array([member.sequencing.mode for member in self._members]),
        }

    def restore(self, snapshot: Mapping[str, Any]) -> None:
        """Go on from a snapshot that was made with the same pool."""
        self._enter(snapshot["stage"])
        self._generation = snapshot["generation"]
        self._radius = snapshot["radius"]
        saved = zip(np.array(snapshot["orders"]), np.array(snapshot["modes"]), strict=True)
        self._members = [self._member(Sequencing(order, mode)) for order, mode in saved]

    def _keep_pace(self, time_used: float) -> None:
        """Set the work such that the generations to come take the time that is left."""
        taken = 0.0 if self._time_used is None else time_used - self._time_used
        self._time_used = time_used
        if taken <= 0:
            return
        to_come = (len(self._sizes) - self._number) * self._breeding.generations - self._generation
        available = (_TIME_SHARE - time_used) / max(to_come, 1)
        fitting = int(self._work * available / taken)
        self._work = min(max(fitting, _LEAST_WORK), self._breeding.most_work)
        self.cut_short |= self._work < self._breeding.work

    def _enter(self, number: int) -> None:
        self._number = number
        self._generation = 0
        self._stage = Stage.of(self._whole, self._joining[: self._sizes[number]])

    def _begin_stage(self, number: int, on_every_thread: OnEveryThread) -> None:
        """Let more jobs join each member, and fit them in."""
        earlier = self._stage
        self._enter(number)
        model = self._stage.model
        starts = [self._stage.extended(earlier, member.placing) for member in self._members]
        starts = starts[: max(1, len(starts) - _DROPPED)] or [model.in_given_order]
        starts = [starts[i % len(starts)] for i in range(self._breeding.members)]
        members = self._improved(starts, _JOINING_FOCUS, on_every_thread)
        distances = (self._distance(one, other) for one, other in pairwise(members))
        self._radius = _RADIUS * fmean(distances)
        if model is self._whole:
            # Where the runs did better than the rolling horizon, the search goes on from theirs.
            members += [self._member(model.encode(solution)) for solution in self._pool]
        self._members = self._survivors(members)

    def _crosses(self) -> list[Sequencing]:
        """Return a cross of each member with another, cut where the search is."""
        model = self._stage.model
        rng = self._rng()
        uncut = max(model.data.num_jobs - int(_CROSSING_FOCUS * self._window), 0)
        parents = [self._members[i].placing for i in rng.permutation(len(self._members))]
        return [
            model.sequencing(*crossed(model.data, one, other, rng, uncut))
            for one, other in pairwise([*parents, parents[0]])
        ]

    def _improved(
        self, starts: Sequence[Sequencing], windows: float, on_every_thread: OnEveryThread
    ) -> list[_Member]:
        """Search from each start, among the jobs of the last so many windows."""
        model = self._stage.model
        heats = np.geomspace(*_HEATS, len(starts))
        free = int(windows * self._window * model.data.num_tasks / model.data.num_jobs)
        streams = self._rng().spawn(len(starts))
        children: dict[int, _Member] = {}
        # The threads share this iterator, so each start is taken once.
        turns = iter(range(len(starts)))

        def improve() -> None:
            for i in turns:
                narrowed = model.with_free_tasks(starts[i], free)
                improver = Improver(narrowed, starts[i], self._work, streams[i], self._halt)
                cooling = Cooling(heats[i], _FALL * heats[i])
                children[i] = self._member(improver.by_reinsertion(cooling, _RUINED_JOBS))

        on_every_thread(improve)
        return [children[i] for i in range(len(starts))]

    def _survivors(self, candidates: Sequence[_Member]) -> list[_Member]:
        """Return the best that are not near a better one, best first, and others to fill up."""
        apart: list[_Member] = []
        near: list[_Member] = []
        for candidate in sorted(candidates, key=lambda member: member.rank):
            if len(apart) == self._breeding.members:
                break
            is_near = any(self._distance(candidate, each) <= self._radius for each in apart)
            (near if is_near else apart).append(candidate)
        return (apart + near)[: self._breeding.members]

    def _member(self, sequencing: Sequencing) -> _Member:
        line = self._stage.model.timeline(sequencing)
        placing = Placing(line.slots["start"][:-1].copy(), sequencing.mode)
        return _Member(rank(line), sequencing, placing)

    def _distance(self, one: _Member, other: _Member) -> float:
        return placing_distance(self._stage.model.plant, one.placing, other.placing)

    def _rng(self) -> np.random.Generator:
        """Return the random numbers of this generation, which a resumed solve draws alike."""
        return np.random.default_rng((self._seed, self._number, self._generation))
