"""Tables of shops and of jobs with due dates, in the layouts that people have."""

import csv
import io
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import damaged, workbook, write

import portfolio
from portfolio.problems.read_options import read_options
from portfolio.problems.reading import read_problem


def read(tmp_path, tables, as_workbook=False, **options):
    """Read CSV texts by their names, or one text, as files or as the sheets of a workbook."""
    tables = {"t": tables} if isinstance(tables, str) else tables
    if as_workbook:
        sheets = {name: typed_rows(text) for name, text in tables.items()}
        source = workbook(tmp_path / "t.xlsx", **sheets)
    else:
        source = [write(tmp_path, f"{name}.csv", text) for name, text in tables.items()]
    return read_problem(source, read_options(options))


def typed_rows(text):
    def typed(cell):
        return float(cell) if cell.replace(".", "", 1).isdecimal() else cell or None

    return [list(map(typed, row)) for row in csv.reader(io.StringIO(text))]


def shop_of(problem):
    """Return a shop as in ``A: Saw 2, Mill 3|Drill 4; B: Saw 1``."""
    data = problem.data
    jobs = []
    for job, name in enumerate(data.job_names):
        tasks = [
            "|".join(
                f"{data.machine_names[data.machine[mode]]} {data.in_units(data.duration[mode])}"
                for mode in data.modes_of(task)
            )
            for task in range(data.first_task[job], data.first_task[job + 1])
        ]
        jobs.append(f"{name}: {', '.join(tasks)}")
    return "; ".join(jobs)


