"""Anneals a list of activities and their modes, justifying as it goes.

As for a project without modes, each trial is scheduled from the other side than the last. Many
schedules have the same makespan, so the cost also counts the work that the modes put on resources.
"""

import math
from typing import NamedTuple

from portfolio.core.arm import Halt
from portfolio.kernels.jit import (
    Ints,
    Rng,
    at,
    below,
    halted,
    helper,
    inline,
    ints,
    kernel,
    uniform,
)
from portfolio.problems.scheduling.multi_mode.choice import (
    Choice,
    new_choice,
    overdraft,
    overdraft_with,
    repair,
    switch,
)
from portfolio.problems.scheduling.multi_mode.model import Listed, Modes
from portfolio.problems.scheduling.project.annealing import shift_some
from portfolio.problems.scheduling.project.model import FORWARD
from portfolio.problems.scheduling.project.partial_schedule import (
    FIRST_STEP,
    PartialSchedule,
    clear,
    fit,
    new_partial_schedule,
    place,
)
from portfolio.problems.scheduling.project.serial import FAILED, list_by_ends
from portfolio.problems.search.copying import copy

#: A trial switches up to so many modes, the first at random and the others to repair the stocks.
_MOST_SWITCHES = 4
#: So many modes are drawn in search of those others.
_REPAIR_DRAWS = 40
#: One in so many of the trials that would need a shorter makespan to be taken is scheduled.
_LONG_SHOTS = 8
#: The work of looking at one mode.
_DRAW_WORK = 8
_ARCS_PER_WORK = 2
#: Even the shortest run tries so many switches per mode to get within the stocks.
_LEAST_REPAIR_TRIES = 200


class Annealing(NamedTuple):
    """The settings of one search. Times are in ticks."""

    work: int = 0  # it ends when the schedule's count of work gets here
    plain_passes: int = 1  # made first, without a change and whatever the work; one only builds
    heat: float = 0.0  # the first temperature, which falls to nothing
    slack: int = 0  # a change that loses no more than this is justified before it is judged
    load_weight: float = 0.0  # of the resources' load in the cost, beside the makespan
    switch_share: float = 0.0  # of the trials; the others shift activities in the list


class _Scratch(NamedTuple):
    """Room for one search. Arrays are per activity."""

    trial: Ints
    listed_modes: Ints
    opposite: Ints
    positions: Ints
    end: Ints
    end_step: Ints
    undo: Ints  # the modes that a trial has left


def anneal(
    modes: Modes, listed_modes: Ints, settings: Annealing, rng: Rng, halt: Halt
) -> Listed | None:
    """Search from a list of modes, and return the best schedule met.

    The modes may overdraw stocks. Return None if no others are found that do not.
    """
    size = len(listed_modes)
    schedule = new_partial_schedule(modes.placing)
    scratch = _Scratch(
        trial=ints(size),
        listed_modes=ints(size),
        opposite=ints(size),
        positions=ints(size),
        end=ints(size),
        end_step=ints(size),
        undo=ints(_MOST_SWITCHES),
    )
    choice = new_choice(modes, listed_modes)
    best = Listed(ints(size), ints(size))
    order = modes.activity[listed_modes]
    makespan = _anneal(modes, schedule, choice, order, scratch, settings, best, rng, halt)
    return None if makespan == FAILED else best


