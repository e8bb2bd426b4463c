"""The workbook, the summary and the report of a plan."""

import io
import re
from datetime import datetime, timedelta
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pytest
from matplotlib.figure import Figure
from problems.scheduling.plant_oracle import random_plant, schedules
from support import EXAMPLES, write

import portfolio
from portfolio.problems.scheduling.building import Draft, Link, Started, build
from portfolio.problems.scheduling.building_calendars import Span
from portfolio.problems.scheduling.handout.pictures import gantt_of
from portfolio.problems.scheduling.handout.timeline import Timeline
from portfolio.problems.scheduling.handout.views import View, close_ups
from portfolio.problems.scheduling.handout.workbook import plan_workbook
from portfolio.problems.scheduling.problem import SchedulingProblem
from portfolio.problems.scheduling.schedule import Schedule, positions_on_machines
from portfolio.reports.figures import rendered

MONDAY = datetime(2027, 1, 11)
EIGHT_TO_FOUR = [Span(24 * day + 8, 24 * day + 16) for day in range(5)]
IN_HOURS = {"zero": MONDAY, "unit_seconds": 3600, "unit": "hours", "shifts": EIGHT_TO_FOUR}
SHOP = "job,machine,duration\nA,Saw,3\nA,Mill,2\nB,Mill,4\n"


def at(hours):
    return MONDAY + timedelta(hours=hours)


def solved(draft, starts, positions=None, modes=None):
    """Return a problem and a solution of it, which is checked."""
    data = build(draft)
    mode = data.first_mode[:-1] if modes is None else np.array(modes)
    position = None if positions is None else np.array(positions)
    solution = Schedule(data, mode, np.array(starts), position).to_solution()
    problem = SchedulingProblem(data)
    problem.cost(solution)
    return problem, solution


def plant(**changes):
    """007 is sawn on Monday from 8 to 14, and then milled until Tuesday at 10.

    B takes 3 hours of setup, from Monday at 14, and is sawn on Tuesday from 9 to 11. It was due
    by the end of Monday.
    """
    fields = {
        "duration": [6, 4, 2],
        "first_task": np.array([0, 2, 3]),
        "machine": np.array([0, 1, 0]),
        "machine_names": ["Saw", "Mill"],
        "due": [48, 24],
        "weight": [1, 2],
        "setups": [[0, 3], [3, 0], [0, 0]],
        "capacity": [3],
        "demand": [[0], [2], [1]],
        "resource_names": ["Setters"],
        "extras": {"Customer": ["=1+1", "=1+1", "http://b.example"], "Note": ["cut", "12", ""]},
    }
    return solved(
        Draft("week", ["007", "B"], **IN_HOURS | fields | changes), [8, 14, 33], [0, 0, 1]
    )


def workbook(problem, solution):
    return openpyxl.load_workbook(io.BytesIO(problem.render_handouts(solution)["plan.xlsx"]))


def column(sheet, title):
    (cells,) = (cells for cells in sheet.iter_cols(values_only=True) if cells[0] == title)
    return list(cells[1:])


def charts(problem, solution):
    return {chart.name: chart for topic in problem.topics(solution) for chart in topic.charts}


def gantt(problem, solution):
    return gantt_of(Timeline(Schedule.from_solution(problem.data, solution)))


def in_hours(spans):
    monday = (MONDAY - datetime(1970, 1, 1)).days
    hours = np.round(24 * (np.column_stack(spans[1:]) - monday)).astype(int).tolist()
    return sorted((owner, *span) for owner, span in zip(spans.owner.tolist(), hours, strict=True))


def test_the_orders_have_their_lateness_and_the_columns_that_are_theirs():
    orders = workbook(*plant())["Orders"]
    assert column(orders, "Job") == ["007", "B"]
    assert column(orders, "End") == [at(34), at(35)]
    assert column(orders, "Status") == ["on time", "late"]
    assert column(orders, "Late by (hours)") == [0, 11]
    # A due date at midnight is shown as the day that ends then.
    assert column(orders, "Due") == [at(24), at(0)]
    assert column(orders, "Customer") == ["=1+1", "http://b.example"]
    assert "Note" not in [cell.value for cell in orders[1]]
    assert [cell.font.bold for cell in orders["A"][1:]] == [False, True]


