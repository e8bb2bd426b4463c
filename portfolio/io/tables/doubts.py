"""What may be unclear in any sheet, in the words of a message."""

from collections.abc import Collection, Sequence

from portfolio.io.tables.sheets import Sheet, TypedSheet
from portfolio.io.tables.titles import listed


def workbook_doubts(
    sheet: Sheet,
    first_line: int = 0,
    unused_lines: Collection[int] = (),
    unused_places: Collection[int] = (),
) -> list[str]:
    """Name the hidden rows, and the formulas without a result in cells that are used."""
    if not isinstance(sheet, TypedSheet):
        return []
    doubts = []
    if hidden := [line for line in sheet.hidden if line > first_line]:
        rows = f"row {hidden[0]} is" if len(hidden) == 1 else f"rows {listed(hidden)} are"
        doubts.append(
            f"{rows} hidden, as by a filter; pass --hidden-rows skip to read only what is shown, "
            "or --hidden-rows keep to read all"
        )
    lines = [
        line
        for line, place in sheet.unevaluated
        if line >= first_line and line not in unused_lines and place not in unused_places
    ]
    if lines:
        doubts.append(
            f"a formula on line {lines[0]} has no stored result; "
            "open the workbook in a spreadsheet program and save it"
        )
    return doubts


def constraint_doubts(titles: Sequence[str]) -> list[str]:
    """Name the columns that would change the problem if we honoured them."""
    if not titles:
        return []
    named = ", ".join(map(repr, titles))
    claim = "looks like a constraint" if len(titles) == 1 else "look like constraints"
    option = ignoring("--ignore-columns", titles)
    return [f"{named} {claim} that we do not honour; to solve as if it were not there, {option}"]


def ignoring(flag: str, names: Sequence[str]) -> str:
    """Return ``pass --flag "A,B"``. Names are matched without their punctuation."""
    plain = (name.replace(",", " ").replace('"', " ") for name in names)
    return f'pass {flag} "{",".join(plain)}"'


def joined(doubts: Sequence[str]) -> str:
    """Return several doubts as one message."""
    return ". Also, ".join(doubts)
