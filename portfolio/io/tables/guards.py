"""Apostrophes that keep a spreadsheet from running a user's text as a formula."""

import re

#: A spreadsheet that splits on semicolons or tabs takes no notice of quotes that stand inside
#: what it sees as a cell. So a cell may begin after any of those, or after a line break.
_CELL_START = r"(?:\A|(?<=[;\t\r\n]))"
#: Text that has apostrophes there already gets one more, so that taking one off restores it.
_FORMULA = r"""(?=[ "']*[-=+@\t\r])"""
_UNGUARDED = re.compile(_CELL_START + _FORMULA)
_GUARD = re.compile(_CELL_START + "'" + _FORMULA)
_NEGATIVE_NUMBER = re.compile(r"-[\d.,]*(e[-+]?\d+)?")


def guarded(text: str) -> str:
    """Put an apostrophe wherever a formula could begin."""
    return text if _NEGATIVE_NUMBER.fullmatch(text) else _UNGUARDED.sub("'", text)


def unguarded(cell: str) -> str:
    """Return the text that ``guarded`` was given."""
    return _GUARD.sub("", cell) if "'" in cell else cell