@kernel
def _anneal(
    modes: Modes,
    schedule: PartialSchedule,
    choice: Choice,
    order: Ints,
    scratch: _Scratch,
    settings: Annealing,
    best: Listed,
    rng: Rng,
    halt: Halt,
) -> int:
    """Return the best makespan, and write its schedule into ``best``. Overwrites the rest."""
    tries = max(settings.work // _DRAW_WORK, _LEAST_REPAIR_TRIES * len(modes.activity))
    schedule.counts.work += _DRAW_WORK * repair(modes, choice, tries, rng, halt)
    if overdraft(modes, choice) > 0:
        return FAILED
    direction = FORWARD  # in which ``order`` is to be scheduled
    current = shortest = FAILED
    load = _load(choice)
    passes = 0
    while passes < settings.plain_passes or schedule.counts.work < settings.work:
        if shortest <= modes.bound or (passes > 0 and halted(halt)):
            break
        passes += 1
        schedule.counts.work += _DRAW_WORK
        threshold = current
        switches = 0
        is_changed = passes > settings.plain_passes
        if is_changed:
            if uniform(rng) < settings.switch_share:
                switches = _switch_some(modes, schedule, choice, scratch.undo, rng)
            temperature = settings.heat * (1 - schedule.counts.work / settings.work)
            allowance = -temperature * math.log(uniform(rng))
            allowance += settings.load_weight * (load - _load(choice))
            threshold += math.floor(allowance)

        makespan = FAILED
        trial_direction = direction
        is_promising = threshold >= current or below(rng, _LONG_SHOTS) == 0
        if is_promising and overdraft(modes, choice) == 0:
            copy(order, scratch.trial)
            if is_changed and not switches:
                shift_some(modes.links, direction, scratch.trial, scratch.positions, rng)
            # A trial that just misses the threshold gets a second pass, from the other side.
            limit = threshold + settings.slack
            for _ in range(2):
                makespan = _schedule_and_turn(
                    modes, schedule, choice.mode, scratch, trial_direction, limit
                )
                trial_direction = 1 - trial_direction
                limit = threshold
                if makespan <= threshold or makespan == FAILED:
                    break

        if makespan <= threshold and makespan != FAILED:
            copy(scratch.trial, order)
            direction = trial_direction
            current = makespan
            load = _load(choice)
            if makespan <= shortest:
                shortest = makespan
                _write(modes, choice.mode, scratch.end, 1 - direction, makespan, best)
        else:
            for undone in range(switches - 1, -1, -1):
                switch(modes, choice, scratch.undo[undone])
    return shortest


@inline
def _load(choice: Choice) -> float:
    """Return the resources' loads as one number, in which the highest counts most."""
    total = 0.0
    for resource in range(len(choice.load)):
        total += choice.load[resource] ** 4
    return math.sqrt(math.sqrt(total))


@helper
def _switch_some(
    modes: Modes, schedule: PartialSchedule, choice: Choice, undo: Ints, rng: Rng
) -> int:
    """Switch a random mode, and others to make up for its stocks. Return how many there were."""
    switches = 0
    current = math.inf
    for _ in range(_REPAIR_DRAWS):
        schedule.counts.work += _DRAW_WORK
        mode = below(rng, len(modes.activity))
        if mode == at(choice.mode, modes.activity[mode]):
            continue
        trial = overdraft_with(modes, choice, mode)
        if trial < current:
            undo[switches] = switch(modes, choice, mode)
            switches += 1
            current = trial
            if current == 0 or switches == len(undo):
                break
    return switches


@helper
def _schedule_and_turn(
    modes: Modes,
    schedule: PartialSchedule,
    mode_of: Ints,
    scratch: _Scratch,
    direction: int,
    limit: int,
) -> int:
    """Place the trial's activities in turn, each as early as it can, and list them by their ends.

    Return the makespan, or ``FAILED`` if it would pass ``limit``.
    """
    links = modes.links
    size = len(mode_of)
    clear(modes.placing, schedule)
    schedule.counts.work += len(links.origin) // _ARCS_PER_WORK
    makespan = 0
    for position in range(size):
        activity = scratch.trial[position]
        row = direction * size + activity
        start = 0
        step = FIRST_STEP
        for arc in range(at(links.first, row), at(links.first, row + 1)):
            before = at(links.origin, arc)
            its_step = at(scratch.end_step, before)
            step = its_step if at(scratch.end, before) > start else step
            start = max(start, at(scratch.end, before))
        mode = at(mode_of, activity)
        start, step = fit(modes.placing, schedule, mode, start, step)
        end = start + at(modes.placing.duration, mode)
        if end + at(links.head, (1 - direction) * size + activity) > limit:
            return FAILED
        place(modes.placing, schedule, mode, start, step)
        scratch.listed_modes[position] = mode
        scratch.end[activity] = end
        scratch.end_step[activity] = at(schedule.end_step, mode)
        makespan = max(makespan, end)
    list_by_ends(schedule, scratch.listed_modes, scratch.opposite)
    for position in range(size):
        scratch.trial[position] = at(modes.activity, scratch.opposite[position])
    return makespan


@inline
def _write(
    modes: Modes, mode_of: Ints, end: Ints, direction: int, makespan: int, best: Listed
) -> None:
    """Write a schedule that was built in that direction, forward in time."""
    for activity in range(len(end)):
        best.mode[activity] = mode_of[activity]
        start = end[activity] - at(modes.placing.duration, mode_of[activity])
        best.start[activity] = start if direction == FORWARD else makespan - end[activity]
