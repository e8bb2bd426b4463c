"""Tells what a sheet seems to state, and which of several sheets leads."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from portfolio.core.errors import InputError
from portfolio.io.names import Names
from portfolio.io.tables.decimals import is_number
from portfolio.io.tables.outline import is_matrix
from portfolio.io.tables.roles import match_header
from portfolio.io.tables.sheets import Sheet
from portfolio.io.tables.sources import FRAME
from portfolio.io.tables.tables import Tables, fit
from portfolio.io.tables.titles import key_of, listed
from portfolio.problems.constraints import CONSTRAINT_SHEETS, CONSTRAINT_TITLES
from portfolio.problems.family import (
    CERTAIN,
    FITTING,
    HEADED,
    INCOMPLETE,
    UNLIKE,
    Family,
    Format,
    ReadOptions,
    TableLayout,
)
from portfolio.problems.registry import formats


@dataclass(frozen=True)
class Reading:
    """One way to read a sheet."""

    sheet: Sheet
    family: Family
    format: Format
    layout: TableLayout | None  #: None if it is read as text
    sureness: int
    score: int = 0  #: how much of the header it explains, less the roles that are missing
    #: The names of other formats that fit just as well.
    ties: Sequence[str] = ()

    @property
    def rank(self) -> tuple[int, int]:
        return self.sureness, self.score

    @property
    def is_whole(self) -> bool:
        """Whether the sheet states a problem by itself."""
        return self.sureness >= FITTING

    def serves(self, other: "Reading") -> bool:
        """Tell whether its name makes it a part of another kind of problem, as with Setups."""
        return self._has_name_of_a_part and self.family is not other.family

    @property
    def is_named_as_a_part(self) -> bool:
        """Whether it is a matrix that, like Setups, only goes with another table."""
        return self._has_name_of_a_part and is_matrix(self.sheet)

    @property
    def _has_name_of_a_part(self) -> bool:
        return bool(re.search(CONSTRAINT_SHEETS, key_of(self.sheet.title)))


def best_reading(sheet: Sheet, options: ReadOptions) -> Reading:
    """Return the surest reading of a sheet, which may be no likely one."""
    readings = list(_readings(sheet, options))
    headed = [each for each in readings if each.sureness == HEADED]
    if told := [each.family for each in headed if each.layout and each.layout.is_telltale]:
        readings = [each for each in readings if each.family in told or each.sureness == CERTAIN]
    best = max(readings, key=lambda reading: reading.rank)
    ties = [each.format.name for each in readings if each.rank == best.rank]
    return replace(best, ties=[name for name in dict.fromkeys(ties) if name != best.format.name])


def _readings(sheet: Sheet, options: ReadOptions) -> Iterator[Reading]:
    as_tables: Iterable[Reading] = _as_tables(sheet, options)
    if sheet.is_table:
        # Showing all of a large table to the formats of text would take longer than reading it.
        as_tables = list(as_tables)
        is_headed = any(reading.sureness >= HEADED for reading in as_tables)
        text = sheet.opening if is_headed else sheet.text
    else:
        text = sheet.text
    for family, format in _formats(options):
        if format.recognises and (options.format or sheet.path != FRAME):
            sureness = format.recognises(text, options)
            yield Reading(sheet, family, format, None, sureness)
            if sureness == CERTAIN:
                return
    yield from as_tables


def _as_tables(sheet: Sheet, options: ReadOptions) -> Iterator[Reading]:
    for family, format in _formats(options):
        for layout in format.layouts:
            if options.format or not layout.on_request:
                sureness, score = _rank(layout, sheet, options)
                yield Reading(sheet, family, format, layout, sureness, score)
                if sureness == CERTAIN:
                    return


def _formats(options: ReadOptions) -> list[tuple[Family, Format]]:
    known = formats()
    if options.format is None:
        return list(known.values())
    if options.format.lower() not in known:
        raise InputError(f"there is no format {options.format!r}; choose from {', '.join(known)}")
    return [known[options.format.lower()]]


def _rank(layout: TableLayout, sheet: Sheet, options: ReadOptions) -> tuple[int, int]:
    header = match_header(sheet, layout.kind, options.choices)
    score = header.score if header else 0
    if layout.recognises:
        sureness = layout.recognises(sheet, options)
        return sureness, score if sureness else 0
    if header is None:
        return UNLIKE, 0
    if not header.missing:
        # The titles down a first column may be mere names, such as jobs X and Y.
        return HEADED if header.sheet is sheet else FITTING, score
    is_likely = score > 1 and sheet.is_table
    return INCOMPLETE if is_likely else UNLIKE, max(0, 2 * score - len(header.missing) - 1)


def refuse_if_unsure(reading: Reading, options: ReadOptions) -> None:
    """Refuse a sheet that nothing recognises, or that could be read in two ways."""
    sheet = reading.sheet
    if options.format:
        return
    is_vague = reading.sureness == UNLIKE and reading.score < 2
    if is_vague or (reading.ties and reading.sureness in (UNLIKE, INCOMPLETE)):
        raise _unknown(sheet, options)
    if reading.ties:
        names = " or as ".join([reading.format.name, *reading.ties])
        raise sheet.error(f"this could be read as {names}; say which with --format")


def _unknown(sheet: Sheet, options: ReadOptions) -> InputError:
    formats_advice = "name a --format from 'portfolio list formats'"
    line, cells = sheet.top[0] if len(sheet.top) > 1 else (1, [])
    titles = [cell for cell in cells if cell and not is_number(cell)]
    if len(cells) < 2 or not titles or (sheet.separator == " " and not sheet.is_table):
        return sheet.error(f"this is in no format that we know; {formats_advice}", line)
    needs = []
    for _, format in _formats(options):
        for layout in format.layouts:
            if layout.kind.required and not layout.on_request and not layout.recognises:
                roles = ",".join(entry.split()[0] for entry in layout.kind.required)
                needs.append(f"{roles} ({layout.kind.name})")
    wanted = " or ".join(dict.fromkeys(needs))
    if len(titles) < len(list(filter(None, cells))):
        message = f"this table has no header that we know. Add one with {wanted}"
    else:
        message = (
            f"the columns {listed(titles)} do not tell what this table states. It needs {wanted}. "
            "Say which column is which with --column ROLE=TITLE"
        )
    return sheet.error(f"{message}, or {formats_advice}", line)


def tables_of(lead: Reading, readings: Sequence[Reading], options: ReadOptions) -> Tables | None:
    """Return a leading table with the sheets that go with it, or None for a reading as text."""
    if lead.layout is None:
        return None
    layout = lead.layout
    others = [each.sheet for each in readings if each is not lead and not _is_twin(each, layout)]
    return Tables(
        lead.sheet,
        layout.kind,
        others,
        layout.companions,
        options.choices,
        CONSTRAINT_TITLES,
        is_picked=options.instance is not None,
    )


def _is_twin(reading: Reading, layout: TableLayout) -> bool:
    """Tell another instance of the same layout, such as Tuesday's beside Monday's."""
    if not reading.is_whole or reading.layout is None or reading.layout.kind is not layout.kind:
        return False
    sheet = reading.sheet
    return not any(
        kind.is_named_by(sheet) or (kind.shape and kind.shape(sheet)) for kind in layout.companions
    )


def leading(readings: Sequence[Reading], options: ReadOptions) -> Reading:
    """Return the reading of the sheet that ``--instance`` names, or that all others go with."""
    titles = [reading.sheet.title for reading in readings]
    first = readings[0].sheet
    if options.instance is not None:
        place = Names(titles).find(options.instance)
        if place is None:
            place = Names([each.sheet.path.name for each in readings]).find(options.instance)
        if place is None:
            raise InputError(f"pick a sheet with --instance: {', '.join(titles)}", first.path)
        return readings[place]
    whole = [reading for reading in readings if reading.is_whole]
    whole = [each for each in whole if not any(each.serves(other) for other in whole)] or whole
    if len(whole) < 2:
        return max(whole or readings, key=lambda reading: reading.rank)
    _refuse_like_workbooks(whole, readings)
    explained = [_explained(lead, readings, options) for lead in whole]
    if not any(explained):
        names = ", ".join(reading.sheet.title for reading in whole)
        if all(reading.sheet.path == first.path for reading in whole):
            raise InputError(f"pick a sheet with --instance: {names}", first.path)
        raise InputError(f"these each state a problem; use batch, or pick with --instance: {names}")
    return whole[explained.index(max(explained))]


def _refuse_like_workbooks(whole: Sequence[Reading], readings: Sequence[Reading]) -> None:
    """Refuse workbooks of several sheets that state the same kind of thing, as two days' do."""
    sheets = Counter(reading.sheet.path for reading in readings)
    seen: dict[frozenset[str], Path] = {}
    for path in sheets:
        stated = frozenset(each.format.name for each in whole if each.sheet.path == path)
        if stated and sheets[path] > 1 and seen.setdefault(stated, path) != path:
            names = listed([seen[stated].name, path.name])
            raise InputError(f"{names} each state a problem; solve one at a time, or use batch")


def _explained(lead: Reading, readings: Sequence[Reading], options: ReadOptions) -> int:
    """Return how well all sheets fit if one leads, or 0 if that leaves out a whole problem."""
    tables = tables_of(lead, readings, options)
    if tables is None:
        return 0
    total = 1
    for reading in readings:
        kind = tables.kind_of(reading.sheet)
        if kind is not None:
            total += fit(reading.sheet, kind, options.choices)
        elif reading.is_whole and not reading.serves(lead):
            return 0
    return total