SHOP = "A: Saw 2, Mill 3; B: Mill 4, Saw 1"
LINE = "A: M1 2, M2 3; B: M1 4, M2 1"
NUMBERED = "A: 1 7, 3 8, 2 9; B: 2 4, 1 5, 3 6"
FLOW = {"format": "flowshop"}
STEP_TIMES = "Job,O1,O2,O3\nA,7,8,9\nB,4,5,6"
SHOPS = [
    # A row per operation.
    (
        "Routing_ID,Op Seq,Work Centre,Std Hours\nA,20,Mill,3\nA,10,Saw,2\nB,1,Mill,4\nB,2,Saw,1",
        {},
        SHOP,
    ),
    ("Auftrag,Vorgang,Arbeitsplatz,Dauer\nA,1,Saw,2\nA,2,Mill,3\nB,1,Mill,4\nB,2,Saw,1", {}, SHOP),
    ("Part,Work Order,Machine,Time\nP,A,Saw,2\nP,A,Mill,3\nP,B,Mill,4\nP,B,Saw,1", {}, SHOP),
    ("job,machine,time\n,,min\nA,Saw,2\nA,Mill,3\nB,Mill,4\nB,Saw,1\nTotal,,10", {}, SHOP),
    ("job,A,A,B,B\nmachine,1,2,2,1\ntime,2,3,4,1", {}, "A: 1 2, 2 3; B: 2 4, 1 1"),
    ("job,machine,time,Weight (kg)\nA,Saw,2,70", {}, "A: Saw 2"),
    ("job,machine,time\nA,Saw,1:30\nA,Mill,2 h", {}, "A: Saw 90, Mill 120"),
    ("job,machine,time,unit\nA,Saw,1,day\nA,Mill,2,hours", {}, "A: Saw 8, Mill 2"),
    (
        "Was,Wo,Lange\nA,Saw,2",
        {"column": {"job": "Was", "machine": "Wo", "duration": "Lange"}},
        "A: Saw 2",
    ),
    (
        "Order,Item,Machine,Time\n7,a,Saw,2\n7,b,Saw,3",
        {"column": {"job": ["Order", "Item"]}},
        "7 / a: Saw 2; 7 / b: Saw 3",
    ),
    # Alternatives.
    (
        'job,machine,time\nA,"Saw, Mill",2\nB,Mill,4\nB,Saw,1',
        {},
        "A: Saw 2|Mill 2; B: Mill 4, Saw 1",
    ),
    ("job,machine,time\nA,M1/M2,2\nA,M2 or M3,4", {}, "A: M1 2|M2 2, M2 4|M3 4"),
    ("job,machine,time\nA,[0 2],2\nA,[1],4", {}, "A: 0 2|2 2, 1 4"),
    ("job,machine,time\nA,\"['Band saw', 'Mill']\",2", {}, "A: Band saw 2|Mill 2"),
    ('job,Eligible machines,time\nA,"Saw, Mill",2', {}, "A: Saw 2|Mill 2"),
    (
        'job,machine,time\nA,"Saw, Mill",2',
        {"column": {"machine_list": "machine"}},
        "A: Saw 2|Mill 2",
    ),
    ('job,machine,time\nA,"Saw, big",2', {"column": {"machine_name": "machine"}}, "A: Saw, big 2"),
    (
        "job,machine,time\nA,Wash/Dry,2\nA,SAW-01,1\nA,Lathe 2,3",
        {},
        "A: Wash/Dry 2, SAW-01 1, Lathe 2 3",
    ),
    ("job,task,step,machine,time\nA,Cut,1,Saw,2\nA,cut,1,Mill,3", {}, "A: Saw 2|Mill 3"),
    ("job,op,M1,M2,M3\nA,2,-,4,0\nA,1,2,3,x", {}, "A: M1 2|M2 3, M2 4"),
    (
        "job,op,Machine 1,Time 1,Machine 2,Time 2\nA,1,Saw,2,Mill,3\nA,2,Mill,4,,",
        {},
        "A: Saw 2|Mill 3, Mill 4",
    ),
    # Pieces and lots.
    ("job,machine,Time (min/pc),Qty\nA,Saw,2,10", {}, "A: Saw 20"),
    ("job,machine,Time,Qty\n,,min/pc,pcs\nA,Saw,2,10", {}, "A: Saw 20"),
    ("job,machine,Cycle time (s),Lot size\nA,Saw,2,10", {}, "A: Saw 20"),
    ("job,machine,Time,Qty,Unit\nA,Saw,2,10,min/pc", {}, "A: Saw 20"),
    (
        "job,machine,Minutes per piece,Run time,Qty\nA,Saw,2,25,10\nA,Mill,3,,10",
        {},
        "A: Saw 25, Mill 30",
    ),
    ("job,machine,Time (min/pc),Time (min),Qty\nA,Saw,2,25,10", {}, "A: Saw 25"),
    ("job,machine,Run time,Qty,Total time\nA,Saw,2,10,20", {}, "A: Saw 20"),
    ("job,machine,Duration,Qty,Unit\nA,Saw,2,10,EA", {}, "A: Saw 2"),
    ("job,machine,Time,Qty\nA,Saw,2,10", {"column": {"quantity": "Qty"}}, "A: Saw 20"),
    ("job,machine,Time,Qty\nA,Saw,2,10", {"ignore_columns": "Qty"}, "A: Saw 2"),
    # A row per job, with a machine and a time for each step.
    ("job,machine,time,machine,time\nA,Saw,2,Mill,3\nB,Mill,4,Saw,1", {}, SHOP),
    ("Job,Op2 Machine,Op2 Time,Op1 Machine,Op1 Time\nA,Mill,3,Saw,2\nB,Saw,1,Mill,4", {}, SHOP),
    ("Job,M1,M2,M3,T1,T2,T3\nA,1,3,2,7,8,9\nB,2,1,3,4,5,6", {}, NUMBERED),
    (
        ",Machine 1,Time 1,Machine 2,Time 2\nA,Saw,2,-,0\nB,Mill,4,Saw,1",
        {},
        "A: Saw 2; B: Mill 4, Saw 1",
    ),
    ("Job,Op 1,Op 2\nA,Saw (2),Mill (3)\nB,Mill (4),Saw (1)", {}, SHOP),
    ('Job,1,2\nA,"(Saw, 2)","(Mill, 3)"\nB,"(Mill, 4)","(Saw, 1)"', {}, SHOP),
    ("Job,Step 1,Step 2\nA,M1:2 or M2:3,M2:1\nB,M1:4,", {}, "A: M1 2|M2 3, M2 1; B: M1 4"),
    ("Job,Route\nA,Saw(2) -> Mill(3)\nB,Mill(4) -> Saw(1)", {}, SHOP),
    ('Job,Machine sequence,Processing times\nA,"1,3,2","7,8,9"\nB,"2,1,3","4,5,6"', {}, NUMBERED),
    ("Job,1st Machine,1st Time,2nd Machine,2nd Time\nA,Saw,2,Mill,3\nB,Mill,4,Saw,1", {}, SHOP),
    (
        "Job,Machine 1,Machine 1 Time,Machine 2,Machine 2 Time\nA,Saw,2,Mill,3\nB,Mill,4,Saw,1",
        {},
        SHOP,
    ),
    ("Job,Operation 1,Time 1,Operation 2,Time 2\nA,Saw,2,Mill,3\nB,Mill,4,Saw,1", {}, SHOP),
    (
        'Job,Machines,Times\nA,"1,3,2","7,8,9"\nB,"2,1,3","4,5,6"',
        {"column": {"route": "Machines"}},
        NUMBERED,
    ),
    # A column per machine, or per job.
    (
        "Book,Print,Bind\n1,3,4\n2,5,1\n3,2,2",
        FLOW,
        "1: Print 3, Bind 4; 2: Print 5, Bind 1; 3: Print 2, Bind 2",
    ),
    (
        "Saw,Mill\n1,3\n2,1",
        FLOW | {"column": {"machine": "Saw"}},
        "1: Saw 1, Mill 3; 2: Saw 2, Mill 1",
    ),
    ("Job,M1,M2\nA,2,3\nB,4,1", FLOW, LINE),
    ("Job,Customer,M1 (min),M2 (min),Total\nA,Elm,2,3,5\nB,Oak,4,1,5\nTotal,,6,4,10", FLOW, LINE),
    (",A,B\nM1,2,4\nM2,3,1", FLOW, LINE),
    ("Job,A,B\nM1,2,4\nM2,3,1", FLOW, LINE),
    ("Machine,Gear,Pin\nSaw,2,4\nMill,3,1", FLOW, "Gear: Saw 2, Mill 3; Pin: Saw 4, Mill 1"),
    (
        "Job,1,2\nSaw,2,4\nMill,3,1",
        FLOW | {"column": {"machine": "Job"}},
        "1: Saw 2, Mill 3; 2: Saw 4, Mill 1",
    ),
    ("Job,M2,M1\nA,3,2\nB,1,4", FLOW | {"column": {"machine": ["M1", "M2"]}}, LINE),
    ("Saw,Mill\n2,3\n4,1", FLOW, "1: Saw 2, Mill 3; 2: Saw 4, Mill 1"),
    (",M1,M2\n0,2,3\n1,4,1", FLOW, "0: M1 2, M2 3; 1: M1 4, M2 1"),
    ("Job,Saw (h),Mill (min)\nA,2,3\nB,4,1", FLOW, "A: Saw 120, Mill 3; B: Saw 240, Mill 1"),
    ("Job,Saw,Mill\nA,2,\nB,4,1", {"format": "jobshop"}, "A: Saw 2; B: Saw 4, Mill 1"),
    ("Job,M1,M2\nA,2,3\nB,,1", {"format": "fjsp"}, "A: M1 2|M2 3; B: M2 1"),
    # Times and routes.
    ({"times": STEP_TIMES, "routes": ",O3,O2,O1,Job,Note\n,2,3,1,A,ok\n,3,1,2,B,ok"}, {}, NUMBERED),
    ({"Routes": "Job,O1,O2,O3\nB,2,1,3\nA,1,3,2", "Times": STEP_TIMES}, {}, NUMBERED),
    ({"Sheet1": STEP_TIMES, "Sheet2": "Job,O1,O2,O3\nA,1,3,2\nB,2,1,3"}, {}, NUMBERED),
    ({"a": "Job,1,2\nA,2,3\nB,4,1", "b": "Job,1,2\nA,Saw,Mill\nB,Mill,Saw"}, {}, SHOP),
    (
        {
            "times": "Job,Mill,Saw\nA,3,2\nB,4,1",
            "routes": "Job,Step 1,Step 2\nA,Saw,Mill\nB,Mill,Saw",
        },
        {},
        SHOP,
    ),
    (
        {"times": "Job,M1,M2\nA,2,3\nB,4,1", "routes": "Job,O1,O2\nA,1,2\nB,2,1"},
        {},
        "A: M1 2, M2 3; B: M2 1, M1 4",
    ),
    (
        {"times": "7,8,9\n4,5,6", "machines": "1,3,2\n2,1,3"},
        {},
        "1: 1 7, 3 8, 2 9; 2: 2 4, 1 5, 3 6",
    ),
]


