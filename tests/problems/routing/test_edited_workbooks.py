"""A dispatcher's edits to ``plan.xlsx``."""

import io

import openpyxl
import pytest
from problems.routing.fleet_oracle import as_solution
from support import workbook

import portfolio
from portfolio import InputError, InvalidSolution
from portfolio.io.text import read_text

STOPS = [["Name", "X", "Y", "Demand"], ["Depot", 0, 0, 0]]
STOPS += [[name, x, 0, 1] for x, name in enumerate(["A", "B", "C", "# D"], 1)]
VANS = [["Van", "Capacity"], ["Red", 3], ["# spare", 2], ["Blue", 1]]


@pytest.fixture
def problem(tmp_path):
    return portfolio.read(workbook(tmp_path / "day.xlsx", Stops=STOPS, Vans=VANS))


@pytest.fixture
def book(problem):
    """Red serves A, B and C, on rows 4 to 6 of its sheet. The spare van serves D."""
    files = problem.render_handouts(as_solution([(0, (1, 2, 3)), (1, (4,))]))
    return openpyxl.load_workbook(io.BytesIO(files["plan.xlsx"]))


@pytest.fixture
def routes(problem, book, tmp_path):
    def routes():
        book.save(tmp_path / "plan.xlsx")
        solution = problem.read_solution(read_text(tmp_path / "plan.xlsx"))
        return {each["vehicle"]: each["stops"] for each in problem.describe(solution)["routes"]}

    return routes


def test_a_name_may_begin_as_a_comment_does(routes):
    assert routes() == {"Red": ["A", "B", "C"], "# spare": ["# D"]}


def test_a_stop_is_moved_between_the_vehicles_sheets(book, routes):
    book["Red"].delete_rows(5)
    book["# spare"].append([None, "B"])
    assert routes() == {"Red": ["A", "C"], "# spare": ["# D", "B"]}


def test_each_route_is_taken_from_the_sheet_on_which_it_was_edited(book, routes):
    book["Red"]["A4"] = 2.5
    book["Routes"]["A5"] = "Blue"
    assert routes() == {"Red": ["B", "A", "C"], "Blue": ["# D"]}


def test_an_edit_that_breaks_a_rule_is_invalid(book, routes):
    book["# spare"].delete_rows(4)
    book["Red"].append([4, "# D"])
    with pytest.raises(InvalidSolution, match="Red carries 4"):
        routes()


def test_edits_on_both_sheets_must_agree(book, routes):
    book["Red"].delete_rows(5)
    book["Routes"].delete_rows(3)
    assert routes()["Red"] == ["A", "C"]
    book["Routes"].delete_rows(3)
    with pytest.raises(InputError, match="stop 2 of Red is C here, but missing on the sheet"):
        routes()
    del book["Routes"]
    assert routes() == {"Red": ["A", "C"], "# spare": ["# D"]}


def test_rows_that_moved_with_their_old_numbers_are_refused(book, routes):
    book["Red"].move_range("A4:Z4", rows=5)
    with pytest.raises(InputError, match="rows have been moved"):
        routes()


def test_an_unused_vehicle_may_be_given_a_sheet(book, routes):
    book["Red"].delete_rows(4)
    sheet = book.copy_worksheet(book["# spare"])
    sheet["B4"] = "A"
    with pytest.raises(InputError, match="both for # spare"):
        routes()
    sheet.title = "Blue"
    assert routes() == {"Red": ["B", "C"], "# spare": ["# D"], "Blue": ["A"]}


def test_an_initial_plan_may_have_a_vehicle_that_is_gone(book, tmp_path):
    book.save(tmp_path / "plan.xlsx")
    fewer = portfolio.read(workbook(tmp_path / "b.xlsx", Stops=STOPS, Vans=VANS[:2] + VANS[3:]))
    with pytest.warns(UserWarning, match="1 vehicle that b lacks, such as # spare"):
        assert fewer.read_initial(read_text(tmp_path / "plan.xlsx")).tolist() == [-1, 1, 2, 3]
    with pytest.raises(InvalidSolution, match="no vehicle # spare"):
        portfolio.check(fewer, tmp_path / "plan.xlsx")
