"""Tells and splits the routes that are written in cells, as ``Saw (4)`` or ``M1:3 -> M2:5``."""

import re

from portfolio.io.tables.column import is_nothing
from portfolio.io.tables.roles import match_header
from portfolio.io.tables.sheets import Sheet
from portfolio.io.tables.titles import key_of
from portfolio.problems.family import HEADED, UNLIKE, ReadOptions
from portfolio.problems.scheduling.formats import grids
from portfolio.problems.scheduling.formats.shop_kinds import WRITTEN_ROUTES

_TIME = r"(\d[\d.,]*(?: ?[^\W\d]+)?)"
_NAME = r"[^()\[\],:/=]{0,60}"
_WORD = rf"[^\W\d]{_NAME}"
#: A bare pair of numbers could have its time first, so a machine's number needs ``2 (5)``.
_PAIR = re.compile(
    rf"(\w{_NAME})\({_TIME}\)|[(\[]({_WORD}), ?{_TIME}[)\]]|({_WORD})[:,/=] ?{_TIME}"
)
_THEN = re.compile(r"-+>|→|>|;|(?<=[)\]]) ?[,–-](?!-*>)|, (?=[^\W\d])")
_OR = re.compile(r" or |\||(?<=\)) ?/", re.IGNORECASE)
_BETWEEN = re.compile(r"-+>|[→>,;|]|(?<=\d)-(?=\w)")
_ROUTE_TITLES = re.compile(r"(machine_)?(route|routing|sequence)|machine_order|operations|steps")

#: A step's alternatives, each a machine and a time.
Step = list[tuple[str, str]]


def recognises(sheet: Sheet, options: ReadOptions) -> int:
    """Tell a table whose steps have a machine and a time in one cell, or are listed in two."""
    if len(sheet.top) < 2 or sheet.separator == " ":
        return UNLIKE
    (_, titles), (_, cells) = sheet.top[:2]
    firsts = list(zip(titles[1:20], cells[1:20], strict=False))
    if any(is_route_title(title) and has_pair(cell) for title, cell in firsts):
        return HEADED
    header = match_header(sheet, WRITTEN_ROUTES, options.choices)
    if header and header.places.keys() >= {"route", "duration"}:
        places = [header.places[role][0] for role in ("route", "duration")]
        for _, row in sheet.top[1:]:
            if all(place < len(row) and len(items_in(row[place])) > 1 for place in places):
                return HEADED
    return UNLIKE


def is_route_title(title: str) -> bool:
    key = key_of(title)
    return bool(grids.STEP.fullmatch(key) or _ROUTE_TITLES.fullmatch(key)) or key.isdecimal()


def has_pair(cell: str) -> bool:
    first = _OR.split(_THEN.split(cell[:200])[0])[0]
    return bool(_PAIR.fullmatch(first.strip()))


def steps_in(cell: str) -> list[Step]:
    """Return the steps that a cell holds. Raise ``ValueError``."""
    if is_nothing(cell):
        return []
    return [[_pair(choice.strip()) for choice in _OR.split(step)] for step in _THEN.split(cell)]


def _pair(text: str) -> tuple[str, str]:
    match = _PAIR.fullmatch(text)
    if match is None:
        raise ValueError(f"expected a machine and its time, as in 'Saw (4)', found {text[:40]!r}")
    machine, time = filter(None, match.groups())
    return machine.strip(), time


def items_in(cell: str) -> list[str]:
    """Return the items of a list such as ``[3, 5]``, ``M1-M2`` or ``3 5``."""
    inner = cell.strip("[]() ")
    if ";" in inner:  # beside semicolons, a comma is a decimal mark
        parts = inner.split(";")
    elif _BETWEEN.search(inner):
        parts = _BETWEEN.split(inner)
    else:
        parts = inner.split()
    return [part.strip(" '\"") for part in parts]
