"""Reads what a solver of a user's own problem has returned or printed."""

import json
from contextlib import suppress
from numbers import Integral, Real
from typing import Any, NamedTuple

from portfolio.core.arm import Cost
from portfolio.core.errors import InvalidSolution

#: A cost as large as this stands for having found nothing, as infinity and NaN do.
_HUGE = 1e100
_SOLUTION_KEYS = ("solution", "payload")


class Answer(NamedTuple):
    """What a solver claims, in the user's own sign. Any part may be None."""

    cost: Any = None
    solution: Any = None
    bound: Any = None


def returned_answer(found: Any, can_recount: bool) -> Answer:
    """Read a function's result: a cost, a tuple that starts with one, or a dictionary.

    Where costs can be recounted, anything else is the solution itself, and so is any list.
    """
    if isinstance(found, dict) and _is_answer(found, can_recount):
        solutions = [found[key] for key in _SOLUTION_KEYS if key in found]
        whole = None if can_recount else found
        return Answer(found.get("cost"), solutions[0] if solutions else whole, found.get("bound"))
    sequences = tuple if can_recount else tuple | list
    if isinstance(found, sequences) and len(found) in (2, 3) and _is_number_or_none(found[0]):
        return Answer(*found)
    if isinstance(found, Real):
        return Answer(found)
    if can_recount:
        return Answer(solution=found)
    raise InvalidSolution(f"expected a cost, or a cost and a payload, not {found!r:.60}")


def printed_answer(text: str, can_recount: bool) -> Answer:
    """Read a command's output: JSON, as all of it or its last line; or a cost on that line."""
    before, _, last = text.strip().rpartition("\n")
    for candidate in text, last:
        found = json_or_text(candidate)
        if isinstance(found, dict) or (can_recount and isinstance(found, list)):
            return returned_answer(found, can_recount)
    if can_recount:
        return Answer(solution=text.strip())
    for kind in int, float:
        with suppress(ValueError):
            return Answer(kind(last), before or None)
    raise InvalidSolution(f"expected a cost on the last line, found {last[:60]!r}")


def json_or_text(text: str) -> Any:
    """Return the value of JSON, or any other text as it is."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def as_cost(value: Any, what: str) -> Cost | None:
    """Return a plain number, or None for none, NaN or a huge one. Raise ``InvalidSolution``."""
    if value is None:
        return None
    if not isinstance(value, Real):
        raise InvalidSolution(f"expected a number as the {what}, not {value!r:.60}")
    if not -_HUGE < float(value) < _HUGE:
        return None
    return int(value) if isinstance(value, Integral) else float(value)


def _is_answer(found: dict[Any, Any], can_recount: bool) -> bool:
    """Tell a dictionary that reports on a run from one that is the solution."""
    if "cost" in found or found.keys() == {"bound"}:
        return True
    return can_recount and any(key in found for key in _SOLUTION_KEYS)


def _is_number_or_none(value: Any) -> bool:
    return value is None or isinstance(value, Real)
