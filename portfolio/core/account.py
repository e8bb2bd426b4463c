"""The account of what reading made of the user's files: the JSON key ``read``."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

_MOST_LISTED = 12


@dataclass(frozen=True)
class ColumnAccount:
    """A column that was used."""

    title: str
    role: str
    unit: str | None = None


@dataclass(frozen=True)
class UnusedRows:
    """Rows that were passed over for one reason."""

    reason: str
    lines: list[int]


@dataclass(frozen=True)
class TableAccount:
    """A table that was used."""

    file: str
    sheet: str | None
    kind: str  #: such as ``stops``
    rows: int  #: how many were used
    columns: list[ColumnAccount] = field(default_factory=list)
    unused_columns: list[str] = field(default_factory=list)
    unused_rows: list[UnusedRows] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  #: how anything else was read


@dataclass(frozen=True)
class Account:
    """All that was read, and all that was not."""

    format: str
    files: list[str]
    tables: list[TableAccount] = field(default_factory=list)
    unused_sheets: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  #: what options have made of it

    def to_json(self) -> dict[str, Any]:
        """Return the form that ``Problem.account`` has."""
        return asdict(self)


def unused_rows(reasons: Mapping[int, str]) -> list[UnusedRows]:
    """Group lines by the reason for which each was passed over."""
    lines: dict[str, list[int]] = {}
    for line in sorted(reasons):
        lines.setdefault(reasons[line], []).append(line)
    return [UnusedRows(reason, own) for reason, own in lines.items()]


def account_lines(account: Mapping[str, Any] | None) -> list[str]:
    """Return an account in a few lines for people, to follow a word such as "read"."""
    if not account:
        return []
    lines = []
    for table in account["tables"]:
        lines += _table_lines(table)
    if not lines:
        lines.append(f"{', '.join(account['files'])} as {account['format']}")
    if account["unused_sheets"]:
        lines.append(f"unused sheets: {_some(account['unused_sheets'])}")
    return lines + account.get("notes", [])


def _table_lines(table: Mapping[str, Any]) -> list[str]:
    source = table["file"] + (f", sheet {table['sheet']}" if table["sheet"] else "")
    rows = "1 row" if table["rows"] == 1 else f"{table['rows']} rows"
    details = []
    if table["columns"]:
        details.append(_some([_column(column) for column in table["columns"]]))
    details += table["notes"]
    if table["unused_columns"]:
        details.append(f"unused columns: {_some(table['unused_columns'])}")
    for unused in table["unused_rows"]:
        details.append(f"unused lines: {_some(unused['lines'])} ({unused['reason']})")
    return [f"{source}: {rows} of {table['kind']}", *(f"  {detail}" for detail in details)]


def _column(column: Mapping[str, Any]) -> str:
    unit = f" in {column['unit']}" if column["unit"] else ""
    return f"{column['role'].replace('_', ' ')}{unit} = {column['title']!r}"


def _some(items: Sequence[object]) -> str:
    shown = ", ".join(" ".join(str(item).split()) for item in items[:_MOST_LISTED])
    return shown + (f" and {len(items) - _MOST_LISTED} more" if len(items) > _MOST_LISTED else "")
