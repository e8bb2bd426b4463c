"""The tables that go with a shop's operations or a project's tasks."""

from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from problems.scheduling.plant_files import WEEK, read, source_of
from support import SHARED, damaged, write

import portfolio
from portfolio.core.account import account_lines
from portfolio.core.plain_data import as_json
from portfolio.experiments.inputs import instance_files
from portfolio.problems.scheduling.ticks import NEVER

FORMS = ["files", "sheets", "frames"]
OPS = "job,operation,machine,duration (min)\nA,1,Saw,60\nA,2,Mill,30\nB,1,Saw,20"
DATED = "job,release,due\nA,2027-01-11,2027-01-12\nB,2027-01-11,2027-01-12"
FAMILIES = "job,family\nA,Red\nB,Blue"
TASKS = "ID,Task,Duration,Start,Predecessors,Deadline\n1,Dig,4 days,2027-01-13,,\n"
HOUR = 60
DAY = 24 * HOUR


def times(data, values):
    return [None if each == NEVER else data.in_units(each) for each in values]


def time_off(data, machine, until):
    calendar = data.calendars.each[data.calendars.of_machine[machine]]
    return (calendar.time_off(0, until * data.ticks) / data.ticks).tolist()


def setups_on(data, machine):
    return (data.setups.times[data.setups.matrix[machine]] / data.ticks).tolist()


@pytest.mark.parametrize("form", FORMS)
def test_every_table_of_a_plant_is_read(tmp_path, form):
    data = read(tmp_path, WEEK, form).data
    assert data.clock.zero == "2027-01-11T00:00:00"
    assert list(data.machine_names) == ["Saw 1", "Lathe 1", "Lathe 2"]
    assert times(data, data.duration) == [60, 300, 300, 240, 300, 300]
    assert times(data, data.jobs.due) == [DAY, DAY + 9 * HOUR]
    assert data.jobs.weight.tolist() == [4, 1]
    assert setups_on(data, 0) == [[0, 30], [45, 0], [0, 0]]
    assert data.resources.demand.ravel().tolist() == [1, 0, 0, 1, 0, 0]
    assert time_off(data, 1, DAY) == [[0, 8 * HOUR], [16 * HOUR, DAY]]
    assert time_off(data, 2, 2 * DAY + 13 * HOUR) == [[0, 2 * DAY + 12 * HOUR]]


@pytest.mark.slow
def test_a_plant_is_solved_in_dates(tmp_path):
    # A has the lathe until 14:00. B follows after 30 minutes of setup, and with 90 of its 300
    # minutes done on Monday ends on Tuesday at 11:30, which is 150 minutes late.
    result = portfolio.solve(read(tmp_path, WEEK), 10, workers=1)
    assert result.cost == 150
    assert result.solution["schedule"][-1]["end"] == "2027-01-12T11:30:00"
    assert result.rows()[0]["start"] == datetime(2027, 1, 11, 8)
    assert '"2027-01-11T08:00:00"' in as_json(result.solution)


def test_the_account_says_what_time_zero_is(tmp_path):
    lines = "\n".join(account_lines(read(tmp_path, WEEK).account))
    assert "time zero is 2027-01-11 00:00, the first date in 'Release'" in lines
    assert "quantity = 'Qty'" in lines
    assert "unused" not in lines


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("jobs", "options", "release", "due"),
    [
        ("job,release,due\nA,5,90\nB,,", {}, [5, 0], [90, None]),
        ("job,due (h)\nB,1\nA,2", {}, [0, 0], [120, 60]),
        (
            "job,due\nA,2027-01-11\nB,2027-01-11 07:30",
            {"now": "2027-01-11 06:00"},
            [0, 0],
            [1080, 90],
        ),
        (
            "job,due\nA,1/2/27\nB,2/2/27",
            {"now": "2027-02-01", "date_order": "dmy"},
            [0, 0],
            [DAY, 2 * DAY],
        ),
        ("job,release,due\nA,1/12/27,1/13/27\nB,1/13/27,12/31/9999", {}, [0, DAY], [2 * DAY, None]),
        ("job,release,due\nA,08:00,09:30\nB,08:15,14:00", {}, [480, 495], [570, 840]),
        ("job,due\nA,09:30\nB,14:00", {"now": "2027-01-11 08:00"}, [0, 0], [90, 360]),
        ("job,due\nA,90\nB,30", {"now": "2027-01-11 08:00"}, [0, 0], [90, 30]),
        (
            "job,Due date,Due time\nA,2027-01-11,09:00\nB,2027-01-11,",
            {"now": "2027-01-11"},
            [0, 0],
            [540, DAY],
        ),
    ],
)
def test_dates_times_of_day_and_numbers(tmp_path, form, jobs, options, release, due):
    data = read(tmp_path, {"ops": OPS, "jobs": jobs}, form, **options).data
    assert times(data, data.jobs.release) == release
    assert times(data, data.jobs.due) == due


