"""Schedules with dates read back, and an old plan is kept as far as it has begun."""

import json
import re

import pytest
from problems.scheduling.plant_files import WEEK, read, source_of
from support import workbook, write

import portfolio
from portfolio.io.text import read_text
from portfolio.problems.scheduling.replanning import old_plan
from portfolio.problems.scheduling.schedule_file import read_schedule

MONDAY = """job,operation,machine,start,end
A,10,Saw 1,2027-01-11T08:00:00,2027-01-11T09:00:00
A,20,Lathe 1,2027-01-11T09:00:00,2027-01-11T14:00:00
B,10,Saw 1,2027-01-11T09:30:00,2027-01-11T13:30:00
B,20,Lathe 1,2027-01-11T14:30:00,2027-01-12T11:30:00
"""
RUSH = {
    **WEEK,
    "orders": WEEK["orders"] + "\nR,Red,1,2027-01-11,2027-01-11 15:00,High",
    "operations": WEEK["operations"] + "\nR,10,Turn,60,",
}
SHOP = "job,machine,duration\nA,Saw,4\nA,Mill,2\nB,Saw,3"
PLAN = "job,machine,start\nA,Saw,0\nA,Mill,4\nB,Saw,4"


@pytest.mark.parametrize(
    "form",
    [r"\1-\2-\3T\4:00", r"\1-\2-\3 \4", r"\3.\2.\1 \4", r"\2/\3/\1 \4", r"\3/\2/\1 \4:00"],
)
def test_a_schedule_reads_back_however_a_spreadsheet_saves_its_dates(tmp_path, form):
    saved = re.sub(r"(2027)-(\d\d)-(\d\d)T(\d\d:\d\d):00", form, MONDAY)
    assert portfolio.check(read(tmp_path, WEEK), write(tmp_path, "plan.csv", saved)) == 150


def test_what_we_write_reads_back(tmp_path):
    problem = read(tmp_path, WEEK)
    solution = problem.read_solution(read_text(write(tmp_path, "plan.csv", MONDAY)))
    rows = problem.rows(solution)
    cells = [list(rows[0]), *(list(row.values()) for row in rows)]
    files = [
        write(tmp_path, "a.csv", problem.render(solution)["schedule.csv"]),
        write(tmp_path, "a.json", json.dumps({"solution": problem.describe(solution)})),
        workbook(tmp_path / "a.xlsx", Orders=[["Job", "Start"], ["A", 1]], Schedule=cells),
    ]
    assert [portfolio.check(problem, file) for file in files] == [150] * 3


def test_an_end_must_allow_for_pauses(tmp_path):
    plan = write(tmp_path, "plan.csv", MONDAY.replace("12T11:30", "11T19:30"))
    with pytest.raises(portfolio.InvalidSolution, match="ends at 2027-01-12 11:30"):
        portfolio.check(read(tmp_path, WEEK), plan)


def test_a_project_has_dates_on_working_days(tmp_path):
    tasks = "task,duration,predecessors\nDig,1 day,\nDug,0 days,Dig\nPour,2 days,Dug"
    problem = read(tmp_path, tasks, now="2027-01-15")
    plan = read_text(write(tmp_path, "plan.csv", "job,start\nDig,0\nDug,1\nPour,1"))
    text = problem.render(problem.read_solution(plan))["schedule.csv"]
    assert re.findall(r"2027-01-(\d\dT\d\d)", text) == [
        *("15T08", "15T17"),
        *("15T17", "15T17"),
        *("18T08", "19T17"),
    ]
    assert portfolio.check(problem, write(tmp_path, "plan.csv", text)) == 3
    on_sunday = write(tmp_path, "plan.csv", text.replace("18T08", "17T08"))
    with pytest.raises(portfolio.InvalidSolution, match="starts in time off"):
        portfolio.check(problem, on_sunday)


def test_what_had_started_is_fixed_and_the_old_plan_comes_first(tmp_path):
    plan = write(tmp_path, "plan.csv", MONDAY)
    data = read(tmp_path, WEEK, keep=plan, now="2027-01-11 09:30").data
    assert data.fixed.task.tolist() == [0, 1]
    assert data.moment(data.release) == "2027-01-11 09:30"
    kept = read_schedule(data, read_text(plan)).to_solution()
    assert old_plan(data).solution.tolist() == kept.tolist()


