"""One HTML page that holds all it shows, and has no script."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.resources import files

from jinja2 import Environment
from markupsafe import Markup

from portfolio.core.charts import Chart
from portfolio.reports.figures import rendered

#: Tells a page of ours, which may be replaced, from a user's.
MARK = '<meta name="generator" content="portfolio">'
#: A longer table is cut short, to keep the page quick to open.
_MOST_ROWS = 2500
#: In characters: the longest cell that is kept on one line, and the width of an upright page.
_UNBROKEN_CELL = 24
_PAGE_WIDTH = 125
#: On a part that is a page, cells lie closer, and a long one is wrapped to fewer characters.
_TIGHT_PAGE_WIDTH = 135
_TIGHTLY_WRAPPED = 14
#: A cell that is empty or a dash, or whose first word is a number or a time, but no address.
_NUMBER = re.compile(r"[-+−]?[\d.,:]*(e[-+]?\d+)?%?( (?![A-Z])|$)")


@dataclass(frozen=True)
class Section:
    """One part of a page, under a heading of its own."""

    title: str
    facts: Mapping[str, str] = field(default_factory=dict)
    notes: Sequence[str] = ()
    figures: Sequence[Chart] = ()
    #: By title; the first row is the header. A long one is folded away.
    tables: Mapping[str, Sequence[Sequence[str]]] = field(default_factory=dict)
    tables_first: bool = False
    parts: Sequence["Section"] = ()  #: which follow, under smaller headings
    is_page: bool = False  #: whether a part is printed on a page of its own, with its tables open

    @property
    def all_figures(self) -> list[Chart]:
        """Its own figures, and those of its parts."""
        return [*self.figures, *(figure for part in self.parts for figure in part.all_figures)]


def render_page(sections: Sequence[Section]) -> str:
    """Return the page's HTML. The first section gives it its title."""
    source = files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.tests["numbers"] = _are_numbers
    environment.tests["wide"] = _is_wide
    environment.tests["very_wide"] = _is_wide_even_if_tight
    environment.filters["lines"] = _lines
    return environment.from_string(source).render(
        sections=sections,
        svg=_inline_svg,
        most_rows=_MOST_ROWS,
        unbroken=_UNBROKEN_CELL,
        mark=Markup(MARK),
    )


def _are_numbers(column: Sequence[str]) -> bool:
    """Tell whether the cells below a column's title are numbers, which are aligned right."""
    return all(map(_NUMBER.match, column[1:]))


def _is_wide(rows: Sequence[Sequence[str]]) -> bool:
    """Tell whether a table is to be printed on pages that lie on their side."""
    return _width(rows, _UNBROKEN_CELL) > _PAGE_WIDTH


def _is_wide_even_if_tight(rows: Sequence[Sequence[str]]) -> bool:
    """Tell the same of the table of a part that is a page."""
    return _width(rows, _TIGHTLY_WRAPPED) > _TIGHT_PAGE_WIDTH


def _width(rows: Sequence[Sequence[str]], wrapped: int) -> int:
    """Return a table's width in characters, if long cells are wrapped to so many."""
    width = 0
    for title, *cells in zip(*rows, strict=False):
        lengths = map(len, (*title.split(), *cells))
        width += max((each if each <= _UNBROKEN_CELL else wrapped for each in lengths), default=0)
        width += 2
    return width


def _lines(rows: Sequence[Sequence[str]]) -> int:
    """Return about how many lines a table takes once its long cells are wrapped."""
    return sum(math.ceil(max(1, *map(len, row)) / _UNBROKEN_CELL) for row in rows)


def _inline_svg(figure: Chart) -> Markup:
    """Return a figure's ``svg`` element. It is safe, as matplotlib escapes every name in it."""
    text = rendered(figure, "svg").decode()
    return Markup(text[text.index("<svg") :])