def test_facts_of_a_job_may_stand_in_any_of_its_rows_and_in_any_layout(tmp_path):
    rows = "job,machine,time,due,deadline,weight\nA,Saw,1,,9,\nA,Mill,2,5,,3\nB,Saw,1,4,,1"
    across = "job,Machine 1,Time 1,Machine 2,Time 2,due,deadline,weight\n"
    across += "A,Saw,1,Mill,2,5,9,3\nB,Saw,1,,,4,,1"
    for text in rows, across:
        jobs = read(tmp_path, text).data.jobs
        assert jobs.due.tolist() == [5, 4]
        assert jobs.deadline.tolist() == [9, NEVER]
        assert jobs.weight.tolist() == [3, 1]


def test_orders_take_the_routes_of_their_products(tmp_path):
    tables = {
        "orders": "Order,Item,Qty,Due,Customer\n7,Pin,10,50,Elm\n8,Cap,2,60,Oak\n9,Pin,3,70,Ash",
        "routings": "Item,Op,Machine,Time per piece\n"
        "Cap,1,Mill,4\nPin,1,Saw,1\nPin,2,Mill,2\nRod,1,Saw,9",
    }
    data = read(tmp_path, tables).data
    assert list(data.job_names) == [7, 8, 9]
    assert data.duration.tolist() == [10, 20, 8, 3, 6]
    assert data.jobs.due.tolist() == [50, 60, 70]
    assert data.extras["Customer"] == ["Elm", "Elm", "Oak", "Ash", "Ash"]


@pytest.mark.parametrize(
    ("name", "table", "machines"),
    [
        ("machines", "machine,group\nS1,Saw\nS2,Saw\nM1,Mill", ["S1", "S2", "M1"]),
        ("machines", 'machine,work centre\nS1,Saw\nX,"Saw, Mill"', ["S1", "X"]),
        ("centres", "Work centre,Number of machines\nSaw,2\nMill,1", ["Saw #1", "Saw #2", "Mill"]),
        ("centres", "Work centre,Machines\nSaw,2\nMill,1", ["Saw #1", "Saw #2", "Mill"]),
        ("centres", 'Work centre,Machines\nSaw,"S1, S2"\nMill,M1', ["S1", "S2", "M1"]),
        ("resources", "resource,capacity\nSaw,2", ["Saw #1", "Saw #2", "Mill"]),
    ],
)
def test_a_work_centre_is_a_choice_of_machines(tmp_path, name, table, machines):
    assert list(read(tmp_path, {"ops": OPS, name: table}).data.machine_names) == machines


def test_an_operation_that_names_no_machine_takes_any_of_its_work_centre(tmp_path):
    tables = {
        "ops": "job,work centre,machine,time\nA,Saw,S1,1\nB,Saw,,2",
        "machines": "machine,work centre\nS1,Saw\nS2,Saw",
    }
    assert read(tmp_path, tables).data.machine.tolist() == [0, 0, 1]


