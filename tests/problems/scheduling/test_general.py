"""The general search. The checker is the judge of its decoder, and a full decode of its moves."""

import math
from dataclasses import replace

import numpy as np
import pytest
from problems.scheduling.random_plants import (
    is_valid,
    random_draft,
    random_models,
    random_sequencing,
)

from portfolio.core.arm import RunContext
from portfolio.kernels.jit import HUGE, ints, kernel
from portfolio.kernels.vectors import lift, lifted_sum
from portfolio.problems.scheduling import checker
from portfolio.problems.scheduling.building import Draft, Started, build
from portfolio.problems.scheduling.general import moves, rules
from portfolio.problems.scheduling.general.annealing import anneal
from portfolio.problems.scheduling.general.arms import ARMS
from portfolio.problems.scheduling.general.course import Cooling, Goal, new_course
from portfolio.problems.scheduling.general.improving import JOB_MOVES
from portfolio.problems.scheduling.general.model import build_model
from portfolio.problems.scheduling.general.polishing import polished
from portfolio.problems.scheduling.general.reinsertion import reinsert
from portfolio.problems.scheduling.general.timeline import rank, sequencing_of
from portfolio.problems.scheduling.schedule import Schedule, positions_on_machines

OWN_ARMS = [arm for arm in ARMS if arm.uses_kernels]


@pytest.mark.slow
def test_the_decoder_agrees_with_the_checker():
    valid = 0
    for model, rng in random_models(150):
        for _ in range(3):
            line = model.timeline(random_sequencing(model, rng))
            schedule = model.schedule(line)
            assert np.array_equal(schedule.end, line.slots["end"][:-1])
            assert line.totals.value == checker.objective_value(schedule)
            if model.data.fixed is None or line.totals.missed:
                assert is_valid(schedule) == (line.totals.missed == 0)
            valid += is_valid(schedule)
    assert valid > 100


@kernel
def try_move(plant, line, change, steps, give_up, keeps):
    moves.begin(plant, line, change)
    for task, mode, place in steps:
        moves.set_mode(plant, line, change, task, mode)
        moves.shift(plant, line, change, task, place, keeps)
    if change.extent.first == HUGE:
        return 0.0
    rise = moves.cost(plant, line, change, give_up)
    if keeps and rise < HUGE:
        moves.keep(plant, line, change)
    else:
        moves.take_back(plant, line, change)
    return rise


def random_steps(model, line, rng):
    tasks = rng.choice(line.order[len(model.pinned) :], rng.integers(1, 3))
    first_mode = model.plant.tasks["first_mode"]
    modes = rng.integers(first_mode[tasks], first_mode[tasks + 1])
    places = line.slots["place"][tasks] + rng.integers(-5, 6, len(tasks))
    return np.column_stack((tasks, modes, places))


@pytest.mark.slow
def test_moves_cost_what_a_full_decode_says():
    for model, rng in random_models(60):
        line = model.timeline(random_sequencing(model, rng))
        change = moves.new_change(line, 2)
        for _ in range(25):
            score = line.totals.score
            keeps = rng.random() < 0.6
            steps = random_steps(model, line, rng)
            rise = try_move(model.plant, line, change, steps, math.inf, keeps)
            fresh = model.timeline(sequencing_of(line))
            assert fresh.totals.score == pytest.approx(score + rise if keeps else score)
            assert rank(line) == pytest.approx(rank(fresh))
            for field in "start", "end", "place", "before", "behind", "kept_cause", "pressure":
                assert np.allclose(line.slots[field][:-1], fresh.slots[field][:-1]), field


@pytest.mark.slow
def test_no_good_move_is_given_up_where_the_bound_is_exact():
    given_up = 0
    for model, rng in random_models(40, features=("deadlines", "stocks")):
        if model.plant.facts.late_cost:
            continue
        line = model.timeline(random_sequencing(model, rng))
        change = moves.new_change(line, 2)
        for _ in range(50):
            steps = random_steps(model, line, rng)
            if try_move(model.plant, line, change, steps, 0.5, False) == HUGE:
                given_up += 1
                assert try_move(model.plant, line, change, steps, math.inf, False) > 0.5
    assert given_up > 100


@pytest.mark.slow
def test_searches_know_what_their_best_costs():
    for model, rng in random_models(80):
        for ruins in {False, model.removable is not None}:
            line = model.timeline(random_sequencing(model, rng))
            first = rank(line)
            course = new_course(line, Cooling(1, 0.1), Goal(-math.inf), 40_000, 1, ints(1))
            if ruins:
                reinsert(model.plant, line, course, model.removable, 3)
            else:
                anneal(model.plant, line, course, JOB_MOVES)
            record = (course.record.missed, course.record.value, course.record.makespan)
            assert record <= first
            assert np.array_equal(np.sort(course.best.order), np.arange(model.data.num_tasks))
            # Ruin and recreate sorts the list, which may let a task have a resource sooner.
            if not (ruins and model.plant.facts.has_resources):
                assert rank(model.timeline(course.best)) == pytest.approx(record)