@pytest.mark.slow
@pytest.mark.parametrize("as_workbook", [False, True])
@pytest.mark.parametrize(("tables", "options", "shop"), SHOPS)
def test_each_layout_gives_its_shop(tmp_path, tables, options, shop, as_workbook):
    problem = read(tmp_path, tables, as_workbook, **options)
    assert shop_of(problem) == shop
    assert problem.data.one_job_order == (options.get("format") == "flowshop")


JOBS = "job,duration,due\nA,1,1\nB,2,2"
REFUSALS = [
    ("job,time,due,1,2\n1,1,2,0,5\n2,1,2,6,0", {}, "seem to hold setup times"),
    ({"jobs": JOBS, "setups": "To \\ From,A,B\nA,0,5\nB,6,0"}, {}, "may be the job after"),
    (
        "job,operation,machine,time\nA,Drill M8,Saw,2\nA,Drill M6,Mill,3",
        {},
        "line 3: by its number",
    ),
    (
        "job,step,Was,machine,time\nA,1,Cut,S,2\nA,1,Bore,M,3\nB,1,Tap,M,3",
        {},
        "more than one 'Was'",
    ),
    ("job,machine,Hours,Minutes\nA,Saw,1,30", {}, "could each be the duration"),
    ("job,machine,Time,Qty required\nA,Saw,2,10", {}, "per piece or for the whole lot"),
    ("job,machine,Time (min/pc),Qty\nA,Saw,2,1.200", {}, "'1.200' is ambiguous"),
    ("Task,Machine,Duration\nA,Saw,2", {}, "if it is 'Task', pass --column job="),
    ("Book,Print,Bind\n105,3,4\n101,5,1", FLOW, "'Book' may number the jobs"),
    ("Job,Machine A,Time A,Machine B,Time B\nA,1,4,2,5\nB,2,1,1,2", FLOW, "'Time A' may hold no"),
    (",M1,M2\nJ1,3,4\nJ2,5,3", {}, "--format flowshop"),
    ("job,machine,Zeitbedarf\nA,Saw,2", {}, "table of operations.* duration.*'Zeitbedarf'"),
    ("Job,Step,Machine,Needs\n1,1,1,5\n1,2,2,6", {}, "no column gives the duration"),
    ("Job,Step,Anlage,Bedarf\n1,1,1,5\n1,2,2,6", {}, "--column machine=TITLE"),
    (
        "job,machine,time,Operators,Setup time,Queue\nA,Saw,2,2,1,9",
        {},
        "'Operators', 'Queue' look like",
    ),
    ("job,machine,time,Alt machine\nA,Saw,2,Mill", {}, "'Alt machine' looks like"),
    ("Product,Order,Machine,Time\nA,1,Saw,2\nB,1,Saw,3", {}, "more than one 'Product'"),
    ("job,machine,Machine ID,time\nA,Saw,1,2\nB,Saw,2,3", {}, "do not agree on the machines"),
    ("job,Step in plan,machine,time\nA,2,Saw,2\nA,1,Mill,3", {}, "may give the order"),
    (
        "job,step,Description,machine,time\nA,1,Cut,Saw,2\nA,1,Bore,Mill,3",
        {},
        "line 3: .*'Description'",
    ),
    ("job,step,machine,time\nA,1.9,Saw,2\nA,1.10,Mill,3", {}, "line 3: as a number, 1.10"),
    ('job,machine,time\nA,"Saw, big",2', {}, "'Saw, big' on line 2 may not be one machine"),
    ("job,machine,time\nA,Saw,1\nA,Mill,1\nB,Saw + Mill,2", {}, "on line 4 may not be one"),
    ("job,machine,time\nA,any,2", {}, "may not be one machine"),
    ('job,machines,time\nA,"1,2","3,5"', {}, "line 2: .* a time for each machine"),
    ("job,machine,Time,Qty\nA,Saw,2,10", {}, "per piece or for the whole lot"),
    ("job,machine,Time per piece\nA,Saw,2", {}, "no column gives the quantity"),
    ("job,machine,Time (min/100 pcs),Qty\nA,Saw,2,10", {}, "is per 100 pcs"),
    ("job,machine,time,machine,time\nA,Saw,2,Mill,", {}, "line 2: time is missing"),
    ("job,machine,time,machine,time\nA,Saw,2,,3", {}, "line 2: machine is missing"),
    ("Job,Op 1,Op 2\nA,Saw (2),Mill (3)\nB,Mill (4),Saw", {}, "line 3: .*'Saw'"),
    ("Job,M1,M2\nA,2,3\nB,4,1", {}, "--format flowshop.*--format jobshop.*--format fjsp"),
    ("Job,Saw,Mill\nA,2,3\nB,4,1", {}, "--format flowshop"),
    ("Job,Saw,Mill,Priority\nA,2,3,1\nB,4,1,2", FLOW, "'Priority' may hold no times"),
    ("Job,M1,M2,Pages\nA,2,3,1\nB,4,1,2", FLOW, "'Pages' may hold no times"),
    ("Job,M1,M2,Qty\nA,2,3,10\nB,4,1,20", FLOW, "per piece or for the whole lot"),
    ("Job,M1,M2,Sequence\nA,2,3,M1-M2\nB,4,1,M2-M1", FLOW, "'Sequence' may give an order"),
    ("Job,M2,M1\nA,2,3\nB,4,1", FLOW, "not in the order of their numbers"),
    ("Job,1,2\nSaw,2,4\nMill,3,1", FLOW, "rows may be jobs or machines"),
    (",A,B\nM1,2,4\nM2,3,1\nDue date,9,9", FLOW, "line 4: 'Due date' seems to be no machine"),
    ("Job,M1,M2\nA,2,3\nB,4,1o", FLOW, "line 3: M2"),
    ("Job,M1,M2\nA,2,\nB,4,1", FLOW, "line 2: in a flow shop"),
    ("Job,M1,M2\nA,2,3\nA,4,1", FLOW, "line 3: the job 'A' is listed twice"),
    (
        {"times": STEP_TIMES, "routes": "Job,O1,O2,O3\nA,1,3,2\nC,2,1,3"},
        {},
        "no row for the job 'B'",
    ),
    (
        {"times": STEP_TIMES, "routes": "Job,O1,O2\nA,1,3\nB,2,1"},
        {},
        "2 steps, but the times have 3",
    ),
    (
        {"times": "Job,M1,M2\nA,2,3\nB,4,1", "routes": "Job,M1,M2\nA,1,2\nB,2,1"},
        {},
        "machines or steps",
    ),
    ({"Monday": STEP_TIMES, "Tuesday": STEP_TIMES}, FLOW, "--instance"),
    ("job,duration,due,Weight (kg)\nA,1,5,20", {}, "--column weight="),
    ("job,minutes,due\nA,30,14:00", {}, "line 2: .* time of day"),
    ("job,duration,due\nA,2 h,5\nB,30 min,5", {}, "'due' has no unit"),
    ({"jobs": JOBS, "setups": "from,to,time\nA,B,1\nb,Z,2"}, {}, "line 3: there is no job 'Z'"),
    ({"jobs": JOBS, "setups": "from,to,time\nA,B,1\nA,B,2"}, {}, "listed again"),
]


