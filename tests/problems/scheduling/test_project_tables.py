"""Projects from tables, as people type them and as planning programs export them."""

import random

import openpyxl
import pytest
from hypothesis import given, settings
from support import damaged, workbook, write

import portfolio
from portfolio.problems.scheduling.formats.writing import instance_file

PLAN = "ID,Name,Duration,Predecessors\n1,Dig,4 days,\n2,Pour,2 days,"
CREWS = "resource,capacity\nFitters,3\nCrane,1\n"
EXPORT = """ID,Active,Task Mode,Name,Duration,Start,Predecessors,Outline Level,Constraint Type
0,Yes,Auto Scheduled,House,2 mons,Mon 01/02/27,,0,As Soon As Possible
1,Yes,Auto Scheduled,Permit,1 wk,Mon 01/02/27,,1,As Soon As Possible
2,Yes,Auto Scheduled,Walls,3 days?,Mon 08/02/27,1FS+1 day,1,As Soon As Possible
3,Yes,Auto Scheduled,Check,3 days?,Mon 08/02/27,,2,As Soon As Possible
4,Yes,Auto Scheduled,Build,2 days,Mon 08/02/27,,2,As Soon As Possible
5,,,,,,,,
6,Yes,Auto Scheduled,Check,1 day,Mon 15/02/27,2,1,As Soon As Possible
"""
GANTT_PROJECT = """ID,Name,Begin date,Duration,Completion,Predecessors,Outline number,Resources
0,Shell,1/2/27,5,0,,1,
1,Dig,1/2/27,2,0,,1.1,Ann
2,Pour,1/2/27,3,0,1-SS=P1D,1.2,Bo
3,Roof,1/2/27,1,0,0,2,Ann;Bo


ID,Name,Default role,e-mail
0,Ann,Default:0,
1,Bo,Default:0,
"""
PRIMAVERA = """task_code,wbs_id,task_name,target_drtn_hr_cnt,pred_list,pred_details
Activity ID,WBS Code,Activity Name,Original Duration(d),(*)Predecessors,(*)Predecessor Details
A1000,P.1,Dig,5,,
A1010,P.1,Pour,3,A1000,A1000: SS 1
A1020,P.2,Cure,2,"A1000, A1010","A1000: FF, A1010: FS -1"
"""


def read(folder, *texts, **options):
    files = [write(folder, f"t{place}.csv", text) for place, text in enumerate(texts)]
    return portfolio.read(files, **options)


def earliest_end(problem):
    """Return the length of the critical path, by raising starts until all links hold."""
    data = problem.data
    links = data.links
    start = [0] * data.num_tasks
    rows = list(
        zip(links.before, links.after, links.lag, links.from_end, links.to_end, strict=True)
    )
    for _ in start:
        for before, after, lag, from_end, to_end in rows:
            time = start[before] + from_end * data.duration[before] + lag
            start[after] = max(start[after], time - to_end * data.duration[after])
    return data.in_units(max(start + data.duration))


def needs(problem):
    """Return each resource's capacity, and then its demands."""
    resources = problem.data.resources
    return {
        name: [resources.in_units(x, i) for x in (resources.capacity[i], *resources.demand[:, i])]
        for i, name in enumerate(resources.names)
    }


