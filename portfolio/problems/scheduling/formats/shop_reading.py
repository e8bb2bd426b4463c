"""Reads a shop from a benchmark's layout."""

from portfolio.core.errors import InputError
from portfolio.core.options import as_flag
from portfolio.io.text import Text
from portfolio.problems.family import ReadOptions
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.formats import (
    choices,
)
from portfolio.problems.scheduling.formats.shop_layouts import read_shop
from portfolio.problems.scheduling.formats.shop_recognising import refuse_open_shop


def read(format_name: str, text: Text, options: ReadOptions) -> SchedulingData:
    """Read a benchmark's layout."""
    for name in "setups", *choices.TABLE_OPTIONS:
        if options.get(name) is not None:
            raise InputError(f"{as_flag(name)} does not apply to a shop that is no table")
    if options.format is None:
        refuse_open_shop(text)
    return read_shop(format_name, text, options.instance)
