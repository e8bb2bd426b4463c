"""Tells the columns that an export adds from those that would change a project."""

import re

from portfolio.io.tables.column import Column, is_nothing
from portfolio.io.tables.doubts import constraint_doubts
from portfolio.io.tables.table import Table
from portfolio.io.tables.titles import key_of

#: The row numbers that pandas and R write.
INDEX = r"|index|unnamed_0|row|no|nr"
#: Columns of numbers that are plainly no resource.
REMARKS = (
    rf"{INDEX}|(.*_)?(costs?|price|budget|id|no|number|code|wbs|notes?|priority|phase)"
    r"|(.*_)?(start|finish|begin|end|date|complete|completed|completion|progress|done|slack|float"
    r"|variance|deviation|duration|baseline|actual|remaining|crash|cost|status|critical|level"
    r"|outline|colou?r|comments?|optimistic|likely|pessimistic|expected)\d*(_.*)?"
    r"|es|ef|ls|lf|est|eft|lst|lft|tf|ff|te|sd|std_dev|sigma|work|effort|uid|guid|milestone|summary"
    r"|active|estimated|[ab]cw[ps]|sprint|year|risk|anfang|ende|kosten|arbeit|abgeschlossen"
)
#: Columns of names that may or may not be resources.
OWNERS = (
    r"(task_|activity_)?(owners?|assigned(_to)?|assignees?|responsible(_person|_party)?|who"
    r"|responsibility|person(nel)?|people|staff|workers?|employees?|operators?|engineer|teams?"
    r"|crews?|trades?|(sub_?)?contractors?|machines?|equipment|tools?|rooms?|roles?|skills?"
    r"|verantwortlich|responsable)(_(name|id)s?)?|(.*_)?resources?(_(names?|type|needed|\d+))?"
)
YES = {"yes", "y", "true", "1", "x", "ja", "wahr", "oui", "si"}
NO = {"no", "n", "false", "0", "nein", "falsch", "non", ""}
#: By the title of a column that exports have, the cells with which it changes nothing.
_HARMLESS = {
    r"active|aktiv": "|".join(YES),
    r"(primary_|secondary_)?constraint(_type)?|einschrankungsart": (
        "as_soon_as_possible|asap|so_fruh_wie_moglich|0"
    ),
    r"(task_|base_)?calendar": "standard.*|default",
    r"(.*_)?delay": r"0(_0+)?_?[a-z]*",
    r"activity_type": "task_dependent|resource_dependent|.*milestone|task",
    # GanttProject's loads, as in 1:100.00;2:100.00
    r"assignments": r"(\d+_100_0+_?)+",
}


def is_flag(column: Column) -> bool:
    """Tell a column of yes and no."""
    return all(is_nothing(text) or key_of(text) in YES | NO for text in set(column.texts()))


def flagged(column: Column | None) -> set[int]:
    """Return the rows that say yes."""
    texts = column.texts() if column else []
    yes = {text for text in set(texts) if key_of(text) in YES}
    return {row for row, text in enumerate(texts) if text in yes}


def typed_as_summaries(table: Table) -> set[int]:
    """Return the rows that a column such as ``Type`` calls a summary."""
    columns = [each for each in table.others() if re.fullmatch(r"(.*_)?(type|kind)", each.key)]
    return {
        row
        for column in columns
        for row, text in enumerate(column.texts())
        if text.casefold() in ("summary", "summary task", "wbs summary")
    }


def doubt_single_starts(table: Table) -> None:
    """Doubt starts that only some tasks have. An export gives one to each, so these are wishes."""
    durations = (table.get("duration") or table["most_likely"]).texts()
    for column in table.others():
        if re.fullmatch(r"(start|begin)(_(date|day|week|time|at|on))?", column.key):
            pairs = zip(column.texts(), durations, strict=True)
            starts = [start for start, time in pairs if re.search("[1-9]", time)]
            if any(map(is_nothing, starts)) and not all(is_nothing(x) or x == "0" for x in starts):
                table.doubt(constraint_doubts([column.title])[0])


def weigh_settings(table: Table) -> None:
    """Pass over a program's settings where they are the default, and else doubt them."""
    changed = []
    for column in table.others():
        for title, harmless in _HARMLESS.items():
            if re.fullmatch(title, column.key):
                column.is_ignored = True
                cells = {key_of(text) for text in set(column.texts()) if not is_nothing(text)}
                is_one_calendar = column.key.endswith("calendar") and len(set(column.texts())) == 1
                if not is_one_calendar and not all(re.fullmatch(harmless, cell) for cell in cells):
                    changed.append(column.title)
    for doubt in constraint_doubts(changed):
        table.doubt(doubt)