NONE = [[0, 0], [0, 0], [0, 0]]
BOTH = [[0, 5], [7, 0], [0, 0]]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("tables", "saw", "mill"),
    [
        ({"setups": "from,to,setup\nRed,Blue,5\nBlue,Red,7"}, BOTH, BOTH),
        ({"setups": "from,to,setup\nA,B,5\nB,A,7"}, BOTH, BOTH),
        ({"setups": "machine,from,to,setup\nSaw,Red,Blue,5\nSaw,Blue,Red,7"}, BOTH, NONE),
        (
            {"setups": "machine,from,to,setup\n,*,*,9\nSaw,Red,Blue,5\nSaw,start,Red,2"},
            [[0, 5], [9, 0], [2, 0]],
            [[0, 9], [9, 0], [0, 0]],
        ),
        (
            {"setups": "machine,family,setup\nSaw,Red,7\nSaw,Blue,5\nSaw,Grey,1"},
            [[0, 5], [7, 0], [7, 5]],
            NONE,
        ),
        ({"cleaning": "From colour,To colour,Minutes\nRed,Blue,5\nBlue,Red,7"}, BOTH, BOTH),
        ({"setups Saw": "From,Blue,Red\nBlue,0,7\nRed,5,0"}, BOTH, NONE),
        ({"setups": "Machine,From,Red,Blue\nSaw,Red,0,5\nSaw,Blue,7,0"}, BOTH, NONE),
        (
            {"setups": "From (h),Red,Blue,Grey\nRed,0.1,1,1\nBlue,2,0,1\nGrey,1,1,0"},
            [[6, 60], [120, 0], [0, 0]],
            [[6, 60], [120, 0], [0, 0]],
        ),
    ],
)
def test_setups_by_family_or_job_and_by_machine(tmp_path, form, tables, saw, mill):
    data = read(tmp_path, {"ops": OPS, "jobs": FAMILIES, **tables}, form).data
    assert setups_on(data, 0) == saw
    assert setups_on(data, 1) == mill


def test_the_family_is_the_column_whose_names_the_setups_have(tmp_path):
    tables = {
        "ops": OPS,
        "orders": "job,customer,colour\nA,Elm,Red\nB,Oak,Blue",
        "setups": "from,to,setup\nRed,Blue,5\nBlue,Red,7",
    }
    assert setups_on(read(tmp_path, tables).data, 0) == BOTH


def test_a_table_of_products_gives_the_family(tmp_path):
    tables = beside(
        items="item,family\nCap,Blue\nPin,Red\nRod,Red",
        orders="job,item,due\nA,Pin,5\nB,Cap,5",
        setups="from,to,setup\nRed,Blue,5\nBlue,Red,7",
    )
    assert setups_on(read(tmp_path, tables).data, 0) == BOTH


def test_a_count_of_a_resource_is_its_capacity(tmp_path):
    tables = {"a": "job,machine,time,Setters needed\nA,Saw,1,2", "b": "resource,count\nSetter,3"}
    assert read(tmp_path, tables).data.resources.capacity.tolist() == [3]


def test_without_capacities_a_person_is_one_and_a_trade_is_not_counted(tmp_path):
    text = "job,machine,time,Operator\nA,Saw,1,{0}\nB,Mill,1,{0}"
    assert read(tmp_path, text.format("Ann")).data.resources.capacity.tolist() == [1]
    trade = read(tmp_path, text.format("Setter"))
    assert len(trade.data.resources) == 0
    assert "limits nothing" in trade.account["tables"][0]["notes"][0]
    counted = read(tmp_path, text.format("Setter"), column={"resource": "Operator"})
    assert counted.data.resources.capacity.tolist() == [1]


@pytest.mark.slow
def test_a_plan_says_how_many_it_needs_of_a_trade_that_is_not_counted(tmp_path):
    text = "job,machine,time,Operator\nA,Saw,1,Setter\nA,Saw,1,Setter\nB,Mill,2,setter"
    result = portfolio.solve(read(tmp_path, text), 3, workers=1, out=tmp_path / "out")
    assert "needs 2 × Setter at once" in result.history.overview().facts["not limited"]
    sheet = pd.read_excel(tmp_path / "out" / "plan.xlsx", "Not limited", engine="openpyxl")
    assert sheet.to_numpy().tolist() == [["Setter", 2]]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("titles", "cells", "minutes"),
    [
        ("Setup (min),Run (min)", "30,60", 90),
        ("Qty,Setup time (h),Time per piece (min)", "10,0.5,6", 90),
        ("Qty,Setup,Run time (h/pc)", "10,0.5,0.1", 90),
        ("Qty,Setup (min),Time per piece (min),Run time (min)", "10,30,7,60", 90),
        ("Qty,Machine time (min),Base quantity", "300,30,100", 90),
        ("Qty,Pieces per hour", "60,40", 90),
        ("Qty,Rate (pcs/h),Setup (min)", "40,40,30", 90),
    ],
)
def test_an_operation_takes_its_setup_and_its_pieces(tmp_path, form, titles, cells, minutes):
    data = read(tmp_path, f"job,machine,{titles}\nA,Saw,{cells}\nB,Saw,{cells}", form).data
    per_unit = {"minutes": 1, "hours": 60}[data.unit]
    assert data.in_units(data.duration[0]) * per_unit == minutes


