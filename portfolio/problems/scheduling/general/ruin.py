"""Chooses the jobs that ruin and recreate takes out, and the order in which they go back."""

from typing import NamedTuple

from portfolio.kernels.jit import HUGE, Ints, Rng, at, below, inline, shuffle, uniform
from portfolio.kernels.references import by_reference
from portfolio.problems.scheduling.general.plant import Plant
from portfolio.problems.scheduling.general.timeline import Timeline

#: One job alone mostly goes back to where it was.
_FEWEST_JOBS = 2
#: The chance that the jobs are rivals for machines. Otherwise they are just under way at one time.
_RIVALS = 0.6
#: The chance that a rival is passed over for the next one.
_PASS_OVER = 0.2
_TRIES_FOR_A_RIVAL = 4
#: Jobs of one time lie within so many places per machine of the first, or within so many in all.
_SPREAD = 1.5
_LEAST_SPREAD = 15
#: The chance that the jobs keep the tasks that lie more than so many places before the first one.
_KEEPS_EARLY_TASKS = 0.4
_EARLY = 10
#: The chances that the jobs go back by due date, and by weight. Otherwise the order is random.
_BY_DUE_DATE = 0.4
_BY_WEIGHT = 0.35


@by_reference
class Removable(NamedTuple):
    """The tasks that may be taken out: a job's after the last that is pinned or linked."""

    tasks: Ints  # those at which a ruin may begin
    first: Ints  # per job; past its last task if there is none
    shortest: Ints  # per task, its least duration
    rest: Ints  # per task, the least time that its job needs after it


@by_reference
class Kept(NamedTuple):
    """The sequencing from which each step begins."""

    order: Ints
    mode: Ints
    place: Ints  # per task


@inline
def ruin(
    plant: Plant, line: Timeline, removable: Removable, kept: Kept, ruined: Ints, rng: Rng
) -> int:
    """Give the tasks of some jobs the place ``HUGE``, and return how many jobs that are.

    ``ruined`` gets the first such task of each job, in the order in which they are to go back.
    """
    number = at(removable.tasks, below(rng, len(removable.tasks)))
    centre = at(kept.place, number)
    earliest_place = centre - _EARLY if uniform(rng) < _KEEPS_EARLY_TASKS else 0
    takes_rivals = plant.facts.machines > 0 and uniform(rng) < _RIVALS
    fewest = min(_FEWEST_JOBS, len(ruined))
    count = 0
    for _ in range(fewest + below(rng, len(ruined) + 1 - fewest)):
        if count and takes_rivals:
            number = _rival(plant, line, kept, ruined, count, rng)
        elif count:
            number = _near(plant, kept, centre, rng)
        job = at(plant.tasks, number).job
        first = at(removable.first, job)
        last = at(plant.jobs, job).last_task
        while first < last and at(kept.place, first) < earliest_place:
            first += 1
        if first <= last and at(line.slots, last).place != HUGE:
            for own in range(first, last + 1):
                at(line.slots, own).place = HUGE
            ruined[count] = first
            count += 1
    _put_in_order(plant, ruined, count, rng)
    return count


@inline
def _near(plant: Plant, kept: Kept, centre: int, rng: Rng) -> int:
    """Return a task that is listed near a place."""
    spread = max(int(_SPREAD * plant.facts.machines), _LEAST_SPREAD)
    low = max(centre - spread, plant.facts.pinned)
    stop = min(centre + spread + 1, len(kept.order))
    return at(kept.order, low + below(rng, stop - low))


@inline
def _rival(plant: Plant, line: Timeline, kept: Kept, ruined: Ints, count: int, rng: Rng) -> int:
    """Return a task that runs just before or after a ruined one, on a machine that it could use.

    If none is found, return a ruined task.
    """
    for _ in range(_TRIES_FOR_A_RIVAL):
        own = at(ruined, below(rng, count))
        own += below(rng, at(plant.jobs, at(plant.tasks, own).job).last_task + 1 - own)
        first_mode = at(plant.tasks, own).first_mode
        choice = first_mode + below(rng, at(plant.tasks, own + 1).first_mode - first_mode)
        machine = at(plant.modes, choice).machine
        step = 1 if below(rng, 2) else -1
        place = at(kept.place, own) + step
        while plant.facts.pinned <= place < len(kept.order):
            number = at(kept.order, place)
            is_there = at(plant.modes, at(kept.mode, number)).machine == machine
            if is_there and at(line.slots, number).place != HUGE and uniform(rng) > _PASS_OVER:
                return number
            place += step
    return at(ruined, 0)


@inline
def _put_in_order(plant: Plant, ruined: Ints, count: int, rng: Rng) -> None:
    shuffle(rng, ruined, count)
    draw = uniform(rng)
    if draw >= _BY_DUE_DATE + _BY_WEIGHT:
        return
    by_due_date = draw < _BY_DUE_DATE
    for i in range(1, count):
        number = ruined[i]
        turn = _turn(plant, number, by_due_date)
        place = i
        while place > 0 and _turn(plant, ruined[place - 1], by_due_date) > turn:
            ruined[place] = ruined[place - 1]
            place -= 1
        ruined[place] = number


@inline
def _turn(plant: Plant, number: int, by_due_date: bool) -> float:
    """Return what is less for the task whose job goes back sooner."""
    job = at(plant.jobs, at(plant.tasks, number).job)
    if by_due_date:
        return float(min(job.due, job.deadline))
    return -(job.tardiness_rate + job.flow_rate + job.late_cost)