def test_a_command_is_given_all_of_a_plant_as_json(tmp_path):
    plan = write(tmp_path, "plan.csv", MONDAY)
    file = read(tmp_path, WEEK, keep=plan, now="2027-01-11 08:30").as_file()
    plant = json.loads(file.content)
    assert file.path.suffix == ".json"
    assert plant["now"] == 510
    assert plant["jobs"][0] == {
        "name": "A",
        "release": 0,
        "due": 1440,
        "deadline": None,
        "weight": 4,
    }
    assert plant["tasks"][0]["started"] == {"mode": 0, "start": 480}
    assert plant["tasks"][0]["modes"] == [
        {"machine": 0, "duration": 60, "earliest_setup": 0, "resources": [1], "stocks": []}
    ]
    assert plant["setups"] == [[[0, 30], [45, 0], [0, 0]]]
    assert plant["calendars"][plant["machines"][2]["calendar"]]["downtime"] == [[480, 3600]]


@pytest.mark.slow
@pytest.mark.parametrize("as_frame", [False, True])
def test_a_rush_order_goes_ahead_of_what_has_not_started(tmp_path, as_frame):
    monday = portfolio.solve(read(tmp_path, WEEK), 1, initial=write(tmp_path, "plan.csv", MONDAY))
    keep = monday.to_frame() if as_frame else monday
    source = source_of(tmp_path, RUSH, "frames")
    result = portfolio.solve(source, 10, keep=keep, now="2027-01-11 10:00", workers=1)
    starts = {(row["job"], row["operation"]): row["start"] for row in result.solution["schedule"]}
    assert starts["A", 20] == "2027-01-11T09:00:00"
    assert starts["R", 10] == "2027-01-11T14:00:00"
    # R is on time, and holds B back by another hour.
    assert result.cost == 150 + 60


@pytest.mark.slow
def test_the_old_order_is_repaired_when_jobs_come_and_go(tmp_path):
    plan = write(tmp_path, "plan.csv", PLAN + "\nGone,Saw,7")
    problem = read(tmp_path, SHOP + "\nNew,Saw,1", keep=plan, now=1)
    assert [row["start"] for row in problem.rows(old_plan(problem.data).solution)] == [0, 4, 4, 7]
    assert "1 had started by 1 and stay; gone: 1, new: 1" in problem.account["notes"][0]


def begun(data):
    """Return the start and the end of each task that stays."""
    fixed = data.fixed
    ends = data.end_of(fixed.mode, fixed.start)
    return [
        (data.in_units(start), data.in_units(end))
        for _, start, end in sorted(zip(fixed.task, fixed.start, ends, strict=True))
    ]


CREWED = {
    "ops": "job,machine,time,Operator\nA,Saw,4,Setter\nA,Mill,2,\nB,Drill,3,Setter\nC,Saw,3,",
    "crews": "resource,count\nSetter,2",
}
ROWS = "job,machine,start,end\nA,Saw,0,4\nA,Mill,4,6\nB,Drill,0,3\nC,Saw,4,7"
AS_PLANNED = [(0, 4), (4, 6), (0, 3), (4, 7)]
LONGER = CREWED["ops"].replace("Saw,4", "Saw,5").replace("Mill,2", "Mill,9")
DOWN = "machine,from,to\nSaw,{},{}"
PASTS = {
    "as planned": ({}, ROWS, 5, AS_PLANNED),
    "longer times": ({"ops": LONGER}, ROWS, 5, [(0, 4), (4, 13), (0, 3), (4, 7)]),
    "ended early": ({}, ROWS.replace("Saw,0,4", "Saw,0,2.5"), 3, [(0, 2.5), (0, 3)]),
    "overruns": ({}, ROWS.replace("Drill,0,3", "Drill,0,9"), 4, [(0, 4), (0, 9)]),
    "followed early": ({}, ROWS.replace("Mill,4,6", "Mill,3,"), 4, [(0, 3), (3, 5), (0, 3)]),
    "old breakdown": ({"downtime": DOWN.format(1, 2)}, ROWS, 8, AS_PLANNED),
    "breakdown": ({"downtime": DOWN.format(3, 10)}, ROWS, 5, [(0, 11), (0, 3)]),
    "breakdown between": ({"downtime": DOWN.format(4, 10)}, ROWS, 5, AS_PLANNED[:3]),
    "fewer people": ({"crews": "resource,count\nSetter,1"}, ROWS, 5, AS_PLANNED),
    "too few people": ({"crews": "resource,count\nSetter,1"}, ROWS, 1, [(0, 3)]),
}