def test_tasks_of_one_name_are_told_apart_by_their_summaries(tmp_path):
    text = "ID,Name,Duration,Predecessors,Level\n1,Pump,,,1\n2,Open,1,,2\n3,Fan,,,1\n4,Open,1,2,2"
    assert read(tmp_path, text).data.extras["Summary"] == ["Pump", "Fan"]


def test_finished_tasks_are_not_planned_again_after_now(tmp_path):
    text = "task,days,predecessors,% Complete\nDig,4,,100%\nPour,1,Dig,0%"
    assert read(tmp_path, text).data.num_tasks == 2
    with pytest.raises(portfolio.InputError, match="'% Complete' changes how much is left"):
        read(tmp_path, text, now="2027-01-15")


def test_setups_may_differ_between_the_steps_of_a_job(tmp_path):
    tables = {
        "ops": "job,machine,time,family\nA,Saw,1,Red\nA,Mill,1,Blue\nB,Saw,1,Blue",
        "setups": "from,to,setup\nRed,Blue,5\nBlue,Red,7",
    }
    assert read(tmp_path, tables).data.setups.family.tolist() == [0, 1, 1]


@pytest.mark.slow
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("name", "table", "off"),
    [
        ("shifts", "day,from,to\nMon,06:00,12:00\nMon,13:00,18:00", [[0, 6], [12, 13], [18, 48]]),
        ("shifts", "day,from,to\ndaily,22:00,06:00", [[6, 22], [30, 46]]),
        ("shifts", "day,from,to\nSun-Mon,8,24\nTue,closed,closed", [[0, 8], [24, 48]]),
        ("shifts", "day,from,to,machine\nMon-Tue,8,16,\nTue,0,24,Saw", [[0, 24]]),
        ("downtime", "resource,from,to\nSaw,2027-01-11 10:00,2027-01-12 00:00", [[10, 24]]),
        ("downtime", "resource,from,to\n,2027-01-11,2027-01-11", [[0, 24]]),
        (
            "downtime",
            "Asset,date,from,to\nsaw,2027-01-11,22:00,02:00\nMill,2027-01-11,,",
            [[22, 26]],
        ),
        ("maintenance", "machine,start,hours\nSaw,2027-01-11 10:00,2", [[10, 12]]),
        (
            "downtime",
            "machine,start date,start time,end date,end time\n"
            "Saw,2027-01-10,10:00,2027-01-11,03:00",
            [[0, 3]],
        ),
        ("holidays", "date,name\n2027-01-12,Founding day", [[24, 48]]),
        ("holidays", "date\n2027-01-12", [[24, 48]]),
        ("holidays", "Closed\n2027-01-12", [[24, 48]]),
    ],
)
def test_time_off_in_the_first_two_days(tmp_path, form, name, table, off):
    data = read(tmp_path, {"ops": OPS, "jobs": DATED, name: table}, form).data
    assert (np.array(time_off(data, 0, 2 * DAY)) / HOUR).tolist() == off


def test_tables_without_rows_say_that_there_is_none(tmp_path):
    tables = {"ops": OPS, "downtime": "resource,from,to", "setups": "from,to,setup"}
    data = read(tmp_path, tables).data
    assert data.calendars is None
    assert data.setups is None


def test_days_of_work_have_eight_hours_and_no_weekend(tmp_path):
    data = read(tmp_path, "job,duration,release,due\nA,2 days,2027-01-15,2027-01-18").data
    assert data.unit == "hours"
    start = np.array([8 * data.ticks])
    assert data.moment(data.end_of(np.array([0]), start)[0]) == "2027-01-18 17:00"


