"""Finds the tables of legs, and which of them give the cost and the time."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from portfolio.core.errors import InputError
from portfolio.io.names import Names
from portfolio.io.tables.decimals import is_number
from portfolio.io.tables.sheets import Sheet, filled_length
from portfolio.io.tables.table import Table
from portfolio.io.tables.tables import Tables
from portfolio.io.tables.titles import listed
from portfolio.problems.family import ReadOptions
from portfolio.problems.routing.formats.leg_tables import (
    Legs,
    cost_column,
    legs_of_list,
    legs_of_matrix,
)
from portfolio.problems.routing.formats.table_kinds import LEG_LIST, MATRIX, TIME_MATRIX


class Roads:
    """The legs that give the cost, and beside distances perhaps the times."""

    def __init__(self, tables: Tables, sheets: Sequence[Sheet], options: ReadOptions) -> None:
        self._tables = tables
        self._options = options
        self._no_road = options.get("no_road") and options.get("no_road").strip().casefold()
        self._lists: dict[Sheet, Table] = {}
        self._times: Legs | None = None
        #: For each stop, its place among the legs of ``costs``, if they are not in that order.
        self.places: Sequence[int] | None = None
        if tables.is_picked and tables.main in sheets:
            # The user's pick gives the cost. Another sheet is read only if times are asked for.
            self._spare = [sheet for sheet in sheets if sheet is not tables.main]
            self.costs = self._read(tables.main)
            return
        self._spare = []
        found = [self._read(sheet) for sheet in sheets[:3]]
        by_measure = {legs.measure: legs for legs in found}
        self.costs = found[0]
        if len(found) == 2 and by_measure.keys() == {"distance", "time"}:
            self.costs = by_measure["distance"]
            self._times = by_measure["time"]
            self._times.notes.append(f"these are times; {self.costs.sheet.title!r} gives the cost")
        elif len(found) > 1:
            raise _several(tables, sheets)

    def times(self) -> Legs | None:
        """Return the legs that are known to be travel times, which may be the costs."""
        costs = self.costs
        if costs.measure == "time":
            return costs
        if self._times is None and len(self._spare) == 1:
            self._times = self._read(self._spare[0])
        table = self._lists.get(costs.sheet)
        if self._times is None and table is not None:
            for place in table.header.places.get("time", ())[:1]:
                if not table.columns[place].is_empty:
                    table.columns[place].role = "time"
                    self._times = legs_of_list(table, table.columns[place], self._no_road)
                    table.notes[:] = dict.fromkeys(table.notes)
        return self._times

    def in_order(self, legs: Legs) -> NDArray[np.float64]:
        """Return the values of other legs than the costs, in the order of the stops."""
        costs = self.costs
        places = list(range(len(costs.costs)) if self.places is None else self.places)
        if legs.names is not None and costs.names is not None:
            known = Names(legs.names)
            names = [costs.names[place] for place in places]
            if lacking := [name for name in names if known.find(name) is None]:
                raise legs.sheet.error(f"this has no times for {listed(lacking)}")
            places = [known.find(name) or 0 for name in names]
        elif len(legs.costs) != len(costs.costs):
            raise legs.sheet.error(f"this has other stops than {costs.sheet.title!r}")
        order = np.array(places)
        return legs.costs[np.ix_(order, order)]

    def _read(self, sheet: Sheet) -> Legs:
        tables = self._tables
        if tables.kind_of(sheet) is not LEG_LIST:
            return self._read_matrix(sheet)
        is_bare = sheet is tables.main and _is_bare_list(sheet)
        table = tables.table(sheet, titles=["from", "to", "distance"] if is_bare else None)
        self._lists[sheet] = table
        return legs_of_list(table, cost_column(table), self._no_road)

    def _read_matrix(self, sheet: Sheet) -> Legs:
        format = self._options.format
        matrix = self._tables.matrix(sheet, allow_huge=True)
        if not matrix.is_evident and format is None:
            raise sheet.error(
                "this is a square of numbers, but neither its names nor its diagonal show that its "
                "rows and columns are the same stops",
                matrix.lines[0],
            )
        if matrix.reversed_corner and format != "matrix":
            raise sheet.error(
                f"the corner {matrix.reversed_corner!r} may mean that a row is where its legs end; "
                "if so, transpose the matrix. Once each row is where they begin, "
                "pass --format matrix"
            )
        return legs_of_matrix(matrix, self._no_road)


def find_roads(tables: Tables, options: ReadOptions) -> Roads | None:
    """Return the legs among the tables, if there are any."""
    sheets = [sheet for kind in (LEG_LIST, MATRIX, TIME_MATRIX) for sheet in tables.sheets(kind)]
    return Roads(tables, sheets, options) if sheets else None


def _is_bare_list(sheet: Sheet) -> bool:
    first = sheet.top[0][1] if sheet.top else []
    return filled_length(first) == 3 and is_number(first[2])


def _several(tables: Tables, sheets: Sequence[Sheet]) -> InputError:
    titles = [sheet.title for sheet in sheets]
    if tables.main in sheets:
        return InputError(f"pick a sheet with --instance: {', '.join(titles)}", tables.main.path)
    return sheets[1].error(
        f"{listed(titles)} each seem to be a table of legs; set all but one aside with "
        "--ignore-sheets, or name one 'Distances' and one 'Times'"
    )
