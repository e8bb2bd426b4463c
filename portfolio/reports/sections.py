"""What a page says of a solve, a batch or a comparison."""

from collections.abc import Mapping, Sequence
from typing import Any

from portfolio.core.account import account_lines
from portfolio.core.comparison import Comparison
from portfolio.core.result import Result
from portfolio.core.topics import TextRows, Topic
from portfolio.reports.arm_tables import arm_groups, arms_by_merit, arms_table, arms_title
from portfolio.reports.experiment_tables import (
    batch_failures,
    batch_table,
    comparison_heading,
    comparison_legend,
    comparison_table,
    instance_table,
    rival_noun,
)
from portfolio.reports.figures import (
    batch_figures,
    instance_figures,
    overall_figures,
    search_figures,
)
from portfolio.reports.page import Section
from portfolio.reports.summary import arm_rows, number, search_facts, solution_facts

#: Each figure takes about a tenth of a second, so a page draws only the first few of a long list.
_SOLVES_SHOWN = 3
_INSTANCES_SHOWN = 10
_FAILURES_SHOWN = 20


def solve_section(result: Result, notes: Sequence[str]) -> Section:
    """Return the section on one solve: the solution first, and then how it was found."""
    about = solution_facts(result)
    about["instance"] = result.description  # its name is the title
    first, *others = result.history.topics() or [Topic()]
    parts = [_part(topic) for topic in others]
    parts.append(_search_section(result))
    about |= first.facts
    return Section(result.instance, about, notes, first.charts, first.tables, parts=parts)


def _part(topic: Topic) -> Section:
    return Section(topic.title, topic.facts, (), topic.charts, topic.tables, is_page=topic.is_page)


def _search_section(result: Result) -> Section:
    about = search_facts(result) | {"allocator": result.allocator}
    tables: dict[str, TextRows] = {}
    if result.runs:
        tables["Arms"] = arm_rows(result.arms)
    if result.read:
        tables["What was read"] = _account_rows(result.read)
    return Section("The search", about, figures=search_figures(result), tables=tables)


def _account_rows(account: Mapping[str, Any]) -> TextRows:
    """Return a row for each file or sheet that was read, and one for each detail of it."""
    rows = [("source", "detail")]
    for line in account_lines(account):
        is_detail = line.startswith(" ")
        rows.append(("", line.strip()) if is_detail else (line, ""))
    return rows


def batch_section(rows: Sequence[Mapping[str, Any]]) -> Section:
    """Return the section on a batch as a whole. Those on ``solves_to_show`` are to follow it."""
    failed = [row for row in rows if row["error"]]
    about = {"solves": str(len(rows)), "failed": str(len(failed))}
    gaps = [row["gap"] for row in rows if row["gap"] is not None]
    if gaps:
        about["mean gap"] = f"{number(sum(gaps) / len(gaps), digits=4)}%"
    about["below"] = (
        f"the best solve of {len(solves_to_show(rows))} of the {len(_best_per_file(rows))} files; "
        "any folder under solves makes a report of its own"
    )
    return Section(
        "Batch",
        about,
        notes=batch_failures(rows)[:_FAILURES_SHOWN],
        figures=batch_figures(rows),
        tables={"Solves": batch_table(rows)},
        tables_first=True,
    )


def solves_to_show(rows: Sequence[Mapping[str, Any]]) -> list[Mapping[str, Any]]:
    """Return the solves of a batch that get a section each: the best of its first few files."""
    return _best_per_file(rows)[:_SOLVES_SHOWN]


def _best_per_file(rows: Sequence[Mapping[str, Any]]) -> list[Mapping[str, Any]]:
    best: dict[str, Mapping[str, Any]] = {}
    for row in rows:
        if row["cost"] is not None:
            best[row["file"]] = min(best.get(row["file"], row), row, key=_rank)
    return list(best.values())


def _rank(row: Mapping[str, Any]) -> tuple[int, float]:
    return row.get("unserved", 0), -row["cost"] if row["maximises"] else row["cost"]


def comparison_section(comparison: Comparison) -> Section:
    """Return the section on a comparison."""
    fits = instance_figures(comparison)
    about = {"method": comparison_heading(comparison), **comparison_legend(comparison)}
    if len(fits) > _INSTANCES_SHOWN:
        about["below"] = f"the arms on the first {_INSTANCES_SHOWN} instances"
    noun = rival_noun(comparison)
    tables = {f"{noun.capitalize()}s": comparison_table(comparison)}
    if comparison.rivals:
        tables["Their options"] = _options_table(comparison.rivals)
    for rows in arm_groups(comparison):
        tables[arms_title(comparison, rows)] = arms_table(rows, arms_by_merit(rows))
    tables["By instance"] = instance_table(comparison)
    figures = [*overall_figures(comparison), *fits[:_INSTANCES_SHOWN]]
    return Section(f"Comparison of {noun}s", about, (), figures, tables, tables_first=True)


def _options_table(rivals: Mapping[str, Mapping[str, Any]]) -> TextRows:
    """Return a header, and a line per rival."""
    lines = [["rival", *next(iter(rivals.values()))]]
    lines += [[name, *map(_option_cell, options.values())] for name, options in rivals.items()]
    return lines


def _option_cell(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(x if isinstance(x, str) else x["name"] for x in value) or "none"
    return "default" if value is None else str(value)
