"""What a problem has to say about a solution, for the summary and the report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from portfolio.core.charts import Chart

#: A table for a report: its header, then its rows.
TextRows = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Overview:
    """What people ask first of a solution."""

    facts: Mapping[str, str] = field(default_factory=dict)  #: by label, such as ``late orders``
    cost_meaning: str | None = None  #: such as ``weighted tardiness, in minutes``
    #: Lines for the summary on what the solution leaves out, and why. A page has a table instead.
    reasons: Sequence[str] = ()


@dataclass(frozen=True)
class Topic:
    """One part of the report on a solution. The first opens the page, under the page's title."""

    title: str = ""
    facts: Mapping[str, str] = field(default_factory=dict)
    charts: Sequence[Chart] = ()
    tables: Mapping[str, TextRows] = field(default_factory=dict)  #: by title
    is_page: bool = False  #: whether it is printed on a page of its own, to be handed out
