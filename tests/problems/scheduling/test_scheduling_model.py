"""``SchedulingModel``, as users state plants and projects with it. Costs are worked out by hand."""

import json
from datetime import UTC, date, datetime, timedelta

import numpy as np
import pytest

import portfolio

MONDAY = datetime(2030, 1, 7)
FRIDAY = date(2030, 1, 11)


def solved(model, **options):
    return portfolio.solve(model.problem(), 40, effort=0.02, workers=1, **options)


def saw_with(*durations, **options):
    """Return a model of a saw, and jobs A, B and so on of one task each."""
    model = portfolio.SchedulingModel(**options)
    model.add_machine("saw")
    for name, duration in zip("ABC", durations, strict=False):
        model.add_task(model.add_job(name), duration, "saw")
    return model


@pytest.mark.parametrize(("pause", "makespan"), [(True, 72 + 10), (False, 72 + 12)])
def test_work_pauses_over_the_weekend_unless_it_may_not(pause, makespan):
    model = saw_with(start=FRIDAY, unit="hours")
    model.add_shift("Mon-Fri", "8:00", "16:00")
    job = model.add_job("A", release=datetime(2030, 1, 11, 14))
    model.add_task(job, timedelta(hours=4), "saw", pause=pause)
    assert solved(model).cost == makespan


def test_a_night_shift_of_sunday_runs_into_time_zero():
    model = saw_with(7, unit="hours")
    model.add_shift(["Sun"], "22:00", "06:00")
    assert solved(model).cost == 6 * 24 + 23


def test_minutes_are_exact_in_a_model_of_hours():
    model = saw_with(*[timedelta(minutes=20)] * 3, unit="hours")
    assert solved(model).cost == 1


def test_a_project_counts_lags_and_makespan_in_working_time():
    model = portfolio.SchedulingModel(start=FRIDAY, unit="hours", working_time=True)
    model.add_shift("Mon-Fri", "08:00", "16:00")
    for name in "pour", "build":
        model.add_task(model.add_job(name), 4)
    model.add_link("pour", "build", lag=8)
    data = model.problem().data
    assert solved(model).cost == 16
    assert data.date_of(16, is_end=True) == datetime(2030, 1, 14, 16)
    assert data.date_of(8) == datetime(2030, 1, 14, 8)
    assert data.ticks_at(datetime(2030, 1, 13)) == 8


def test_what_is_used_up_limits_the_quick_modes():
    model = portfolio.SchedulingModel()
    money = model.add_resource("money", 1, renewable=False)
    job = model.add_job("A")
    for slow, quick in (5, 4), (6, 2):
        model.add_mode(model.add_task(job, slow), quick, demands={money: 1})
    assert solved(model).cost == 5 + 2


def test_a_machine_s_own_setups_replace_the_common_ones():
    model = saw_with(1, 1)
    model.add_setup("A", "B", 2)
    model.add_setup("B", "A", 5)
    model.add_setup("A", "B", 9, "saw")
    assert solved(model).cost == 1 + 5 + 1


def late_pair():
    model = saw_with()
    model.add_task(model.add_job("A", due=3, weight=2), 3, "saw")
    model.add_task(model.add_job("B", due=1), 1, "saw")
    return model


@pytest.mark.parametrize(
    ("objective", "cost"),
    [
        ("tardiness", 2),
        ("late-jobs", 1),
        ("max-lateness", 1),
        ("flow_time", 1 + 2 * 4),
        ("tardiness + 0.5*makespan", 2 + 2),
        ({"late-jobs": 10, "tardiness": 1}, 10 + 3),
    ],
)
def test_each_objective_has_its_own_best_order(objective, cost):
    model = late_pair()
    model.set_objective(objective)
    assert solved(model).cost == cost


def test_the_result_gives_every_objective():
    assert solved(late_pair()).to_json()["objectives"] == {
        "makespan": 4,
        "tardiness": 2,
        "late-jobs": 2,
        "max-lateness": 1,
        "flow-time": 9,
        "setups": 0,
    }


def test_of_schedules_without_tardiness_the_shortest_wins(tmp_path):
    model = saw_with()
    model.add_machine("mill")
    for name, on_saw, on_mill in ("A", 5, 1), ("B", 1, 5):
        job = model.add_job(name, due=100)
        model.add_task(job, on_saw, "saw")
        model.add_task(job, on_mill, "mill")
    slow = tmp_path / "slow.csv"
    slow.write_text("job,machine,start\nA,saw,0\nA,mill,5\nB,saw,5\nB,mill,6\n")
    result = solved(model, initial=slow)
    assert (result.status, result.cost, result.objectives["makespan"]) == ("optimal", 0, 7)


def test_replanning_keeps_what_has_started():
    model = saw_with()
    started = model.add_task(model.add_job("long"), 10, "saw")
    model.add_task(model.add_job("rush", due=4), 1, "saw")
    model.set_now(3)
    model.set_started(started, 1)
    assert solved(model).cost == 1 + 10 + 1 - 4