@pytest.mark.slow
@pytest.mark.parametrize("case", PASTS)
def test_the_past_stands_whatever_the_tables_say_today(tmp_path, case):
    changes, rows, now, expected = PASTS[case]
    problem = read(tmp_path, CREWED | changes, keep=write(tmp_path, "plan.csv", rows), now=now)
    assert begun(problem.data) == expected
    solution = old_plan(problem.data).solution
    assert problem.cost(solution) > 0
    again = write(tmp_path, "again.csv", problem.render(solution)["schedule.csv"])
    assert begun(read(tmp_path, CREWED | changes, keep=again, now=now).data) == expected


@pytest.mark.slow
def test_a_lag_that_was_not_kept_is_past(tmp_path):
    tasks = "task,duration,predecessors\nA,4,\nB,2,A SS+3\nC,1,B"
    plan = write(tmp_path, "plan.csv", "job,start,end\nA,0,4\nB,1,3\nC,5,6")
    assert portfolio.solve(read(tmp_path, tasks, keep=plan, now=2), 3, workers=1).cost == 4


@pytest.mark.slow
@pytest.mark.parametrize("arms", [None, ["cp-sat"]])
@pytest.mark.parametrize(("old_start", "end"), [(20, 10 + 4 + 1), (12, 12 + 1)])
def test_a_setup_lies_in_the_past_only_if_the_old_plan_has_it_there(tmp_path, arms, old_start, end):
    tables = {"ops": "job,machine,time\nA,Saw,2\nB,Saw,1", "setups": "from,to,setup\nA,B,4"}
    plan = write(tmp_path, "plan.csv", f"job,start\nA,0\nB,{old_start}")
    problem = read(tmp_path, tables, keep=plan, now=10)
    assert portfolio.solve(problem, 3, arms=arms, workers=1).cost == end
    with pytest.raises(portfolio.InvalidSolution, match="not ready"):
        portfolio.check(problem, write(tmp_path, "soon.csv", f"job,start\nA,0\nB,{end - 2}"))


@pytest.mark.slow
def test_a_model_sets_up_from_now():
    model = portfolio.SchedulingModel()
    model.add_machine("saw")
    model.add_task(model.add_job("A"), 2, "saw")
    model.add_setup(None, "A", 4)
    model.set_now(10)
    assert portfolio.solve(model.problem(), 3, workers=1).cost == 10 + 4 + 2


def test_now_may_lie_between_the_times_of_the_problem(tmp_path):
    plan = write(tmp_path, "plan.csv", PLAN.replace("Saw,0", "Saw,0.25"))
    data = read(tmp_path, SHOP, keep=plan, now="0.5").data
    assert [data.in_units(time) for time in (data.release, data.fixed.start[0])] == [0.5, 0.25]
    assert [data.in_units(time) for time in data.duration] == [4, 2, 3]


def test_without_release_dates_time_begins_with_the_old_plan(tmp_path):
    plan = write(tmp_path, "plan.csv", "job,start\nA,2027-01-11T06:00:00")
    tables = "job,hours,due\nA,30,2027-01-13\nB,1,2027-01-13"
    data = read(tmp_path, tables, keep=plan, now="2027-01-12 06:00").data
    assert data.clock.zero == "2027-01-11T06:00:00"
    assert data.release == 24


@pytest.mark.parametrize(
    ("plan", "now", "message"),
    [
        (PLAN, None, "--keep needs --now"),
        (PLAN, "soon", "--now: expected a number"),
        (PLAN, "-1", "--now must not be negative"),
        (PLAN, "2 h", "no unit"),
        ("job,start\nX,0", 1, "no task of this problem"),
        (PLAN.replace("A,Saw", "A,Lathe"), 1, "line 2: .*machine Lathe, but it has started"),
        ("job,operation,start\nA,2,0", 1, "operation 1 of job A has not"),
        (MONDAY, 1, "has dates, and the problem has none"),
    ],
)
def test_a_plan_that_cannot_be_kept_is_refused(tmp_path, plan, now, message):
    with pytest.raises(portfolio.InputError, match=message):
        read(tmp_path, SHOP, keep=write(tmp_path, "plan.csv", plan), now=now)