@pytest.mark.parametrize(("tables", "options", "message"), REFUSALS)
def test_what_could_be_read_in_two_ways_is_refused(tmp_path, tables, options, message):
    with pytest.raises(portfolio.InputError, match=message):
        read(tmp_path, tables, **options)


@pytest.mark.parametrize(
    "text",
    [
        "job_index,processing_time,tardiness_unit_time_cost,due_date\n1,60,2,120\n2,30,3,30",
        "Job,1,2\nProcessing time,60,30\nDue date,120,30\nWeight,2,3",
        "j,p_j,d_j,w_j\n1,60,120,2\n2,30,30,3",
        "Order,Run time (min),Due (h),Penalty\n1,60,2,2\n2,30,0.5,3",
        "Order,Time (min/pc),Qty,Due,Weight\n1,6,10,120,2\n2,10,3,30,3",
        "Order,Time,Due,Weight\n1,1 h,2 h,2\n2,30 min,30 min,3",
    ],
)
def test_each_layout_gives_its_jobs(tmp_path, text):
    data = read(tmp_path, text).data
    assert list(data.job_names) == [1, 2] and data.duration.tolist() == [60, 30]
    assert data.jobs.due.tolist() == [120, 30] and data.jobs.weight.tolist() == [2, 3]


SETUPS = [
    ",B,A\nA,60,0\nB,0,120\nstart,0,30",
    "From \\ To (h),A,B\nstart,0.5,0\nA,-,1\nB,2,-",
    "From job,To job,Setup (h)\nA,B,1\nB,A,2\nstart,A,0.5",
    "from,to,time\nA,B,60\nB,A,120\n,A,30\nA,Z,5",
]


