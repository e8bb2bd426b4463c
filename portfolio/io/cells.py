"""What a cell of a table can hold."""

import datetime

#: Text files give text. Workbooks and data frames keep their types. An empty cell is ``""``.
Cell = str | int | float | datetime.date | datetime.time | datetime.timedelta


def as_text(cell: Cell) -> str:
    """Return a cell as a spreadsheet shows it, which is with 15 digits and not the noise beyond."""
    if isinstance(cell, str):
        return cell.strip().replace("\xa0", " ")
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)
