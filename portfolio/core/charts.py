"""A chart, and what all charts share. Problems and reports make them; reports render them.

matplotlib is imported only by the functions that draw.
"""

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import msgspec

if TYPE_CHECKING:
    from matplotlib.axes import Axes

BLUE = "#2b6cb0"
RED = "#c53030"
GREY = "#718096"
#: More shapes than this are drawn as pixels, to keep an SVG small.
MOST_SHAPES = 5000
_MARGIN_INCHES = 1.1
_TALLEST_INCHES = 11.5


class Hint(NamedTuple):
    """What a browser shows while the pointer is in a box, which is in the chart's coordinates."""

    left: float
    bottom: float
    right: float
    top: float
    text: str


class Chart(msgspec.Struct, frozen=True):
    """One figure, which is drawn only when it is shown."""

    name: str  #: of its file, and for ``portfolio.plot``
    title: str
    draw: Callable[["Axes"], None]
    height: float  #: in inches, at a width of ten
    hints: Callable[[], Sequence[Hint]] = tuple


def height_for_lanes(lanes: int, inches_each: float) -> float:
    """Return the height of a chart with one lane per machine, arm or file."""
    return min(_MARGIN_INCHES + inches_each * lanes, _TALLEST_INCHES)


def valid_in_xml(text: str) -> str:
    """Return one line of text, with a space for each character that XML forbids."""
    return re.sub(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]", " ", text)


def plain(name: object, longest: int = 28) -> str:
    """Return a name that is short, is valid in XML, and will not be set as mathematics."""
    text = valid_in_xml(str(name))
    if len(text) > longest:
        text = text[: longest - 1] + "…"
    return text.replace("$", r"\$")
