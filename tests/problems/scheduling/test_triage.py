"""The rules and bounds for more work than time, beside hand arithmetic and brute force."""

from itertools import permutations

import numpy as np
import pytest

import portfolio
from portfolio.core.plan import PlanRequest
from portfolio.problems.scheduling.building import Draft, Started, build
from portfolio.problems.scheduling.building_calendars import Span
from portfolio.problems.scheduling.general.model import build_model
from portfolio.problems.scheduling.objectives import Objective
from portfolio.problems.scheduling.problem import SchedulingProblem
from portfolio.problems.scheduling.relaxation import relaxation_of
from portfolio.problems.scheduling.triage import backward_order, on_time_first
from portfolio.problems.scheduling.triage_bounds import least_late_weight, least_tardiness


def floats(*lists):
    return [np.array(each, float) for each in lists]


def lateness(duration, due, orders):
    return duration[orders].cumsum(axis=-1) - due[orders]


def test_the_light_job_waits_although_it_is_due_first():
    jobs = floats([4, 2, 2], [1, 5, 5], [4, 4, 5])
    assert backward_order(*jobs).tolist() == [1, 2, 0]
    assert on_time_first(*jobs).tolist() == [1, 2, 0]
    # All work ends at 8, which is 4 past the light job's date. Three quarters of it must be late.
    assert least_late_weight(*jobs) == 1
    assert 0 < least_tardiness(*jobs) <= 4


@pytest.mark.parametrize("seed", range(60))
def test_rules_and_bounds_agree_with_brute_force(seed):
    rng = np.random.default_rng(seed)
    size = int(rng.integers(1, 7))
    duration, weight, due = floats(*(rng.integers(0, most, size) for most in (6, 4, 3 * size)))
    orders = np.array(list(permutations(range(size))))
    late = lateness(duration, due, orders)
    assert least_tardiness(duration, weight, due) <= (weight[orders] * late.clip(0)).sum(1).min()
    assert least_late_weight(duration, weight, due) <= (weight[orders] * (late > 0)).sum(1).min()
    assert sorted(backward_order(duration, weight, due)) == list(range(size))

    unweighted = on_time_first(duration, np.ones(size), due)
    assert (lateness(duration, due, unweighted) > 0).sum() == (late > 0).sum(1).min()
    least_flow = (weight[orders] * duration[orders].cumsum(1)).sum(1).min()
    assert least_tardiness(duration, weight, np.zeros(size)) == least_flow


def overloaded(jobs, machines, objective):
    """Return jobs of one task on like machines, of which about a fifth of the work must be late."""
    rng = np.random.default_rng(0)
    duration = rng.integers(1, 100, jobs)
    draft = Draft(
        "overloaded",
        list(range(jobs)),
        duration.repeat(machines),
        first_mode=np.arange(jobs + 1) * machines,
        machine=np.tile(np.arange(machines), jobs),
        machine_names=list(range(machines)),
        due=duration + rng.integers(0, 0.8 * duration.sum() / machines, jobs),
        weight=rng.integers(1, 11, jobs),
        objective=Objective.of(objective),
    )
    return build(draft)


@pytest.mark.slow
@pytest.mark.parametrize("machines", [1, 3])
@pytest.mark.parametrize("objective", ["late-jobs", "tardiness", "flow-time"])
def test_a_short_solve_of_many_jobs_is_within_a_tenth_of_its_bound(objective, machines):
    result = portfolio.solve(
        SchedulingProblem(overloaded(2000, machines, objective)), 4, effort=0.3
    )
    assert result.lower_bound <= result.cost <= 1.1 * result.lower_bound


@pytest.mark.slow
def test_flow_time_on_one_machine_is_proved_by_smiths_rule():
    data = overloaded(300, 1, "flow-time")
    order = np.argsort(data.duration / data.jobs.weight)
    result = portfolio.solve(SchedulingProblem(data), 20)
    assert result.cost == data.jobs.weight[order] @ data.duration[order].cumsum()
    assert result.status == "optimal"


@pytest.mark.slow
def test_a_large_plant_with_a_tuned_rule_gives_one_result_on_any_number_of_workers():
    data = overloaded(1200, 2, "tardiness")
    assert build_model(data).is_large
    one, two = (
        portfolio.solve(SchedulingProblem(data), 6, effort=0.1, workers=workers)
        for workers in (1, 2)
    )
    assert one.solution == two.solution


@pytest.mark.slow
def test_a_plan_says_when_the_time_limit_has_shortened_its_tuning():
    problem = SchedulingProblem(overloaded(1200, 2, "tardiness"))
    assert not problem.plan(PlanRequest(budget=4, effort=0.1)).cut_short
    assert problem.plan(PlanRequest(budget=4, effort=0.1, time_left=lambda: 1e-3)).cut_short


def test_the_bound_on_late_jobs_allows_for_time_off():
    # By time 10 the machine works for 4, which is two of the five jobs.
    draft = Draft("five", list("ABCDE"), [2] * 5, due=[10] * 5, downtime=[Span(2, 8)])
    draft.objective = Objective.of("late-jobs")
    assert relaxation_of(build(draft)).value == 3


def test_a_job_that_was_done_before_its_release_keeps_its_negative_flow_time():
    draft = Draft("early", ["A", "B"], [1, 2], job_release=[5, 0], release=1)
    draft.started = [Started(0, 0)]
    draft.objective = Objective.of("flow-time")
    assert relaxation_of(build(draft)).value == (1 - 5) + 3
