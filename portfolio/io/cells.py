"""What a cell of a table can hold."""

import datetime
import sys
from typing import Any

#: Text files give text. Workbooks and data frames keep their types. An empty cell is ``""``.
Cell = str | int | float | datetime.date | datetime.time | datetime.timedelta


def as_text(cell: Cell) -> str:
    """Return a cell as a spreadsheet shows it, which is with 15 digits and not the noise beyond."""
    if isinstance(cell, str):
        return cell.strip().replace("\xa0", " ")
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)


def imported_pandas() -> Any:
    """Return pandas if it has been imported, as it has by whoever holds a frame, or else None."""
    pandas = sys.modules.get("pandas")
    # Another thread may be halfway through importing it, for CP-SAT.
    is_ready = all(hasattr(pandas, name) for name in ("DataFrame", "Series", "NA", "NaT"))
    return pandas if is_ready else None