def test_each_machine_and_crew_has_a_sheet_that_is_ready_to_print():
    book = workbook(*plant())
    assert book.sheetnames == ["Orders", "Schedule", "Load", "Saw", "Mill", "Setters"]
    saw = book["Saw"]
    assert column(saw, "Setup from") == [None, at(14)]
    assert column(saw, "Setup (hours)") == [None, 3]
    assert column(saw, "Start") == [at(8), at(33)]
    assert column(book["Setters"], "Needs") == ["Setters × 2", "Setters"]
    assert column(book["Mill"], "Note") == ["12"]
    for sheet in book:
        assert sheet.freeze_panes == "B2" and sheet.print_title_rows == "$1:$1"
        assert sheet.sheet_properties.pageSetUpPr.fitToPage


def test_the_load_is_a_share_of_the_working_time():
    # From Monday at 8 to Tuesday at 11, there are 11 working hours, and 33 of the setters'.
    load = workbook(*plant())["Load"]
    assert column(load, "Resource") == ["Saw", "Mill", "Setters"]
    assert column(load, "Load (%)") == [100, round(400 / 11), round(1000 / 33)]
    problem, solution = plant()
    assert problem.topics(solution)[1].facts["bottleneck"].startswith("Saw")


def test_the_overview_says_what_is_late_and_what_the_cost_means():
    problem, solution = plant()
    overview = problem.overview(solution)
    assert overview.facts == {
        "late orders": "1 of 2; the worst is B, late by 11 hours",
        "starts": "Mon 2027-01-11 08:00",
        "ends": "Tue 2027-01-12 11:00",
    }
    assert overview.cost_meaning == "weighted tardiness, in hours"


def test_work_and_setups_are_drawn_in_working_time_only():
    drawn = gantt(*plant(downtime=[Span(8, 10, machine=1)]))
    assert in_hours(drawn.work) == [(0, 8, 14), (1, 14, 16), (1, 32, 34), (2, 33, 35)]
    assert in_hours(drawn.setups) == [(2, 14, 16), (2, 32, 33)]
    assert in_hours(drawn.time_off) == [(0, 16, 32), (1, 8, 10), (1, 16, 32)]
    assert in_hours(drawn.downtime) == [(1, 8, 10)]


def test_a_long_plan_is_cut_by_weekends_but_not_by_nights():
    draft = Draft("month", [1], [160], kind="rcpsp", deadline=[24 * 30], **IN_HOURS)
    problem, solution = solved(draft, [8])
    weeks = [(0, 168 * week + 8, 168 * week + 112) for week in range(4)]
    assert in_hours(gantt(problem, solution).work) == weeks
    assert problem.overview(solution).facts["deadlines"].endswith("task 1, Tue 2027-02-09")


@pytest.mark.slow
def test_a_dated_workbook_is_read_back_as_the_same_schedule(tmp_path):
    problem, solution = plant()
    file = tmp_path / "plan.xlsx"
    file.write_bytes(problem.render_handouts(solution)["plan.xlsx"])
    assert portfolio.check(problem, file) == 2 * 11


def test_a_project_in_working_time_is_shown_by_the_calendar():
    links = [Link(0, 1), Link(1, 2)]
    names = {"Name": ["Open", "Opened", "Close"], "Phase": ["Pump", "", "Pump"]}
    draft = Draft("stop", [1, 2, 3], [40, 0, 10], links=links, extras=names, **IN_HOURS)
    draft.counts_working_time = True
    problem, solution = solved(draft, [0, 40, 40])
    sheet = workbook(problem, solution)["Schedule"]
    assert [cell.value for cell in sheet[1]][:2] == ["Task", "Name"]
    # The milestone is on Friday at 16, and the last task waits for Monday.
    assert column(sheet, "Start") == [at(8), at(112), at(176)]
    assert column(sheet, "End") == [at(112), at(112), at(202)]
    assert problem.overview(solution).cost_meaning == "makespan, in working hours"
    assert gantt(problem, solution).lanes == ["1  Pump: Open", "2  Opened", "3  Pump: Close"]
    assert b"milestone" in rendered(charts(problem, solution)["solution"], "svg")


