"""The titles of columns: their plain form, and the units that they state."""

import re
import unicodedata
from collections.abc import Collection, Sequence

from portfolio.io.tables.units import is_unit, time_unit

_BRACKETED = re.compile(r"(?<=\S)\s*[(\[]([^(\[]*)$")
_CAMEL_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")
_TOTALS = re.compile(
    r"((grand|row|column|col)_?)?(totals?|sums?)|summe|gesamt(ergebnis|summe)?|all|average|mean"
)
_MOST_LISTED = 8


def key_of(title: str) -> str:
    """Return ``due_date`` for ``Due Date (days)``, ``dueDate`` or ``due-date_d``."""
    words = words_of(_BRACKETED.sub("", title[:200]))
    if len(words) > 1 and is_unit(words[-1]):
        words.pop()
        if len(words) > 1 and words[-1] == "in":
            words.pop()
    return "_".join(words)


def unit_in(title: str) -> str | None:
    """Return the unit that a title ends with, such as ``kg`` or ``min/pc``, as it is written."""
    bracketed = _BRACKETED.search(title[:200])
    if bracketed:
        unit = bracketed[1].strip(")]*:. ").removeprefix("in ")
        # In "Predecessor(s)" the bracket makes a plural. In "Time(s)" it means seconds.
        is_plural = bracketed[0] == "(s)" and not re.search(r"(?i)(time|duration)\(s\)$", title)
        return unit if unit and not is_plural else None
    words = words_of(title[:200])
    if words and is_unit(words[-1]) and (len(words) > 1 or len(words[-1]) > 1):
        return words[-1]
    return None


def unit_among(captions: Sequence[str]) -> str | None:
    """Return the first unit that any of these mentions, as in ``Minutes from the row's stop``."""
    for caption in captions:
        words = [word for word in words_of(caption[:200]) if len(word) > 1]
        unit = next(filter(is_unit, [unit_in(caption) or "", *words]), None)
        if unit:
            return unit
    return None


def is_unit_cell(text: str) -> bool:
    """Tell whether a cell holds only a unit. Anything in brackets may be one."""
    is_bracketed = bool(re.fullmatch(r"[(\[]\D.*[)\]]", text))
    return is_bracketed or is_unit(text) or (text.count(" ") < 3 and time_unit(text) is not None)


def is_row_of_units(cells: Sequence[str]) -> bool:
    """Tell a row that has only units, and dashes for the columns that have none."""
    others = (cell for cell in cells if not is_unit_cell(cell))
    return all(key_of(cell) in ("", "unit", "units", "text") for cell in others)


def is_total(label: str) -> bool:
    """Tell whether a row or a column has the name of a sum."""
    return not label[-1:].isdigit() and bool(_TOTALS.fullmatch(key_of(label)))


def words_of(title: str) -> list[str]:
    """Return the words of a title, in lower case and without accents."""
    decomposed = unicodedata.normalize("NFKD", _CAMEL_HUMP.sub(" ", title))
    return re.findall(r"[^\W_]+", re.sub(r"[\u0300-\u036f]", "", decomposed).casefold())


def squeezed(title: str) -> str:
    """Return the form in which titles are compared: ``duedate`` for ``Due Date (days)``."""
    return key_of(title).replace("_", "")


def places_named(name: str, titles: Sequence[str]) -> list[int]:
    """Return the places of the titles that a user means by a name: the closest that there are."""
    for form in str.strip, lambda title: "".join(words_of(title)), squeezed:
        wanted = form(name)
        places = [place for place, title in enumerate(titles) if form(title) == wanted]
        if places and wanted:
            return places
    return []


def with_suffixes(words: str, suffixes: str = "id name no nr number code") -> str:
    """Return ``job job_id job_name ... order order_id ...`` for ``job order``."""
    endings = ["", *(f"_{suffix}" for suffix in suffixes.split())]
    return " ".join(word + ending for word in words.split() for ending in endings)


def listed(names: Collection[object], last: str = "and") -> str:
    """Return ``'A', 'B' and 'C'`` for a message. Of many, only the first few are named."""
    shown = [repr(name[:40] if isinstance(name, str) else name) for name in names]
    if len(shown) > _MOST_LISTED:
        shown[_MOST_LISTED - 1 :] = [f"{len(shown) - _MOST_LISTED + 1} more"]
    return f"{', '.join(shown[:-1])} {last} {shown[-1]}" if len(shown) > 1 else "".join(shown)
