"""One HTML page that holds all it shows, and has no script."""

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


def render_page(sections: Sequence[Section]) -> str:
    """Return the page's HTML. The first section gives it its title."""
    source = files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return environment.from_string(source).render(
        sections=sections, svg=_inline_svg, most_rows=_MOST_ROWS, mark=Markup(MARK)
    )


def _inline_svg(figure: Chart) -> Markup:
    """Return a figure's ``svg`` element. It is safe, as matplotlib escapes every name in it."""
    text = rendered(figure, "svg").decode()
    return Markup(text[text.index("<svg") :])
