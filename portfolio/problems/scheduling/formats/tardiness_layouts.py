"""Reads Cicirello's layout, which has setups, and the OR-Library's, which has none."""

import re

import numpy as np
from numpy.typing import NDArray

from portfolio.core.errors import InputError
from portfolio.io.numerals import MAX_NUMBER, Numbers, read_numbers
from portfolio.io.tables.splitting import SUFFIXES
from portfolio.io.text import Text
from portfolio.problems.family import CERTAIN, FITTING, GUESSED, UNLIKE, ReadOptions
from portfolio.problems.scheduling.building import Draft, build
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.limits import MAX_JOBS

_FLAGS = re.IGNORECASE | re.MULTILINE
_TITLES = {
    "Process Times": r"process\s*times",
    "Weights": "weights",
    "Duedates": r"due\s*dates",
    "Setup Times": r"setup\s*times",
}
_LIBRARY_NAME = re.compile(r"wt(\d+)", re.IGNORECASE)


def recognises_wtsds(text: Text, options: ReadOptions) -> int:
    telltale = r"^[^\w\n]*(problem\s+(size|instance)\s*:|begin\s+problem\s+spec)"
    return CERTAIN if re.search(telltale, text.content[:10_000], _FLAGS) else UNLIKE


def recognises_library(text: Text, options: ReadOptions) -> int:
    start = re.sub("#.*", "", text.content[:200_000])
    if re.search(r"[^\d\s.,;-]", start):
        return UNLIKE
    if (
        options.get("jobs") is not None
        or _LIBRARY_NAME.fullmatch(text.stem)
        or text.is_named(".wt")
    ):
        return CERTAIN
    if text.is_named(*SUFFIXES):
        return UNLIKE
    widths = [len(line.split()) for line in start.split("\n") if line.strip()]
    # A shop begins with a line of at most six numbers.
    if len(widths) == 3 and len(set(widths)) == 1:
        return FITTING if widths[0] > 6 else GUESSED
    return FITTING if widths and widths[0] > 6 and len(widths) != widths[0] else UNLIKE


def read_wtsds(text: Text, options: ReadOptions) -> SchedulingData:
    stated = re.search(r"^[^\w\n]*problem\s+size\W*(\d{1,18})\b", text.content, _FLAGS)
    if stated is None or not 1 <= int(stated[1]) <= MAX_JOBS:
        line = text.line_at(stated.start(1)) if stated else 1
        raise text.error(f"expected a Problem Size from 1 to {MAX_JOBS}", line)
    size = int(stated[1])
    columns = []
    for title in list(_TITLES)[:3]:
        numbers = _section(text, title)
        if len(numbers) != size:
            raise numbers.error(f"expected {size} {title}, found {len(numbers)}", size)
        _refuse_extremes(numbers, np.full(size, title != "Duedates"))
        columns.append(numbers.values)
    setups = _setups(_section(text, "Setup Times"), size)
    duration, weight, due = columns
    draft = Draft(text.stem, range(size), duration, due=due, weight=weight, setups=setups)
    return build(draft, text.error)


def _section(text: Text, title: str) -> Numbers:
    found = re.search(rf"^[^\w\n]*{_TITLES[title]}[^\w\n-]*", text.content, _FLAGS)
    if found is None:
        raise text.error(
            f"the section {title} is missing", text.line_at(len(text.content.rstrip()))
        )
    following = rf"^[^\w\n]*({'|'.join(_TITLES.values())}|end\s+problem)"
    end = re.compile(following, _FLAGS).search(text.content, found.end())
    return read_numbers(text.part(found.end(), end.start() if end else None))


def _setups(numbers: Numbers, size: int) -> NDArray[np.float64]:
    """Read lines of the job before, the job after and a time. Job -1 stands for the start."""
    lines, widths = numbers.rows()
    if (widths != 3).any():
        row = (widths != 3).argmax()
        message = f"expected from, to and a time, found {widths[row]} numbers"
        raise numbers.text.error(message, int(lines[row]))
    values = numbers.values
    column = np.arange(len(numbers)) % 3
    _refuse_extremes(numbers, column == 2)
    is_job = (values % 1 == 0) & (values >= column - 1) & (values < size)
    numbers.refuse((column < 2) & ~is_job, f"there is no job {{}}; they count from 0 to {size - 1}")
    first, second = values.reshape(-1, 3)[:, :2].astype(np.int64).T
    repeated = np.ones(len(first), np.bool_)
    repeated[np.unique(first * size + second, return_index=True)[1]] = False
    numbers.refuse(repeated.repeat(3), "this setup from job {} is listed twice")
    found = np.count_nonzero(first != second)
    if found != size * size:
        raise numbers.error(f"expected {size * size} setup times, found {found}", len(numbers))
    setup = np.zeros((size + 1, size))
    setup[first, second] = np.where(first == second, 0, values[2::3])
    return setup


def read_library(text: Text, options: ReadOptions) -> SchedulingData:
    """The file does not state its number of jobs, and may hold several instances."""
    numbers = read_numbers(text)
    _, widths = numbers.rows()
    named = _LIBRARY_NAME.fullmatch(text.stem)
    size = options.get("jobs")
    if size is None and len(widths) == 3:
        size = int(widths[0])
    elif size is None and named:
        size = int(named[1])
    if size is None:
        raise text.error("does not state its number of jobs; give it with --jobs")
    if not 1 <= size <= MAX_JOBS:
        raise InputError(f"the number of jobs must be from 1 to {MAX_JOBS}, not {size}", text.path)
    count, rest = divmod(len(numbers), 3 * size)
    if rest or not count:
        message = f"expected {3 * size} numbers for an instance of {size} jobs, found {rest}"
        raise numbers.error(message, len(numbers))
    wanted = options.instance or ("1" if count == 1 else None)
    if wanted is None or wanted not in map(str, range(1, count + 1)):
        raise text.error(f"holds instances 1 to {count} of {size} jobs; pick one with --instance")
    _refuse_extremes(numbers, np.arange(len(numbers)) // size % 3 < 2)
    duration, weight, due = numbers.values.reshape(count, 3, size)[int(wanted) - 1]
    name = f"{text.stem}-{wanted}" if count > 1 else text.stem
    return build(Draft(name, range(1, size + 1), duration, due=due, weight=weight), text.error)


def _refuse_extremes(numbers: Numbers, unsigned: np.ndarray) -> None:
    numbers.refuse(unsigned & (numbers.values < 0), "a time or weight cannot be {}")
    numbers.refuse(np.abs(numbers.values) > MAX_NUMBER, "{} is too large; the limit is 1e15")
