"""Tells which kind of shop a file of numbers holds."""

import re
from contextlib import suppress
from itertools import pairwise

import numpy as np

from portfolio.core.errors import InputError
from portfolio.io.tables.splitting import SUFFIXES
from portfolio.io.text import Text
from portfolio.problems.family import CERTAIN, FITTING, GUESSED, HEADED, UNLIKE, ReadOptions
from portfolio.problems.scheduling.formats.shop_layouts import READERS, has_short_jobs, read_shop
from portfolio.problems.scheduling.formats.shop_rows import (
    Table,
    has_numbers,
    instances_in,
    read_table,
)

_WIDE = re.compile(r"(?:[^\n,;\t]*[,;\t]){12}\s*\d")
_FLOW_CAPTION = re.compile(r"^[ \t]*processing times[ \t:;,]*$", re.IGNORECASE | re.MULTILINE)
_OPEN_CAPTIONS = [
    re.compile(rf'^[ \t#"]*{caption}[ \t]*:[ \t;,"]*$', re.IGNORECASE | re.MULTILINE)
    for caption in ("processing times", "machines")
]


def refuse_open_shop(text: Text) -> None:
    """Refuse Taillard's open shops, which only their captions tell from his job shops."""
    if line := _open_shop_line(text):
        raise text.error(
            "these captions are those of Taillard's open shops, which we do not solve; "
            "if each job must visit its machines in the order given, pass --format jobshop",
            line,
        )


def _open_shop_line(text: Text) -> int | None:
    times = _OPEN_CAPTIONS[0].search(text.content)
    if times and _OPEN_CAPTIONS[1].search(text.content, times.end()):
        return text.line_at(times.start())
    return None


def recognises(kind: str, text: Text, options: ReadOptions) -> int:
    """A table is a shop only if it reads as one, and then before it is a matrix."""
    if _open_shop_line(text):
        return CERTAIN if kind == "jobshop" else UNLIKE
    sureness = _sureness(kind, text)
    if sureness and text.is_named(*SUFFIXES):
        with suppress(InputError):
            if sureness > GUESSED and read_shop(kind, text, options.instance):
                return max(sureness, HEADED)
        return UNLIKE
    return sureness


def _sureness(kind: str, text: Text) -> int:
    """A file whose layout fits both kinds of job shop is equally sure to be either."""
    name = text.path.name.lower().removesuffix(".gz")
    if not has_numbers(text):
        return UNLIKE
    if name.endswith(".fjs") or name.startswith("vfr"):
        named = "fjsp" if name.endswith(".fjs") else "flowshop"
        return CERTAIN if kind == named else UNLIKE
    if _WIDE.match(text.content):
        return GUESSED if kind == "jobshop" else UNLIKE
    try:
        table = read_table(next(iter(instances_in(text).values()), text))
    except InputError:
        return GUESSED if kind == "jobshop" else UNLIKE
    if (
        _FLOW_CAPTION.search(text.content)
        and table.widths[:1].tolist() == [table.jobs]
        and table.rows <= table.machines
    ):
        return CERTAIN if kind == "flowshop" else UNLIKE
    if table.header_width in (3, 5):
        headed = "fjsp" if table.header_width == 3 else "flowshop"
        return FITTING if kind == headed else UNLIKE
    if kind == "flowshop":
        return UNLIKE
    # Short lines that count their own operations are a flexible shop's, even if they pair up too.
    is_flexible = has_short_jobs(table) and _counts_operations(table)
    if kind == "fjsp" or not is_flexible:
        with suppress(InputError):
            READERS[kind]("", table)
            return FITTING
    # Neither may fit. Then report the fault in the layout that most lines have.
    return GUESSED if _likeliest_kind(table) == kind else UNLIKE


def _likeliest_kind(table: Table) -> str:
    if not table.rows or np.isin(table.widths, [table.machines, 2 * table.machines]).mean() >= 0.5:
        return "jobshop"
    is_paired = (table.widths % 2 == 0).mean() > 0.5
    return "jobshop" if is_paired and not _counts_operations(table) else "fjsp"


def _counts_operations(table: Table) -> bool:
    """Tell whether at least half of the first lines are laid out as in a flexible shop."""
    rows = min(table.rows, 100)
    fitting = 0
    for first, stop in pairwise(table.starts[1 : rows + 2].tolist()):
        operations, *rest = table.numbers.values[first:stop].tolist()
        at = 0
        while operations > 0 and at < len(rest) and 1 <= rest[at] <= len(rest):
            at += 1 + 2 * int(rest[at])
            operations -= 1
        fitting += operations == 0 and at == len(rest)
    return 2 * fitting >= rows