def test_operators_tools_materials_and_pauses(tmp_path):
    tables = {
        "ops": "job,machine,time,fitters,tools,resin,pause\n"
        'A,Saw,1,2,"Jig[2],Crane",3,no\nB,Saw,1,0,,4,',
        "resources": "resource,capacity,type\nfitters,2,\nJig,3,\nCrane,1,\nresin,9,non-renewable",
    }
    data = read(tmp_path, tables).data
    assert list(data.resources.names) == ["fitters", "Jig", "Crane"]
    assert data.resources.demand.tolist() == [[2, 2, 1], [0, 0, 0]]
    assert data.stocks.demand.tolist() == [[3], [4]]
    assert data.may_pause.tolist() == [False, True]


@pytest.mark.parametrize(
    ("cells", "links"),
    [
        (["", "", "A"], [(1, 2, 0)]),
        (["", "10", "A/10 FS+5"], [(0, 2, 5)]),
        (["", "10FS+2", ""], [(0, 1, 2)]),
        (["B-10", "", ""], [(2, 0, 0)]),
    ],
)
def test_predecessors_among_operations(tmp_path, cells, links):
    text = "job,operation,machine,time,predecessors\nA,10,Saw,1,{}\nA,20,Mill,1,{}\nB,10,Saw,1,{}"
    found = read(tmp_path, text.format(*cells)).data.links
    assert list(zip(found.before, found.after, found.lag, strict=True)) == links


def test_jobs_that_name_no_machine_take_any_in_the_table_of_machines(tmp_path):
    tables = {"jobs": "job,duration,due\nA,1,5\nB,2,5", "machines": "machine,make\nP1,Elm\nP2,Oak"}
    data = read(tmp_path, tables).data
    assert data.machine.tolist() == [0, 1, 0, 1]
    assert data.duration.tolist() == [1, 1, 2, 2]


MODES = {
    "tasks": "task,mode,duration,predecessors,crew,money\n"
    "Dig,1,4,,1,1\n,2,2,,2,5\nPour,1,6,Dig,1,1\nPour,2,3,Dig,2,5",
    "resources": "resource,capacity,renewable\ncrew,2,yes\nmoney,6,no",
}


@pytest.mark.slow
def test_a_project_with_modes_says_which_it_takes(tmp_path):
    # The money speeds up one task, and Pour gains more.
    problem = read(tmp_path, MODES)
    result = portfolio.solve(problem, 10, workers=1)
    assert result.cost == 7
    assert list(result.rows()[0]) == ["job", "operation", "machine", "start", "end", "mode"]
    assert [row["mode"] for row in result.rows()] == [1, 2]
    assert portfolio.check(problem, result) == 7


@pytest.mark.parametrize("form", FORMS)
def test_a_project_with_dates_counts_working_time(tmp_path, form):
    tables = {
        "tasks": TASKS + "2,Pour,1 day,2027-01-14,1,2027-01-20",
        "holidays": "date,name\n2027-01-14,Founding day",
    }
    data = read(tmp_path, tables, form).data
    # Wednesday, Friday, and Monday to Wednesday.
    assert times(data, data.jobs.deadline) == [None, 5]
    assert data.moment(2 * data.ticks, is_end=True) == "2027-01-15 17:00"


def test_the_constraints_of_an_export_are_dates(tmp_path):
    text = (
        "ID,Name,Duration,Start,Predecessors,Outline Level,Constraint Type,Constraint Date\n"
        "1,All,,2027-01-11,,1,Finish No Later Than,2027-01-15\n"
        "2,Dig,1 day,2027-01-11,,2,As Soon As Possible,NA\n"
        "3,Pour,1 day,2027-01-11,,2,Start No Earlier Than,2027-01-13"
    )
    data = read(tmp_path, text).data
    assert times(data, data.jobs.release) == [0, 2]
    assert times(data, data.jobs.deadline) == [5, 5]


def beside(**tables):
    return {"ops": OPS, **tables}


