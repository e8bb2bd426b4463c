"""Finds the user's names again, as they or their spreadsheet may have retyped them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

Name = int | str


def as_names(cells: Sequence[str]) -> Sequence[Name]:
    """Return numbers if all cells are plain whole numbers, and else the cells."""
    for form in r"0|[1-9][0-9]{0,14}", r"(0|[1-9][0-9]{0,14})\.0":
        if all(map(re.compile(form).fullmatch, cells)):
            return [int(float(cell)) for cell in cells]
    return cells


def loosely(name: Name) -> str:
    """Drop letter case, spacing, a guard against formulas, a full stop, and the .0 of a number."""
    plain = " ".join(unicodedata.normalize("NFKC", str(name)).casefold().split())
    whole = re.fullmatch(r"0*([0-9]+)(?:[.,]0*)?", plain)
    return whole[1] if whole else plain.removeprefix("'").removesuffix(".")


class Names:
    def __init__(self, names: Sequence[Name]) -> None:
        self.names = names
        self._exact = {str(name): i for i, name in enumerate(names)}

    def find(self, name: Name) -> int | None:
        """Return the index of the name, or of the only one that is loosely the same."""
        index = self._exact.get(str(name))
        return self._loose.get(loosely(name)) if index is None else index

    @cached_property
    def _loose(self) -> dict[str, int]:
        keys = list(map(loosely, self.names))
        counts = Counter(keys)
        return {key: i for i, key in enumerate(keys) if counts[key] == 1}