@pytest.mark.parametrize(
    ("text", "length"),
    [
        ("Activity,Immediate Predecessor(s),Time (weeks)\nA,---,2\nB,–,3\nC,A & B,1", 4),
        ("Activity,Description,Preceded by,Estimated time\nA,x,None,2\nB,y,A,3", 5),
        ("Task,Duration,Predecessor 1,Predecessor 2\nA,2,,\nB,3,,\nC,1,A,B", 4),
        ("task,duration,predecessors\nA,2,[]\nB,3,[]\nC,1,\"['A', 'B']\"", 4),
        ("task,duration,predecessors\n1,2,0\n2,3,1", 5),
        ("task,duration,predecessors\nProcess,2,\nProce,9,\nC,1,Process", 9),
        ('Task,Duration,Successors\nA,2,"B, C"\nB,3,\nC,1,End', 5),
        ("Task,Duration,Predecessors,Successors\nA,2,,B\nB,3,,\nC,1,B,", 6),
        ("Task,Predecessors,a,m,b\nA,,1,1,2\nB,A,1,1,2\nC,B,1,1,2", 3.5),
        ("Task,Predecessors,Optimistic (a),Most likely (m),Pessimistic (b)\nA,,1,2,9", 3),
        ("Task,Predecessors,Optimistic,Most likely,Pessimistic,Expected time\nA,,1,2,9,", 3),
        ("Task,Predecessors,Optimistic,Most likely,Pessimistic,Expected time\nA,,1,2,9,4", 4),
        ("Task,Duration,Unit,Predecessors\nA,2,weeks,\nB,3,days,A", 13),
        ("Task,Duration,Unit,Predecessors\nA,2,m2,\nB,3,kg,A", 5),
        ("Task,Duration,Predecessors\n,days,\nA,2,\nB,3,A FS+4h", 5.5),
        ("Task,Duration,Predecessors\nA,1 wk,\nB,4 hrs,A\nC,1d?,B", 52),
        ('Task Name,Duration,Predecessors\nA,2,\nA,3,\nB,1,"1,2"', 4),
        ("#,Task,Duration,Predecessors\n10,A,2,\n20,B,3,10", 5),
        ("Task,Duration,Predecessors,Milestone\nA,2,,No\nB,,A,Yes\nC,1,B,No", 3),
        ("Task,Duration,Predecessors,Type,Lag\nA,4,,,\nB,2,A,SS,3", 5),
        ("Task,Duration,Predecessors,Slack,ES,% Complete,Crash cost\nA,4,,0,0,50%,9", 4),
        ("Nr.;Vorgangsname;Dauer;Vorgänger\n1;A;2 Tage;\n2;B;1 Tag;1EA+1,5 Tage", 4.5),
        ("WBS,Task,Duration,Predecessors\n1,A,4,\n2,S,,A\n2.1,B,2,\n2.2,C,3,\n3,D,1,S", 8),
        ("WBS,Task,Duration,Predecessors\n1,S,,\n1.1,B,2,\n1.2,C,3,1.1\n2,D,1,1", 6),
        ("ID,Task,Duration,Predecessors\n1,A,4,\n2,S,,1\n2.1,B,2,\n2.2,C,3,", 7),
        ("Task,Duration,Predecessors\nA,4,\nS,3,1\n   B,2,\n   C,3,\nD,1,2", 8),
        ("Task,Duration,Predecessors\nA,4,\n B,2,A", 6),
        ("Task,Duration,Predecessors,Parent\nB,2,,S\nA,4,,\nS,2,A,", 6),
        ("Task,Duration,Predecessors,Level\nS,5,,1\nA,2,,2\nB,3,A,2\nC,9,S SS+1,1", 10),
        ("Task,Duration,Predecessors,Kind\nA,4,,\nB,2,A,Start-to-Start", 4),
        ("Task,Duration,Required predecessor\nA,4d,_\nB,~0,1FS +1d", 5),
        ("Activity,A,B,C\nDuration,2,3,1\nPredecessor,-,A,A", 5),
        (EXPORT, 10),
        (GANTT_PROJECT, 5),
        (PRIMAVERA, 5),
    ],
)
def test_layouts(tmp_path, text, length):
    assert earliest_end(read(tmp_path, text)) == length


