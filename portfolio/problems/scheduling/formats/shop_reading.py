"""The ways in which a shop is read: from a benchmark's layout, or from tables."""

from dataclasses import replace

from portfolio.core.errors import InputError
from portfolio.core.options import as_flag
from portfolio.io.text import Text
from portfolio.problems.family import ReadOptions, TableLayout
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.formats import (
    choices,
    grid_reading,
    grids,
    operations,
    written_routes,
)
from portfolio.problems.scheduling.formats.plant_tables.kinds import OF_SHOP
from portfolio.problems.scheduling.formats.shop_kinds import (
    OPERATIONS,
    STEPS,
    TIMES,
    WRITTEN_ROUTES,
)
from portfolio.problems.scheduling.formats.shop_layouts import read_shop
from portfolio.problems.scheduling.formats.shop_recognising import refuse_open_shop

#: Of two that fit equally well, the first is taken.
LAYOUTS = [
    TableLayout(STEPS, operations.read_steps_across, OF_SHOP, operations.recognises_steps),
    TableLayout(OPERATIONS, operations.read_operations, OF_SHOP),
    TableLayout(
        WRITTEN_ROUTES, written_routes.read_written_routes, OF_SHOP, written_routes.recognises
    ),
    TableLayout(TIMES, grid_reading.read_times, [grids.ROUTES, *OF_SHOP], grids.recognises_times),
]
#: The same, for the formats that say which kind of shop a table holds.
LAYOUTS_ON_REQUEST = [replace(layout, on_request=True) for layout in LAYOUTS]


def read(format_name: str, text: Text, options: ReadOptions) -> SchedulingData:
    """Read a benchmark's layout."""
    for name in "setups", *choices.TABLE_OPTIONS:
        if options.get(name) is not None:
            raise InputError(f"{as_flag(name)} does not apply to a shop that is no table")
    if options.format is None:
        refuse_open_shop(text)
    return read_shop(format_name, text, options.instance)