@pytest.mark.slow
@pytest.mark.parametrize("arm", OWN_ARMS, ids=lambda arm: arm.name)
def test_arms_give_valid_schedules_and_repeat_them(arm):
    solved = 0
    for model, rng in random_models(30):
        outputs = (model.output(random_sequencing(model, rng)) for _ in range(4))
        members = [output.solution for output in outputs if output.solution is not None]
        context = RunContext(3, 0.1, ints(1), tuple(members[: arm.parents]))
        solution = arm.run(model, context).solution
        if solution is not None:
            checker.check(Schedule.from_solution(model.data, solution))
            assert np.array_equal(solution, arm.run(model, context).solution)
            solved += 1
    assert solved >= 12


@pytest.mark.slow
@pytest.mark.parametrize("arm", OWN_ARMS, ids=lambda arm: arm.name)
def test_a_halted_arm_returns_a_schedule_whatever_its_effort(arm):
    model = build_model(build(random_draft(0, features=())))
    solution = arm.run(model, RunContext(0, 1e6, ints(1, fill=1))).solution
    assert is_valid(Schedule.from_solution(model.data, solution))


@pytest.mark.slow
def test_a_plant_too_large_for_ruin_and_recreate_is_annealed():
    model = build_model(build(replace(random_draft(1, (), jobs=1000), objective=None)))
    arm = next(arm for arm in ARMS if arm.name == "reinsert")
    dispatched = model.output(rules.Dispatcher(model, 0).tune(1, ints(1))).solution
    improved = arm.run(model, RunContext(0, 0.1, ints(1), (dispatched,))).solution
    old, new = (Schedule.from_solution(model.data, each) for each in (dispatched, improved))
    assert model.removable is None
    assert is_valid(new)
    assert checker.objective_value(new) < checker.objective_value(old)


@pytest.mark.slow
@pytest.mark.parametrize("arm", OWN_ARMS, ids=lambda arm: arm.name)
def test_a_flow_shop_keeps_one_order_behind_the_jobs_that_have_begun(arm):
    rng = np.random.default_rng(0)
    draft = Draft(
        "line",
        list(range(8)),
        rng.integers(1, 9, 24),
        first_task=np.arange(0, 25, 3),
        machine=np.tile([0, 1, 2], 8),
        machine_names=["a", "b", "c"],
        one_job_order=True,
        due=rng.integers(10, 50, 8),
        release=1,
        started=[Started(15, 0)],
    )
    model = build_model(build(draft))
    solution = arm.run(model, RunContext(0, 0.2, ints(1))).solution
    assert is_valid(Schedule.from_solution(model.data, solution))


def started_at(schedule, task, start):
    """Return the schedule with one start changed. Tasks of one time keep their order."""
    starts = schedule.start.copy()
    starts[task] = start
    moved = Schedule(schedule.data, schedule.mode, starts)
    if schedule.position is None:
        return moved
    order = np.lexsort((schedule.position, moved.end, starts))
    return replace(moved, position=positions_on_machines(moved.machine, order))


@pytest.mark.slow
def test_no_polished_task_could_start_earlier_at_no_cost():
    checked = 0
    for model, rng in random_models(45):
        data = model.data
        solution = model.output(random_sequencing(model, rng)).solution
        if solution is None:
            continue
        given = Schedule.from_solution(data, solution)
        schedule = Schedule.from_solution(data, polished(data, solution))
        value = checker.objective_value(schedule)
        assert is_valid(schedule)
        assert value <= checker.objective_value(given)
        assert (schedule.start <= given.start).all()
        for task in range(data.num_tasks):
            is_first = task in data.first_task
            ready = data.earliest_start[task] if is_first else schedule.end[task - 1]
            for start in range(ready, schedule.start[task]):
                earlier = started_at(schedule, task, start)
                assert not is_valid(earlier) or earlier.setup.sum() > schedule.setup.sum()
        checked += 1
    assert checked >= 12


def test_the_earliest_due_date_goes_first():
    draft = Draft("three", ["A", "B", "C"], [2, 3, 4], due=[9, 7, 4], job_release=[0, 0, 0])
    model = build_model(build(draft))
    dispatcher = rules.Dispatcher(model, 0)
    dispatcher.build(rules.EDD)
    assert model.schedule(model.timeline(dispatcher.best)).start.tolist() == [7, 4, 0]


def test_vectors_do_what_numpy_does():
    @kernel
    def both(table):
        lift(table, 0, 1, 3, 2, -2)
        return lifted_sum(table, 1, 2, 5, 3, 4)

    table = np.random.default_rng(0).integers(-20, 20, (5, 24)).astype(np.float32)
    _, one, other, rate, cap = table.copy()
    assert both(table) == np.minimum(rate * np.maximum(one, other + 5), cap).sum()
    assert np.array_equal(table[0], np.maximum(one + 3, other - 2))