@pytest.mark.parametrize(
    ("link", "length"),
    [
        ("1FS", 6),
        ("1FS+2d", 8),
        ("1 fs + 2 days", 8),
        ("1FS-1 day", 5),
        ("1FS+4 hrs", 6.5),
        ("1FS+1d 4h", 7.5),
        ("1FS+1 wk?", 11),
        ("1+2d", 8),
        ("1SS+3", 5),
        ("1FF+1d", 5),
        ("1SF+7d", 7),
        ("1FS+50%", 8),
        ("1FS-25%", 5),
        ("Dig (SS+3)", 5),
        ("1-FS=P-1D", 5),
        ('"1SS+3,1FF+2"', 6),
        ('"1FS+1,1SS"', 7),
    ],
)
def test_links_and_lags(tmp_path, link, length):
    problem = read(tmp_path, PLAN + link)
    assert earliest_end(problem) == length
    assert earliest_end(read(tmp_path, instance_file(problem.data).content)) == length


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PLAN + "1FS+2 edays", "line 3: .* is elapsed time"),
        (PLAN + "1FS+50e%", "elapsed time"),
        (PLAN + "1FS+1 mon", "no fixed length"),
        (PLAN + "1FS 2", "may be a lag or a task"),
        ("Task,Duration,Predecessors,Type\nS,2,,Summary\nB,2,,Task", "of which tasks"),
        ("Task,Duration,Predecessors,Start day\nA,2,,5\nB,2,,", "'Start day' looks like"),
        (PLAN + "7FS", "line 3: the predecessor '7FS' is no task"),
        ("Task,Duration,Predecessors\nA,2 edays,", "line 2: .*elapsed time"),
        ("Task,Duration,Predecessors\nA,2,\nB,1,A FS+4h", "the durations have none"),
        ("Task,Duration,Predecessors\nA,2d,\nB,1h,A FS+4", "has no unit"),
        ("ID,Task,Duration,Predecessors\n1,A,2,\n2,A,2,\n3,B,1,A", "line 4: 'A' is listed twice"),
        ("Task,Duration,Predecessors\nA,2,\n\nB,2,\nC,1,2", "whether the gap after line 2"),
        ("Task,Duration,Predecessors\nA,2,\nB,2,2", "follows itself"),
        ("Task,Duration,Predecessors\nA,2,\nB,2,0\nC,1,1", "from 0"),
        (",Task,Duration,Predecessors\n0,A,2,\n1,B,2,\n2,C,1,1", "could count the rows from 1"),
        ("Task,Predecessors,a,m,b\nA,,3,2,9", "line 2: m must lie between"),
        ("Task,Predecessors,Optimistic,Most likely\nA,,1,2", '"pessimistic": "TITLE"'),
        ("Task,Predecessors,Effort\nA,,1", "no column gives the duration"),
        ("ID,WBS,Duration,Predecessors\n1,2,5,\n2,2.3,5,\n3,3,1,2.3", "'2.3' is no task"),
        ("WBS,Task,Duration,Predecessors\n,S,2,\n1.1,A,2,", "line 2: .* the summary of 1.1"),
        ("Task,Duration,Predecessors,Level\nS,2,,#REF!\nA,2,,2", "line 2: Level"),
        ("ID,Duration,Predecessors\n1,5,\n1.1,2,", "may be a summary"),
        ("Task,Duration,Predecessors\nA,1,\n   B,2,", "too short to be its summary"),
        ("Task,Duration,Predecessors,Summary\nS,2,,Yes\nB,2,,No", "of which tasks"),
        ("Task,Duration,Predecessors,Level\nS,2,,1\nB,2,S,2", "the summary that holds it"),
        ("Task,Duration,Predecessors,Parent\nA,2,,B\nB,2,,A", "in a circle"),
        ("Task,Duration,Predecessors,Level\nS,2,,1\nA,2,,2\nB,2,,2\nC,1,S SS,1", "single first"),
        ("Task,Duration,Predecessors,Level,Crew\nS,2,,1,1\nA,2,,2,\ncapacity,,,,1", "of its own"),
        ("Task,Duration,Predecessors,Active\nA,2,,No", "'Active' looks like a constraint"),
        (EXPORT.replace("As Soon", "As Late"), "'Constraint Type' looks like a constraint"),
        (
            "Task,Duration,Predecessors,Owner,Fitters,Welders,Delay\nA,2,,Ann,1,2,9",
            "'Delay'.*'Owner'.*'Fitters' and 'Welders'",
        ),
    ],
)
def test_what_is_unclear_is_refused_by_name(tmp_path, text, message):
    with pytest.raises(portfolio.InputError, match=message):
        read(tmp_path, text)


def test_a_number_may_be_a_row_or_an_outline_number(tmp_path):
    text = "WBS,Task,Duration,Predecessors\n1,S,,\n1.1,A,2,\n2,B,7,\n3,C,1,2"
    with pytest.raises(portfolio.InputError, match=r'line 5: .*"wbs": "WBS"'):
        read(tmp_path, text)
    assert earliest_end(read(tmp_path, text, column={"wbs": "WBS"})) == 8


def test_repeated_names_are_handed_back_beside_the_ids(tmp_path):
    problem = read(tmp_path, EXPORT)
    assert problem.data.job_names == [1, 3, 4, 6]
    assert problem.data.extras["Name"] == ["Permit", "Check", "Build", "Check"]
    unused = problem.account["tables"][0]["unused_rows"]
    assert sorted(line for rows in unused for line in rows["lines"]) == [2, 4, 7]


@pytest.mark.parametrize(
    "columns",
    [
        'Resource Names\nA,1,,"Fitters[200%],Crane"\nB,1,,fitters',
        "Resources\nA,1,,2 x Fitters; Crane\nB,1,,Fitters (1)",
        'Crew\nA,1,,"Fitters:2, Crane"\nB,1,,Fitters',
        "Resource 1,Qty 1,Resource 2,Qty 2\nA,1,,Fitters,2,Crane,1\nB,1,,Fitters,1,,",
        "Fitters,Crane\nA,1,,2,1\nB,1,,1,-",
        "Fitters,Crane\nA,1,,200%,100%\nB,1,,100%,",
    ],
)
def test_resources_have_their_capacities_in_another_file(tmp_path, columns):
    tasks = f"Task,Duration,Predecessors,{columns}"
    for texts in (tasks, CREWS), (CREWS, tasks):
        assert needs(read(tmp_path, *texts)) == {"Fitters": [3, 2, 1], "Crane": [1, 1, 0]}