def test_a_replanned_schedule_shows_what_had_begun():
    problem, solution = plant(release=9, started=[Started(0, 8)])
    assert column(workbook(problem, solution)["Schedule"], "Begun") == ["yes", None, None]
    assert b">now<" in rendered(charts(problem, solution)["solution"], "svg")


def test_modes_and_what_they_use_up_are_shown():
    draft = Draft("modes", ["a", "b"], [1, 2, 3], first_mode=np.array([0, 2, 3]), kind="rcpsp")
    draft.stock = [9]
    draft.consumption = [[8], [3], [4]]
    problem, solution = solved(draft, [0, 0], modes=[1, 2])
    assert gantt(problem, solution).labels == ["mode 2", ""]
    assert problem.topics(solution)[1].tables["Resources that are used up"][1][1:] == ["7", "9"]


def test_dates_that_a_spreadsheet_cannot_hold_become_numbers():
    problem, solution = plant(zero=datetime(1800, 1, 6))
    assert column(workbook(problem, solution)["Saw"], "Start") == [8, 33]
    assert problem.overview(solution).facts["ends"] == "after 35 hours"


def test_every_bar_has_a_tooltip_that_lies_on_its_label():
    svg = ElementTree.fromstring(rendered(charts(*plant())["solution"], "svg"))
    boxes = {box[0].text: box for box in svg.findall("{*}g[@class='hints']/{*}rect")}
    assert len(boxes) == 3
    (text,) = (text for text in boxes if text.startswith("Job: B\n"))
    assert "Start: Tue 2027-01-12 09:00" in text and "Customer: http://b.example" in text
    (label,) = (each for each in svg.findall(".//{*}text") if each.text == "B")
    for place, size in ("x", "width"), ("y", "height"):
        assert (
            0
            < float(label.get(place)) - float(boxes[text].get(place))
            < float(boxes[text].get(size))
        )


@pytest.mark.parametrize("dates", [{}, {"zero": MONDAY, "unit_seconds": 600}])
def test_close_ups_label_the_bars_that_are_too_narrow_in_the_whole(dates):
    durations = np.random.default_rng(0).integers(4, 9, 200)
    names = [f"order{job}" for job in range(200)]
    draft = Draft("line", names, durations, machine=np.zeros(200, int), kind="jobshop", **dates)
    draft.machine_names = ["M"]
    whole = View.whole(gantt(*solved(draft, durations.cumsum() - durations)))
    views, show_all = close_ups(whole, whole.gantt)
    assert not whole.labels and show_all
    assert [view.start for view in views[1:]] == pytest.approx([view.end for view in views[:-1]])
    assert len({label.task for view in views for label in view.labels}) >= 195


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(20))
def test_a_random_plant_is_drawn_to_scale_and_read_back(seed, tmp_path):
    draft = random_plant(seed)
    draft.deadline = None
    if seed % 2 and not draft.counts_working_time:
        draft.zero = MONDAY
        draft.unit_seconds = 3600
    found = next((each for each in schedules(draft) if each.cost.size), None)
    if found is None:
        return
    data = build(draft)
    modes = np.array(found.modes)
    order = [*found.order, *(task for task in range(data.num_tasks) if task not in found.order)]
    positions = positions_on_machines(data.machine[modes], np.array(order))
    start = found.start[:, found.makespan.argmin()]
    problem, solution = solved(draft, start, positions if data.has_positions else None, modes)
    schedule = Schedule.from_solution(data, solution)
    drawn = gantt_of(Timeline(schedule), is_close_up=True)
    scale = 24 if draft.zero else 1
    for spans, expected in (drawn.work, schedule.duration), (drawn.setups, schedule.setup):
        lengths = scale * np.bincount(spans.owner, spans.end - spans.start, data.num_tasks)
        assert lengths[~data.is_fixed] == pytest.approx(expected[~data.is_fixed])
    file = tmp_path / "plan.xlsx"
    file.write_bytes(plan_workbook(schedule))
    assert portfolio.check(problem, file) == problem.cost(solution)
    for chart in charts(problem, solution).values():
        chart.draw(Figure().subplots())


