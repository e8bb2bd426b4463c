"""Reads a shop from a table or from a benchmark's layout, whichever the file holds."""

from portfolio.core.errors import InputError
from portfolio.io.text import Text
from portfolio.problems.family import ReadOptions, has_header
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.formats.operations import OPERATIONS, read_operations
from portfolio.problems.scheduling.formats.shop_layouts import read_shop
from portfolio.problems.scheduling.formats.shop_recognising import refuse_open_shop


def read(format_name: str, text: Text, options: ReadOptions) -> SchedulingData:
    if format_name == "operations" or has_header(OPERATIONS, text, options):
        if options.instance is not None:
            raise InputError("--instance does not apply to a shop")
        return read_operations(text, options, one_order=format_name == "flowshop")
    if options.format is None:
        refuse_open_shop(text)
    return read_shop(format_name, text, options.instance)
