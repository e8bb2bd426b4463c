"""Tells what a title such as ``Weight (kg)`` measures, and pairs capacities with demands."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from portfolio.io.tables.titles import words_of

#: By quantity, each unit's size and its spellings.
_UNITS = {
    "weight": {
        "g": (0.001, "g gram grams"),
        "lb": (0.45359237, "lb lbs pound pounds"),
        "kg": (1.0, "kg kgs kilo kilos kilogram kilograms"),
        "t": (1000.0, "t tonne tonnes tonnen"),
        "tons": (1000.0, "ton tons"),
    },
    "volume": {
        "l": (1.0, "l ltr litre litres liter liters"),
        "ft3": (28.316846592, "ft3 cuft cft"),
        "m3": (1000.0, "m3 cbm"),
    },
}
_SIZES = {unit: size for units in _UNITS.values() for unit, (size, _) in units.items()}
_QUANTITY_OF_UNIT = {unit: quantity for quantity, units in _UNITS.items() for unit in units}
_SPELLINGS = {
    word: unit
    for units in _UNITS.values()
    for unit, (_, words) in units.items()
    for word in words.split()
}
_QUANTITY_WORDS = {
    "weight": "weight weights wt mass payload gewicht nutzlast zuladung poids peso",
    "volume": "volume vol cube cubic volumen",
}
_QUANTITIES = {word: name for name, words in _QUANTITY_WORDS.items() for word in words.split()}
_PACKAGES = re.compile(
    r"pallet|palette|paletten|plt|case|crate|box|carton|parcel|package|packet|piece|pc|item|unit"
    r"|cage|trolley|roll|tote|bag|keg|drum|container|colli|seat|passenger|pax|ldm|gallon|gal"
)
_AMOUNTS = {"demand", "load", "quantity", "qty", "amount", "menge", "bedarf"}
_LIMITS = {"capacity", "capacities", "cap", "max", "maximum", "limit", "kapazitat", "capacite"}
_FILLERS = re.compile(
    r"total|of|no|nr|num|number|count|in|per|vehicle|van|truck|order|delivery|space|place|position"
    r"|slot|cargo"
)
_SHORT_TON = 2000 * _SIZES["lb"]


@dataclass(frozen=True)
class Measure:
    """What a demand or a capacity counts."""

    title: str
    quantity: str | None  #: ``weight`` or ``volume``
    unit: str | None
    things: frozenset[str]  #: the title's other words, such as ``pallet`` or ``frozen``

    @property
    def is_bare(self) -> bool:
        """Whether it says no more than ``Demand`` or ``Capacity``."""
        return self.quantity is None and not self.things

    @property
    def sounds_like_a_load(self) -> bool:
        if self.things:
            return all(map(_PACKAGES.fullmatch, self.things)) or self.unit is not None
        return self.quantity is not None or not _AMOUNTS.isdisjoint(words_of(self.title))

    def is_like(self, other: "Measure") -> bool:
        """Tell whether both count the same, perhaps in different units."""
        if self.things != other.things:
            return False
        return self.quantity == other.quantity or (bool(self.things) and self.may_be(other))

    def may_be(self, other: "Measure") -> bool:
        """Tell whether the two are anything but a weight and a volume."""
        return None in (self.quantity, other.quantity) or self.quantity == other.quantity


def measure_of(title: str, unit: str | None = None) -> Measure:
    """Return what a title counts. ``unit`` is one that is stated elsewhere, such as in a cell."""
    words = [part for word in words_of(title) for part in _without_number(word)]
    own = load_unit(unit) or next(filter(None, map(load_unit, words)), None)
    named = next((_QUANTITIES[word] for word in words if word in _QUANTITIES), None)
    others = (word for word in words if word not in _QUANTITIES and word not in _SPELLINGS)
    things = {_singular(word) for word in others if word not in _LIMITS} - _AMOUNTS
    things = {
        "pallet" if word == "plt" else word for word in things if not _FILLERS.fullmatch(word)
    }
    return Measure(title, _QUANTITY_OF_UNIT[own] if own else named, own, frozenset(things))


def _without_number(word: str) -> list[str]:
    """Return ``capacity`` and ``2`` for ``capacity2``, but leave ``m3`` whole."""
    stem = word.rstrip("0123456789")
    return [stem, word[len(stem) :]] if stem != word and stem in _LIMITS | _AMOUNTS else [word]


def _singular(word: str) -> str:
    return re.sub(r"(?<=x)es$|(?<=\w[^s])s$", "", word)


def load_unit(word: str | None) -> str | None:
    """Return ``kg`` for ``Kilos``, and None for what is no unit of weight or volume."""
    return _SPELLINGS.get(unicodedata.normalize("NFKC", word or "").casefold().strip(" ."))


def names_a_limit(title: str) -> bool:
    """Tell ``Max weight`` or ``Payload`` from ``Weight``, which may be the vehicle's own."""
    return not {*_LIMITS, "payload", "nutzlast", "zuladung"}.isdisjoint(words_of(title))


def factor(unit: str | None, other: str | None) -> float:
    """Return how many of the other unit make one of the first. An unstated one is the same."""
    if unit is None or other is None:
        return 1.0
    if _QUANTITY_OF_UNIT[unit] != _QUANTITY_OF_UNIT[other]:
        raise ValueError(f"{unit} and {other} cannot be mixed")
    # Whoever weighs in pounds means 2,000 of them by a ton.
    sizes = _SIZES | {"tons": _SHORT_TON} if "lb" in (unit, other) else _SIZES
    return sizes[unit] / sizes[other]


def paired(
    capacities: Sequence[Measure], demands: Sequence[Measure], are_chosen: bool = False
) -> list[int | None]:
    """Return the demand that each capacity limits, or None where that is unclear.

    With ``are_chosen``, the demands are known to be all that count, whatever their titles.
    """
    pairs: list[int | None] = []
    for capacity in capacities:
        alike = [place for place, demand in enumerate(demands) if capacity.is_like(demand)]
        pairs.append(alike[0] if len(alike) == 1 else None)
    free = [place for place in range(len(demands)) if place not in pairs]
    for place, capacity in enumerate(capacities):
        possible = [each for each in free if capacity.may_be(demands[each])]
        is_last = pairs[place] is None and pairs.count(None) == 1 and len(possible) == 1
        if is_last and (are_chosen or capacity.is_bare or demands[possible[0]].is_bare):
            pairs[place] = possible[0]
    return pairs