def test_a_schedule_that_takes_no_time_is_drawn():
    draft = Draft("none", ["a"], [0], machine=np.array([0]), machine_names=["M"], kind="jobshop")
    axes = Figure().subplots()
    charts(*solved(draft, [0]))["solution"].draw(axes)
    assert axes.get_xlim()[1] > 0


def test_a_solve_of_a_table_leaves_the_same_workbook_each_time(cli, tmp_path):
    file = write(tmp_path, "shop.csv", SHOP)
    for folder in "ab":
        assert cli("solve", file, "--budget", 3, "--out", folder)[0] == 0
    plan = tmp_path / "a" / "plan.xlsx"
    assert plan.read_bytes() == (tmp_path / "b" / "plan.xlsx").read_bytes()
    assert openpyxl.load_workbook(plan).properties.created == datetime(2000, 1, 1)
    plan.unlink()
    cli("resume", "a")
    assert plan.read_bytes() == (tmp_path / "b" / "plan.xlsx").read_bytes()


def test_a_time_limit_too_short_for_the_workbook_leaves_it_to_resume(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(SchedulingProblem, "seconds_for_handouts", 6.0)
    file = write(tmp_path, "shop.csv", SHOP)
    status, _, notes = cli("solve", file, "--time-limit", 20, "--out", "a")
    assert status == 0 and "no time for plan.xlsx" in notes
    assert not (tmp_path / "a" / "plan.xlsx").exists()
    assert cli("resume", "a")[0] == 0 and (tmp_path / "a" / "plan.xlsx").exists()


@pytest.mark.slow
def test_each_solve_of_a_batch_has_its_workbook(cli, tmp_path):
    file = write(tmp_path, "shop.csv", SHOP)
    cli("batch", file, "--seeds", 2, "--budget", 3, "--out", "b", "--backend", "threading")
    assert len(list(tmp_path.glob("b/solves/*/plan.xlsx"))) == 2


def test_a_benchmark_leaves_no_workbook(tmp_path):
    portfolio.solve(EXAMPLES / "jobshop15x15.txt", 1, effort=0.01, out=tmp_path)
    assert (tmp_path / "schedule.csv").exists() and not (tmp_path / "plan.xlsx").exists()


def test_a_workbook_of_the_users_is_never_overwritten(cli, tmp_path):
    file = write(tmp_path, "shop.csv", SHOP)
    mine = write(tmp_path, "plan.xlsx", "mine")
    status, _, error = cli("solve", file, "--out", ".")
    assert status == 2 and "plan.xlsx" in error and mine.read_text() == "mine"
    cli("solve", file, "--budget", 3, "--out", "a")
    write(tmp_path / "a", "plan.xlsx", "edited")
    (tmp_path / "a" / "schedule.csv").unlink()
    cli("resume", "a")
    assert (tmp_path / "a" / "plan-edited.xlsx").read_text() == "edited"


@pytest.mark.slow
def test_the_report_opens_on_the_plan_and_ends_on_the_search(cli, tmp_path):
    file = write(tmp_path, "due.csv", "job,duration (min),due\nA,3,3\nB,4,5\n")
    out = cli("solve", file, "--budget", 3, "--out", "a")[1]
    assert "late orders: 1 of 2; the worst is B, late by 2" in out
    page = portfolio.report(tmp_path / "a").read_text()
    headings = re.findall(r"<(?:h2[^>]*|figcaption|summary)>([^<]*)", page)
    assert headings[:3] == ["The schedule", "Late orders", "Load and bottleneck"]
    assert headings.index("Schedule") < headings.index("The search")
