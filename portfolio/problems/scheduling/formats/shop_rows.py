"""The rows of numbers in a shop file, without its titles and captions."""

import re

import msgspec
import numpy as np
from numpy.typing import NDArray

from portfolio.core.errors import InputError
from portfolio.io.numerals import Numbers, read_numbers
from portfolio.io.text import Text
from portfolio.problems.scheduling.limits import MAX_MACHINES, MAX_OPERATIONS

_FLAGS = re.IGNORECASE | re.MULTILINE
_NUMBERS_ONLY = re.compile(r'^[ \t"]*\d[\d.]*[ \t,;"]+\d[-+\d \t.,;"eE]*(?:#.*)?$', re.MULTILINE)
_CAPTION = re.compile(
    r"^[ \t]*(?:(?:processing )?times|machines|eof|end of data|[-+=*]{3}.*)[ \t:;,]*$", _FLAGS
)
_NAMED = re.compile(r"^[ \t#]*instance[ \t]+(\S+)[ \t]*$", _FLAGS)
_TAILLARD = re.compile(r"^[ \t#]*(?:nb|number) of jobs\b.*seed", _FLAGS)


class Table(msgspec.Struct, frozen=True):
    numbers: Numbers
    starts: NDArray[np.int64]  #: where each row begins in the numbers, and where the last ends
    jobs: int
    machines: int

    @property
    def rows(self) -> int:
        """How many rows follow the header."""
        return len(self.starts) - 2

    @property
    def header_width(self) -> int:
        return int(self.starts[1])

    @property
    def widths(self) -> NDArray[np.int64]:
        return np.diff(self.starts[1:])

    def error(self, message: str, row: int) -> InputError:
        return self.numbers.error(message, int(self.starts[min(row + 1, self.rows + 1)]))

    def require_rows(self, count: int, what: str) -> None:
        if self.rows != count:
            raise self.error(f"expected {count} {what}, found {self.rows}", count)

    def require_width(self, width: int, what: str) -> None:
        wrong = self.widths != width
        if wrong.any():
            row = int(wrong.argmax())
            raise self.error(f"expected {width} {what}, found {self.widths[row]} numbers", row)


def has_numbers(text: Text) -> bool:
    return bool(_NUMBERS_ONLY.search(text.content, 0, 100_000))


def instances_in(text: Text) -> dict[str, Text]:
    """Split a file that holds several instances: by their names, or else numbered from 1."""
    for pattern in _NAMED, _TAILLARD:
        marks = list(pattern.finditer(text.content))
        ends = [mark.start() for mark in marks[1:]] + [len(text.content)]
        names = [mark[1] if pattern.groups else str(i) for i, mark in enumerate(marks, 1)]
        if len(marks) > 1:
            names = (
                names if len(set(names)) == len(names) else [str(i + 1) for i in range(len(names))]
            )
            return {
                name: text.part(mark.start(), end)
                for name, mark, end in zip(names, marks, ends, strict=True)
            }
    return {}


def read_table(text: Text) -> Table:
    header = _NUMBERS_ONLY.search(text.content)
    if header is None:
        raise text.error("expected a line with the numbers of jobs and machines", text.first_line)
    body = text.part(header.start())
    numbers = read_numbers(Text(_CAPTION.sub("", body.content), body.path, body.first_line))
    starts = np.append(0, numbers.rows()[1].cumsum())
    if not 2 <= starts[1] <= 6:
        raise numbers.error(
            f"expected the numbers of jobs and machines, found {starts[1]} values", 0
        )
    jobs, machines = numbers.values[:2].tolist()
    for count, most, what in (jobs, MAX_OPERATIONS, "jobs"), (machines, MAX_MACHINES, "machines"):
        if not 1 <= count <= most or count % 1:
            raise numbers.error(f"the number of {what} must be from 1 to {most}, not {count:g}", 0)
    return Table(numbers, starts, int(jobs), int(machines))