def test_a_deadline_that_is_too_early_is_named_with_its_date():
    model = saw_with(start=MONDAY, unit="hours")
    model.add_shift("Mon-Fri", "08:00", "16:00")
    model.add_task(model.add_job("A", deadline=MONDAY.date()), 9, "saw")
    result = solved(model)
    assert result.status == "infeasible"
    assert result.notes == (
        "The deadline of job A, 2030-01-08 00:00, cannot be met: it is missed by at least 9 hours, "
        "even if nothing competes with it.",
    )


def rivals():
    """A and B cannot both be in time, which only their setups show. C is not to blame."""
    model = saw_with()
    for name, deadline in ("A", 4), ("B", 4), ("C", 50):
        model.add_task(model.add_job(name, deadline=deadline), 2, "saw")
    model.add_setup("A", "B", 3)
    model.add_setup("B", "A", 7)
    return model


def test_deadlines_in_conflict_are_named_with_the_least_overrun():
    result = solved(rivals())
    assert result.status == "infeasible"
    assert "of jobs A and B cannot all be met: one is missed by at least 2" in result.notes[0]


def test_a_solve_without_a_proof_says_how_near_it_came():
    result = solved(rivals(), arms="annealing")
    assert result.status == "unknown"
    assert "The nearest schedule found misses the deadline of job" in result.notes[0]


def test_a_saved_plant_resumes_with_its_calendars_and_dates(tmp_path):
    model = saw_with(300, 400, start=MONDAY)
    model.add_shift("Mon-Fri", "08:00", "16:00")
    model.add_setup("A", "B", 10)
    first = solved(model, out=tmp_path)
    assert first.cost == 24 * 60 + 8 * 60 + 700 - 480
    assert portfolio.resume(tmp_path, 50).solution == first.solution
    assert portfolio.check(model.problem(), first) == first.cost


def test_empty_cells_of_a_frame_are_no_dates():
    model = saw_with(start=MONDAY)
    job = model.add_job("A", release=np.nan, due=np.datetime64("NaT"), deadline=None)
    model.add_task(job, np.timedelta64(1, "h"), "saw")
    assert solved(model).cost == 60


def test_a_command_is_not_given_a_file_that_leaves_constraints_out():
    plant = json.loads(rivals().problem().written_out().content)
    assert plant["setups"]
    assert any(job["deadline"] for job in plant["jobs"])


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda model: model.add_job("A"), "name is 'A', which a job has already"),
        (lambda model: model.add_resource("saw", 1), "which a machine has already"),
        (lambda model: model.add_resource("crew", -1), "capacity is -1; expected a number"),
        (lambda model: model.add_job("C", due=MONDAY), "due is a date, so give the model a start"),
        (lambda model: model.add_task("Z", 1), "job is 'Z', which has not been added"),
        (lambda model: model.add_task("A", 1, "mill"), "machine is 'mill', which has not been"),
        (lambda model: model.add_task("A", timedelta(1)), "duration is a timedelta, so give"),
        (lambda model: model.add_task("A", machine="saw"), "duration is missing"),
        (lambda model: model.add_task("A", 1, demands={"crew": 1}), "a key of demands is 'crew'"),
        (lambda model: model.add_task("A", 1, pause="no"), "pause is 'no'"),
        (lambda model: model.add_task(saw_with().add_job("A"), 1), "another model"),
        (lambda model: model.add_mode("A", 1), "task is 'A'; expected a task"),
        (lambda model: model.add_link("A", "B", "XY"), "kind is 'XY'; choose from"),
        (lambda model: model.add_shift("Weekdays", "06:00", "14:00"), "days is 'Weekdays'"),
        (lambda model: model.add_shift("Mon", "06:00", "14:00"), "give the model a unit"),
        (lambda model: model.add_downtime(5, 5), "end is 5, which is not after start"),
        (lambda model: model.set_objective("speed"), "objective has no 'speed'"),
        (lambda model: model.set_objective({"setups": -1}), "the weight of setups"),
        (lambda model: saw_with(start=MONDAY.replace(tzinfo=UTC)), "start has a time zone"),
    ],
)
def test_a_bad_argument_is_named_and_adds_nothing(mistake, message):
    model = saw_with(1, 2)
    with pytest.raises(portfolio.InputError, match=message):
        mistake(model)
    assert model.problem().data.duration.tolist() == [1, 2]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda model: model.add_job("C"), "job 'C' has no task"),
        (lambda model: model.add_task("A"), "task 2 of job 'A' has no duration"),
        (lambda model: model.add_setup("A", "steel", 1), "add_setup was given 'steel'"),
        (lambda model: model.set_objective("tardiness"), "needs due dates"),
        (lambda model: model.set_started(model.add_task("A", 1), 5), "set_now"),
    ],
)
def test_an_incomplete_model_is_refused(mistake, message):
    model = saw_with(1, 2)
    mistake(model)
    with pytest.raises(portfolio.InputError, match=message):
        model.problem()
