import pytest
from raw_bounds import raw_bounds
from support import write

import portfolio

#: The two activities share one unit, and so take 3 + 2 from the release.
SM = """jobs (incl. supersource/sink ): 2
  - renewable : 1 R
*****
PROJECT INFORMATION:
pronr.  #jobs rel.date duedate tardcost  MPM-Time
    1      2      10       38       26       3
*****
PRECEDENCE RELATIONS:
1 1 0
2 1 0
*****
REQUESTS/DURATIONS:
1 1 3 1
2 1 2 1
*****
RESOURCEAVAILABILITIES:
1
"""


@pytest.mark.parametrize("text", [SM, SM.upper().replace("\n", "\r\n\r\n")])
def test_nothing_starts_before_the_release_date(tmp_path, text):
    path = write(tmp_path, "a.sm", text)
    result = portfolio.solve(path, 5, out=tmp_path / "out")
    assert (result.cost, result.status) == (15, "optimal")
    assert min(row["start"] for row in result.solution["schedule"]) == 10
    assert portfolio.check(path, result.saved) == 15
    assert set(raw_bounds(portfolio.read(path))) == {15}


def test_check_holds_a_schedule_to_the_release_date(cli, tmp_path):
    early = write(tmp_path, "s.csv", "job,start\n1,9\n2,12\n")
    assert "activity 1 starts before time 10" in cli("check", write(tmp_path, "a.sm", SM), early)[1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SM.replace(" 10 ", " -1 "), "line 6: rel.date cannot be -1"),
        (SM.replace("  3\n", "  3\n2 2 0 9 9 9\n"), "line 7: the projects differ in rel.date"),
    ],
)
def test_bad_release_dates_are_refused(tmp_path, text, message):
    with pytest.raises(portfolio.InputError, match=message):
        portfolio.read(write(tmp_path, "a.sm", text))
