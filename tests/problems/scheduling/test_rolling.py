"""The rolling horizon, and the parts of an instance that it searches."""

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

import portfolio
from portfolio.core.plan import PlanRequest
from portfolio.kernels.jit import ints
from portfolio.problems.generating import generated_problem
from portfolio.problems.scheduling.building import Draft, build
from portfolio.problems.scheduling.general.annealing import anneal
from portfolio.problems.scheduling.general.course import Cooling, Goal, new_course
from portfolio.problems.scheduling.general.crossover import Placing
from portfolio.problems.scheduling.general.improving import JOB_MOVES
from portfolio.problems.scheduling.general.model import build_model
from portfolio.problems.scheduling.general.reinsertion import reinsert
from portfolio.problems.scheduling.general.rolling import Breeding, RollingHorizon
from portfolio.problems.scheduling.general.stages import Stage, joining_order, stage_sizes
from portfolio.problems.scheduling.general.subset import with_only_jobs
from portfolio.problems.scheduling.general.timeline import rank
from portfolio.problems.scheduling.generators.plants import generate_plant
from portfolio.problems.scheduling.objectives import NAMES
from portfolio.problems.scheduling.schedule import Schedule

SMALL = Breeding(members=3, generations=2, work=20_000, most_work=20_000)
WITHOUT_LIMITS = ("links", "resources", "setups", "time off", "fixed")


def here(call):
    call()


def rolling_horizon(seed):
    """Return a random plant of 50 jobs, and a way to make its combiner."""
    model = build_model(build(random_draft(seed, WITHOUT_LIMITS, jobs=50)))
    pool = [model.output(model.in_given_order).solution] * 2
    return model, lambda: RollingHorizon(model, SMALL, seed, ints(1), pool)


def test_a_subset_keeps_what_belongs_to_its_jobs():
    first_task = np.array([0, 1, 2, 4])
    draft = Draft("four", list("ABC"), [1, 2, 3, 4], first_task=first_task, due=[5, 6, 7])
    subset = with_only_jobs(build(draft), np.array([True, False, True]))
    assert subset.job_names == ["A", "C"]
    assert subset.first_task.tolist() == [0, 1, 3]
    assert subset.duration.tolist() == [1, 3, 4]
    assert subset.jobs.due.tolist() == [5, 7]


def test_jobs_without_due_dates_make_a_subset_too():
    data = build(Draft("two", ["A", "B"], [1, 2], due=[5, np.nan]))
    assert with_only_jobs(data, np.array([False, True])).objective.only == "makespan"


@pytest.mark.slow
def test_jobs_that_join_leave_the_others_where_they_were():
    for whole, rng in random_models(40, features=("resources", "setups", "time off")):
        jobs = rng.permutation(whole.data.num_jobs)
        earlier = Stage.of(whole, jobs[:3])
        later = Stage.of(whole, jobs[:5])
        sequencing = random_sequencing(earlier.model, rng)
        old = earlier.model.schedule(earlier.model.timeline(sequencing))
        places = Placing(sequencing.order.argsort(), sequencing.mode)
        new = later.model.schedule(later.model.timeline(later.extended(earlier, places)))
        is_old = earlier.has_task[later.has_task]
        assert np.array_equal(new.start[is_old], old.start)
        assert np.array_equal(new.machine[is_old], old.machine)


@pytest.mark.slow
def test_a_search_of_the_last_tasks_moves_no_other_and_knows_its_cost():
    for whole, rng in random_models(60, features=("links", "setups", "time off", "fixed")):
        start = random_sequencing(whole, rng)
        model = whole.with_free_tasks(start, 9)
        held = model.pinned
        for ruins in {False, model.removable is not None}:
            line = model.timeline(start)
            course = new_course(line, Cooling(1, 0.1), Goal(-math.inf), 20_000, 1, ints(1))
            if ruins:
                reinsert(model.plant, line, course, model.removable, 3)
            else:
                anneal(model.plant, line, course, JOB_MOVES)
            record = (course.record.missed, course.record.value, course.record.makespan)
            assert rank(whole.timeline(course.best)) == pytest.approx(record)
            assert np.array_equal(course.best.order[: len(held)], held)
            assert np.array_equal(course.best.mode[held], start.mode[held])


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(8))
def test_a_restored_horizon_ends_with_the_same_valid_schedule(seed):
    model, make = rolling_horizon(seed)
    unbroken = make()
    while unbroken.step(here, 0.0):
        pass
    resumed = make()
    while resumed.step(here, 0.0):
        saved = resumed.snapshot()
        resumed = make()
        resumed.restore(saved)
    solution = unbroken.take_improvement()
    assert is_valid(Schedule.from_solution(model.data, solution))
    assert np.array_equal(solution, resumed.take_improvement())
    assert not unbroken.cut_short


def test_a_horizon_that_is_behind_the_clock_goes_to_its_last_stage():
    model, make = rolling_horizon(0)
    combiner = make()
    combiner.step(here, 0.0)
    assert len(stage_sizes(model.data)) > 2
    assert combiner.take_improvement() is None
    combiner.step(here, 0.99)
    assert is_valid(Schedule.from_solution(model.data, combiner.take_improvement()))
    assert combiner.cut_short


def test_one_run_chosen_arms_and_no_combine_leave_the_horizon_out():
    problem = generated_problem("plant", 40, 0)
    request = PlanRequest(budget=10)
    assert problem.plan(request).combiner is not None
    assert problem.plan(replace(request, budget=1)).combiner is None
    assert problem.plan(replace(request, combine=False)).combiner is None
    assert problem.plan(replace(request, arms=tuple(problem.arms()[:1]))).combiner is None


def test_a_time_limit_too_short_for_its_stages_leaves_the_horizon_out():
    problem = generated_problem("plant", 200, 0)
    assert problem.plan(PlanRequest(budget=None, time_left=lambda: 60.0)).combiner is not None
    assert problem.plan(PlanRequest(budget=None, time_left=lambda: 0.2)).combiner is None


@pytest.mark.slow
def test_a_counted_solve_is_the_same_on_any_workers():
    problem = generated_problem("plant", 40, 0)
    one, two = (portfolio.solve(problem, 12, workers=workers) for workers in (1, 2))
    assert one.cost == two.cost
    assert one.solution == two.solution


@pytest.mark.slow
def test_each_objective_is_best_served_by_its_own_solve(tmp_path):
    for name, text in generate_plant(30, np.random.default_rng(0)).items():
        (tmp_path / name).write_text(text)
    problems = {name: portfolio.read(tmp_path, objective=name) for name in NAMES}
    own = {name: portfolio.solve(problem, 20, workers=1) for name, problem in problems.items()}
    by_rule = [
        portfolio.solve(problems["tardiness"], 1, arms=[rule], effort=0.01)
        for rule in ("atcs", "edd", "slack", "wspt", "same-family")
    ]
    for name, result in own.items():
        assert result.cost == min(each.objectives[name] for each in [*own.values(), *by_rule])


def test_a_job_that_runs_far_behind_its_date_joins_near_where_it_runs():
    jobs = 400
    due = 2 * np.arange(jobs) + 1.0
    due[-1] = 0
    draft = Draft("queue", list(range(jobs)), np.ones(jobs), due=due)
    one_after_another = Placing(np.arange(jobs), np.arange(jobs))

    order = joining_order(build_model(build(draft)), [one_after_another])

    # A window has 64 jobs. The last job is shifted by 0.6 * 399 * 64 / 400 = 38.3, and no other.
    assert order.tolist().index(jobs - 1) == 399 - 38