REFUSED = [
    (beside(jobs=FAMILIES, setups="family,setup\nRed,\nBlue,5"), "line 2: setup is missing"),
    (beside(orders="job,due,qty,qty completed\nA,1,9,4\nB,1,9,0"), "how much is left"),
    (beside(orders="job,due,qty,open qty\nA,1,9,4\nB,1,9,9"), "'open qty' changes"),
    (beside(orders="job,start,due\nA,2027-01-11,2027-01-12\nB,,"), "--column release=start"),
    ("job,machine,setup,total time\nA,Saw,1,3", "may include 'setup'"),
    ("job,machine,setup (min),time\nA,Saw,1,3", "the other times need one too"),
    (
        {"ops": "job,machine,hours\nA,Saw,2\nB,Saw,3", "setups": "From,A,B\nA,0,30\nB,15,0"},
        "30 h would be longer than any operation",
    ),
    (beside(jobs="job,due\nA,1"), "ops.csv, line 4: 'jobs' has no row for the job 'B'"),
    (beside(jobs="job,due\nA,1\nB,1\nC,1"), "line 4: the job 'C' has no operation"),
    (beside(jobs="job,due\nA,2027-01-11\nB,2027-01-11"), "nothing says when the plan begins"),
    (beside(jobs="job,release,due\nA,,2027-01-11\nB,2027-01-20,2027-01-21"), "--now"),
    (beside(jobs="job,release,due\nA,1/2/27,3/2/27\nB,1/2/27,3/2/27"), "line 2: .*--date-order"),
    (beside(jobs="job,release,due\nA,2027-01-11,5\nB,2027-01-11,6"), "line 2: due: '5' is no date"),
    (beside(jobs="job,due date\nA,46398\nB,46399"), "lost its format"),
    (beside(jobs="job,due,priority\nA,1,High\nB,1,Rush"), "line 3: .*'Rush'"),
    (beside(jobs="job,due,priority\nA,1,1\nB,1,2"), "--column weight=priority"),
    (beside(orders="job,wanted\nA,2027-01-11\nB,2027-01-12"), "--column due=wanted"),
    (beside(orders="job,qty,due,status\nA,1,5,open\nB,1,5,Cancelled"), "line 3: .*Cancelled"),
    ("job,machine,time,due\nA,Saw,1,5\nA,Mill,1,6", "line 3: due is '6' here"),
    ("job,machine,time,release\nA,Saw,1,2027-01-11", "--time-unit"),
    (beside(machines="machine,work centre\nS1,Saw"), "line 3: 'Mill' is no machine"),
    (beside(machines="machine,capacity\nSaw,480"), "--column count=capacity"),
    (beside(machines="machine,efficiency\nSaw,0.8"), "'efficiency' looks like a constraint"),
    (beside(jobs=FAMILIES, setups="from,to,setup\nRed,Blue,5\nBlu,Red,7"), "no family 'Blu'"),
    (beside(jobs=FAMILIES, setups=",Red,Grey\nRed,0,5\nGrey,7,0"), "no row for the family 'Blue'"),
    (beside(downtime="resource,from,to\nSwa,1,2"), "line 2: .*'Swa'"),
    (beside(downtime="resource,from,to\nSaw,3,2"), "line 2: .*ends before it starts"),
    (beside(availability="machine,from,to\nSaw,0,100"), "'availability' seems to be a part"),
    (beside(plan="job,machine,start,end\nA,Saw,0,60"), "'plan' seems to be a part"),
    (beside(shifts="day,from,to,break\nMon,6,14,30"), "'break' looks like a constraint"),
    (beside(shifts="day,from,to\nMon,6.30,14"), "no time of day"),
    (beside(shifts="shift,from,to\nEarly,6,14"), "no column gives the day"),
    ("job,machine,time,crew\nA,Saw,1,Fitters", "--column resource=crew"),
    ("job,machine,time,pause\nA,Saw,1,30", "line 2: pause: expected yes or no"),
    (
        "job,operation,machine,time,predecessors\nA,1,Saw,1,\nA,2,Mill,1,\nA,3,Saw,1,1;2",
        "line 3: .*make each branch a job",
    ),
    (TASKS + "2,Pour,1 day,2027-01-14,1,2027-02-30", "line 3: .*no date"),
    (
        "task,days,start,predecessors,deadline,calendar\nA,1,2027-01-11,,2027-01-12,24 Hours",
        "'calendar' names hours",
    ),
    ("id,task,mode,duration,predecessors\n1,A,1,2,\n2,A,2,3,", "line 3: .*give it its id"),
    ("job,machine,time,operator\nA,Saw,1,Al or Bo", "one resource, several or a choice"),
    ("job,duration,weight\nA,1,2", "--objective flow-time"),
    (beside(orders="job,finish date\nA,2027-01-11\nB,2027-01-12"), "'finish date' holds dates"),
    (
        {"ops": "job,machine,time,fitter\nA,Saw,1,2", "crews": "resource,capacity\nWelder,2"},
        "no column names any resource of 'crews'",
    ),
    (
        {
            "ops": "job,machine,time,family\n1,Saw,1,2\n2,Saw,1,1\n3,Saw,1,1",
            "setups": "from,to,setup\n1,2,5\n2,3,3\n3,1,3",
        },
        "between jobs or between families",
    ),
    ("task,mode,duration,predecessors\nA,1,1,\nB,1,1,\nB,2,2,A", "line 4: .*same for all modes"),
]