@pytest.mark.parametrize("setups", SETUPS)
def test_setups_come_from_a_sheet_a_file_or_the_option(tmp_path, setups):
    jobs = "job,duration (min),due\nA,1,1\nB,2,2"
    for problem in (
        read(tmp_path, {"jobs": jobs, "more": setups}),
        read(tmp_path, {"Changeovers": setups, "Orders": jobs}, as_workbook=True),
        read(tmp_path, jobs, setups=write(tmp_path, "s.csv", setups)),
    ):
        assert problem.data.setups.times[0].tolist() == [[0, 60], [120, 0], [30, 0]]


def test_the_workbook_of_setups_may_have_a_sheet_of_remarks(tmp_path):
    remarks = [["Exported for the meeting"], ["Times are in hours"]]
    book = workbook(tmp_path / "s.xlsx", Remarks=remarks, Setups=typed_rows(SETUPS[0]))
    problem = read_problem([write(tmp_path, "jobs.csv", JOBS), book], read_options({}))
    assert problem.account["unused_sheets"] == ["Remarks"]


def test_frames_are_joined_by_their_labels():
    jobs = pd.DataFrame({"duration": [1, 2], "due": [1, 2]}, index=["A", "B"])
    setups = pd.DataFrame([[0, 7], [5, 0]], index=["B", "A"], columns=["B", "A"])
    data = read_problem([setups, jobs], read_options({})).data
    assert data.setups.times[0].tolist() == [[0, 5], [7, 0], [0, 0]]
    times = pd.DataFrame({"M1": [2, 4], "M2": [3, 1]}, index=["A", "B"])
    assert shop_of(read_problem(times, read_options(FLOW))) == LINE


