"""The shared tables, as people really have them, with what each must give."""

import re
import shlex
from collections import defaultdict

import pytest
from support import SHARED, shared_rows

import portfolio

CASES = defaultdict(dict)
for row in shared_rows("cases/tables/expected.csv"):
    CASES[row["file"], row["options"]][row["expect"]] = row["value"]


@pytest.mark.slow
@pytest.mark.parametrize(("file", "options"), CASES)
def test_a_table_is_solved_rightly_or_refused_for_its_cause(file, options):
    expected = CASES[file, options]
    words = shlex.split(options)
    flags = [flag.removeprefix("--").replace("-", "_") for flag in words[::2]]
    path = SHARED / "cases" / "tables" / file
    try:
        problem = portfolio.read(path, **dict(zip(flags, words[1::2], strict=True)))
    except portfolio.InputError as error:
        assert "refuse" in expected, error
        cause = expected["refuse"]
        pattern = rf"(line|row) {cause}\b" if cause.isdecimal() else re.escape(cause)
        assert re.search(pattern, str(error).replace(str(path), ""))
    else:
        assert "cost" in expected
        result = portfolio.solve(problem, 30, workers=1)
        assert result.cost == pytest.approx(float(expected["cost"]), rel=1e-8)