def test_resources_must_be_listed_and_their_column_known(tmp_path):
    with pytest.raises(portfolio.InputError, match=r"line 2: .*'Hoist' is not in the table"):
        read(tmp_path, "Task,Duration,Predecessors,Resources\nA,1,,Hoist", CREWS)
    with pytest.raises(portfolio.InputError, match="'Crane/Fitters' is not in the table"):
        read(tmp_path, "Task,Duration,Predecessors,Resources\nA,1,,Crane/Fitters", CREWS)
    with pytest.raises(portfolio.InputError, match='"resource": "Needs"'):
        read(tmp_path, "Task,Duration,Predecessors,Needs\nA,1,,Crane", CREWS)


def test_an_owner_is_a_resource_only_if_the_user_says_so(tmp_path):
    text = "Task,Duration,Predecessors,Owner\nA,2,,Ann Lee\nB,3,,ann lee\nC,1,,Bo\nD,1,,"
    assert needs(read(tmp_path, text, ignore_columns=["Owner"])) == {}
    problem = read(tmp_path, text, column={"resource": "Owner"})
    assert needs(problem) == {"Ann Lee": [1, 1, 1, 0, 0], "Bo": [1, 0, 0, 1, 0]}
    with pytest.raises(portfolio.InputError, match="line 4: this needs 2 of 'Bo'"):
        read(tmp_path, text.replace("Bo", "Bo[200%]"), column={"resource": "Owner"})


def test_a_workbook_has_sheets_of_tasks_links_resources_and_assignments(tmp_path):
    path = workbook(
        tmp_path / "plan.xlsx",
        Task_Table=[["ID", "Name", "Duration"], [1, "Dig", "2 days"], [2, "Pour", "3 days"]],
        Links=[["Predecessor", "Successor", "Relationship Type", "Lag(h)"], [1, 2, "SS", 4]],
        Resource_Table=[
            ["ID", "Name", "Type", "Max Units", "Base Calendar"],
            [1, "Crew", "Work", "300%", "Standard"],
            [2, "Sand", "Material", None, None],
        ],
        Assignment_Table=[
            ["Task Name", "Resource Name", "Work", "Units"],
            ["Dig", "Crew", "32h", "200%"],
            ["Pour", "Sand", "5 tons", "5 tons"],
        ],
    )
    problem = portfolio.read(path)
    assert earliest_end(problem) == 3.5
    assert needs(problem) == {"Crew": [3, 2, 0]}


def test_grouped_rows_stand_under_their_summary(tmp_path):
    rows = [
        ["Task Name", "Duration", "Start", "Finish", "Predecessors"],
        ["Permit", "4d", "02/01/27", "02/04/27", None],
        ["Walls", "3d", "02/05/27", "02/09/27", 1],
        ["Build", "3d", "02/05/27", "02/09/27", None],
    ]
    path = workbook(tmp_path / "plan.xlsx", Plan=rows)
    with pytest.raises(portfolio.InputError, match="line 3 may be a summary"):
        portfolio.read(path)
    book = openpyxl.load_workbook(path)
    book["Plan"].row_dimensions[4].outlineLevel = 1
    book.save(path)
    problem = portfolio.read(path)
    assert problem.data.job_names == ["Permit", "Build"]
    assert earliest_end(problem) == 7


def phases(sizes, durations):
    """Return a table of summaries, each of which follows the one before."""
    rows = ["Task,Duration,Predecessors,Outline Level"]
    for phase, size in enumerate(sizes):
        rows.append(f"P{phase},,{f'P{phase - 1} FS+1' if phase else ''},1")
        rows += [f"T{phase}-{task},{durations[phase][task]},,2" for task in range(size)]
    return "\n".join(rows)


@pytest.mark.parametrize("sizes", [(1, 3, 2), (5, 5, 5, 5), (60, 70, 60)])
def test_summaries_wait_for_one_another_with_few_links(tmp_path, sizes):
    rng = random.Random(len(sizes))
    durations = [[rng.randint(1, 99) for _ in range(size)] for size in sizes]
    problem = read(tmp_path, phases(sizes, durations))
    assert earliest_end(problem) == sum(map(max, durations)) + len(sizes) - 1
    assert len(problem.data.links) <= 5 * sum(sizes)


def test_a_list_in_brackets_is_no_lag_of_progen(tmp_path):
    with pytest.raises(portfolio.InputError, match="duration"):
        read(tmp_path, "Job,Step,Machines\n0,0,[0 2]\n0,1,[1 3]\n")


@pytest.mark.slow
@settings(max_examples=150, deadline=None, derandomize=True)
@given(damaged([EXPORT, GANTT_PROJECT, PRIMAVERA, phases((2, 2), [[1, 2]] * 2), PLAN + "1SS+5%"]))
def test_a_damaged_table_is_read_or_refused_in_one_line(tmp_path_factory, data):
    path = write(tmp_path_factory.getbasetemp(), "damaged.csv", data)
    try:
        assert portfolio.read(path).data.duration.min() >= 0
    except portfolio.InputError as error:
        assert "\n" not in str(error)