def test_the_account_says_which_times_were_used(tmp_path):
    text = "Order,Machine,Time (min/pc),Qty,Note\nA,Saw,2,10,rush"
    (table,) = read(tmp_path, text).account["tables"]
    assert [(column["role"], column["unit"]) for column in table["columns"]] == [
        ("job", None),
        ("machine", None),
        ("time_per_piece", "min/pc"),
        ("quantity", None),
    ]
    assert table["unused_columns"] == ["Note"]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(10))
def test_one_shop_is_the_same_in_every_layout(tmp_path, seed):
    rng = np.random.default_rng(seed)
    num_jobs, num_machines = rng.integers(2, 6), rng.integers(2, 12)
    jobs = {
        f"J{job}": list(zip(rng.permutation(num_machines), rng.integers(1, 99, 12), strict=False))
        for job in range(num_jobs)
    }

    def row_per_job(title, cell):
        lines = [["Job", *(title.format(step + 1) for step in range(num_machines))]]
        lines += [[job, *(cell.format(*pair) for pair in route)] for job, route in jobs.items()]
        return "\n".join(map(",".join, lines))

    rows = [f"{job},{machine},{time}" for job, route in jobs.items() for machine, time in route]
    expected = "; ".join(
        f"{job}: {', '.join(f'{machine} {time}' for machine, time in route)}"
        for job, route in jobs.items()
    )
    for tables in (
        "\n".join(["job,machine,time", *rows]),
        row_per_job("Machine {0},Time {0}", "{0},{1}"),
        row_per_job("Op {}", "{0} ({1})"),
        {"times": row_per_job("Op {}", "{1}"), "routes": row_per_job("Op {}", "{0}")},
    ):
        assert shop_of(read(tmp_path, tables)) == expected


SAMPLES = [(tables, options) for tables, options, _ in SHOPS + REFUSALS]
SAMPLES += [({"jobs": JOBS, "setups": setups}, {}) for setups in SETUPS]


@pytest.mark.slow
@settings(max_examples=400)
@given(st.sampled_from(SAMPLES), st.data())
def test_damaged_tables_are_read_or_refused(tmp_path_factory, sample, data):
    tables, options = sample
    tables = {"t": tables} if isinstance(tables, str) else dict(tables)
    name = data.draw(st.sampled_from(list(tables)))
    tables[name] = data.draw(damaged([tables[name]]))
    with suppress(portfolio.InputError):
        problem = read(tmp_path_factory.getbasetemp(), tables, **options)
        assert problem.account["format"]
