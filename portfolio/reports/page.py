"""One HTML page that holds all it shows, and has no script."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.resources import files

from jinja2 import Environment
from markupsafe import Markup

from portfolio.core.charts import Chart
from portfolio.reports.figures import rendered

MARK = '<meta name="generator" content="portfolio">'
_MOST_ROWS = 2500


@dataclass(frozen=True)
class Section:
    title: str
    facts: Mapping[str, str] = field(default_factory=dict)
    notes: Sequence[str] = ()
    figures: Sequence[Chart] = ()
    #: By title; the first row is the header. A long one is folded away.
    tables: Mapping[str, Sequence[Sequence[str]]] = field(default_factory=dict)
    tables_first: bool = False


def render_page(sections: Sequence[Section]) -> str:
    source = files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    template = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True).from_string(
        source
    )
    return template.render(sections=sections, svg=_svg, most_rows=_MOST_ROWS, mark=Markup(MARK))


def _svg(figure: Chart) -> Markup:
    """matplotlib has escaped every name in it."""
    text = rendered(figure, "svg").decode()
    return Markup(text[text.index("<svg") :])