@pytest.mark.parametrize(("tables", "message"), REFUSED, ids=[message for _, message in REFUSED])
def test_what_is_unclear_or_not_honoured_is_refused_by_name(tmp_path, tables, message):
    with pytest.raises(portfolio.InputError, match=message):
        read(tmp_path, tables)


def test_the_objective_applies_to_any_format(tmp_path):
    shop = write(tmp_path, "shop.txt", "2 1\n0 3\n0 1\n")
    plan = write(tmp_path, "plan.csv", "job,start\n1,1\n2,0")
    assert portfolio.check(shop, plan, objective="flow-time + 0.5*makespan") == 1 + 4 + 0.5 * 4
    with pytest.raises(portfolio.InputError, match="needs due dates"):
        portfolio.read(shop, objective="tardiness")


def test_a_folder_of_tables_is_one_instance_and_one_of_instances_is_not(tmp_path):
    for name, tables in {"north": WEEK, "shops": {"a": OPS, "b": OPS}}.items():
        (tmp_path / name).mkdir()
        source_of(tmp_path / name, tables)
    assert [path.name for path in instance_files([tmp_path])] == ["north", "a.csv", "b.csv"]
    assert portfolio.read(tmp_path / "north").name == "north"
    with pytest.raises(portfolio.InputError, match="use batch"):
        portfolio.read(tmp_path / "shops")


@pytest.mark.slow
def test_batch_solves_a_folder_of_tables(tmp_path):
    (tmp_path / "north").mkdir()
    source_of(tmp_path / "north", WEEK)
    result = portfolio.batch(tmp_path / "north", 10, workers=1, out=tmp_path / "out")
    assert [row.cost for row in result.results] == [150]


@pytest.mark.parametrize(
    ("path", "size"),
    [
        ("cases/plans/week.xlsx", 130),
        ("cases/plans/week_flat_de.csv", 130),
        ("cases/plans/shutdown.xlsx", 62),
        ("instances/plant/crew12", 36),
        ("instances/plant/down12", 60),
        ("instances/jobshop-due/la01-due15.csv", 50),
    ],
)
def test_the_shared_plans_need_no_option(path, size):
    if not (SHARED / path).exists():
        pytest.skip("the shared files are absent")
    assert portfolio.read(SHARED / path).data.num_tasks == size


CELLS = [
    "",
    "0",
    "-1",
    "1e400",
    "nan",
    "*",
    "A",
    "Red",
    "Saw",
    "24:00",
    "1/2/27",
    "9999-12-31",
    "no",
]
PROJECT = {**MODES, "shifts": WEEK["shifts"], "holidays": "from,to\n2027-01-12,2027-01-13"}


@pytest.mark.slow
@settings(max_examples=150)
@given(st.data())
def test_damaged_tables_are_read_or_refused_in_a_line(tmp_path_factory, data):
    tables, options = data.draw(
        st.sampled_from([(WEEK, {}), (PROJECT, {"now": "2027-01-11", "time_unit": "h"})])
    )
    name = data.draw(st.sampled_from(list(tables)))
    rows = [line.split(",") for line in tables[name].split("\n")]
    row = data.draw(st.sampled_from(rows))
    row[data.draw(st.integers(0, len(row) - 1))] = data.draw(st.sampled_from(CELLS))
    content = "\n".join(map(",".join, rows)).encode()
    folder = tmp_path_factory.mktemp("plant")
    source_of(folder, tables)
    (folder / f"{name}.csv").write_bytes(data.draw(st.just(content) | damaged([tables[name]])))
    try:
        assert portfolio.read(folder, **options).data.num_tasks > 0
    except portfolio.InputError as error:
        assert "\n" not in str(error)
