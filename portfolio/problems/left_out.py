"""Tells the sheets that may go unread from those that would change the problem."""

import re
from collections.abc import Sequence

from portfolio.io.tables.doubts import ignoring
from portfolio.io.tables.titles import key_of, listed
from portfolio.problems.constraints import CONSTRAINT_SHEETS, CONSTRAINT_TITLES
from portfolio.problems.family import INCOMPLETE, ReadOptions
from portfolio.problems.recognising import Reading


def doubts_about(unread: Sequence[Reading], lead: Reading, options: ReadOptions) -> list[str]:
    """Name the unread sheets that seem to be a part of the problem."""
    if options.instance is not None:
        unread = [each for each in unread if not each.is_whole or each.serves(lead)]
    titles = [reading.sheet.title for reading in unread if _seems_to_matter(reading, lead)]
    if not titles:
        return []
    claim = "seems to be a part" if len(titles) == 1 else "seem to be parts"
    return [
        f"{listed(titles)} {claim} of the problem that we do not honour; "
        f"to solve as if it were not there, {ignoring('--ignore-sheets', titles)}"
    ]


def _seems_to_matter(reading: Reading, lead: Reading) -> bool:
    sheet = reading.sheet
    is_table = len(sheet.top) > 1 and sum(map(bool, sheet.top[0][1])) > 1
    if sheet.path != lead.sheet.path and (sheet.name is None or is_table):
        return True  # nobody hands over a file for no reason
    if not is_table:
        return False
    if re.search(CONSTRAINT_SHEETS, key_of(sheet.title)):
        return True
    has_numbers = any(cell[:1].isdigit() for _, cells in sheet.top[1:] for cell in cells)
    constrains = any(re.search(CONSTRAINT_TITLES, key_of(title)) for title in sheet.top[0][1])
    return has_numbers and (constrains or reading.sureness >= INCOMPLETE)
