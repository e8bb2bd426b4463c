"""What can be minimised: six measures of a schedule, or a weighted sum of them.

makespan        when the last task ends
tardiness       over the jobs, weight times the time past the due date
late-jobs       the weight of the jobs that end after their due dates
max-lateness    the most by which a job ends after its due date; negative if all are early
flow-time       over the jobs, weight times the time from release to end
setups          the time of all setups
"""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from numbers import Real
from typing import NamedTuple

from portfolio.core.errors import InputError

NAMES = ("makespan", "tardiness", "late-jobs", "max-lateness", "flow-time", "setups")
NEED_DUE_DATES = ("tardiness", "late-jobs", "max-lateness")
_MAX_WEIGHT = 10**9
_DECIMALS = 6
_NUMBER = r"\d+\.?\d*|\.\d+"
_TERM = re.compile(
    rf"(?:(?P<before>{_NUMBER})\s*\*?\s*)?(?P<name>[a-z][a-z_ -]*?)"
    rf"(?:\s*[*=:]\s*(?P<after>{_NUMBER}))?"
)


class Terms(NamedTuple):
    """A whole number for each measure, in the order of ``NAMES``."""

    makespan: int = 0
    tardiness: int = 0
    late_jobs: int = 0
    max_lateness: int = 0
    flow_time: int = 0
    setups: int = 0


@dataclass(frozen=True)
class Objective:
    """A weighted sum of the measures."""

    weights: Mapping[str, int]  #: by name, in parts; only those above 0
    parts: int = 1  #: how many make a weight of 1
    ties_to_makespan: bool = False  #: whether the shorter of two schedules of one cost is better

    @classmethod
    def of(cls, choice: str | Mapping[str, float], option: str = "--objective") -> "Objective":
        """Return the objective of a text such as ``tardiness + 0.1*setups``, or of weights by name.

        Raise ``InputError``, which names the ``option``.
        """
        terms = _parsed(choice, option) if isinstance(choice, str) else list(choice.items())
        weights = dict.fromkeys(NAMES, Fraction(0))
        for written, weight in terms:
            name = re.sub("[_ ]", "-", str(written))
            if name not in NAMES:
                raise InputError(f"{option} has no {written!r}; choose from {', '.join(NAMES)}")
            is_number = isinstance(weight, Real)
            if not is_number or not (weight == 0 or 10**-_DECIMALS <= weight <= _MAX_WEIGHT):
                raise InputError(
                    f"in {option}, the weight of {name} must be 0, or from 0.000001 to "
                    f"{_MAX_WEIGHT:,}, not {weight!r}"
                )
            weights[name] += Fraction(float(weight)).limit_denominator(10**_DECIMALS)
        if not any(weights.values()):
            raise InputError(f"{option} needs a weight above 0")
        parts = math.lcm(*(weight.denominator for weight in weights.values()))
        return cls({name: int(each * parts) for name, each in weights.items() if each}, parts)

    @classmethod
    def default(cls, has_due_dates: bool) -> "Objective":
        if has_due_dates:
            return cls({"tardiness": 1}, ties_to_makespan=True)
        return cls({"makespan": 1})

    @property
    def only(self) -> str | None:
        """The name of the measure, if the objective is that one as it stands."""
        is_plain = list(self.weights.values()) == [self.parts]
        return next(iter(self.weights)) if is_plain else None

    @property
    def needs_due_dates(self) -> bool:
        return any(name in self.weights for name in NEED_DUE_DATES)

    def __str__(self) -> str:
        return " + ".join(
            name if weight == self.parts else f"{weight / self.parts:g}*{name}"
            for name, weight in self.weights.items()
        )


def _parsed(text: str, option: str) -> list[tuple[str, float]]:
    terms = []
    for written in re.split("[+,]", text.lower()):
        term = _TERM.fullmatch(written.strip())
        if term is None or (term["before"] and term["after"]):
            raise InputError(
                f"{option} must be a name or a sum such as 'tardiness + 0.1*setups', not {text!r}"
            )
        terms.append((term["name"], float(term["before"] or term["after"] or 1)))
    return terms
