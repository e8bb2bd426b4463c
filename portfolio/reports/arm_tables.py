"""What a comparison says in words and tables of which arm is best where."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from portfolio.core.comparison import ArmsOnInstance, Comparison
from portfolio.core.topics import TextRows
from portfolio.core.words import counted
from portfolio.reports.summary import number, table

_DIGITS = 6
_TERMINAL_COLUMNS = 120
_TERMINAL_ROWS = 20


def arm_groups(comparison: Comparison) -> list[list[ArmsOnInstance]]:
    """Return the instances that share a single best, as those of one kind of problem do."""
    groups = defaultdict(list)
    for row in comparison.by_arm:
        groups[row.single_best_arm].append(row)
    return list(groups.values())


def arms_by_merit(rows: Sequence[ArmsOnInstance]) -> list[str]:
    """Return the single best, and then the others by how often they lead and by their mean gap."""
    leads = Counter(row.virtual_best_arm for row in rows)
    gaps = defaultdict(list)
    for row in rows:
        for arm, gap in row.gaps.items():
            gaps[arm].append(gap)

    def merit(arm: str) -> tuple[bool, int, float]:
        return arm != rows[0].single_best_arm, -leads[arm], sum(gaps[arm]) / len(gaps[arm])

    return sorted(gaps, key=merit)


def arms_title(comparison: Comparison, rows: Sequence[ArmsOnInstance]) -> str:
    """Return what the table of a group shows."""
    if comparison.time_limit is None:
        limit = counted(comparison.budget or 0, "run")
    else:
        limit = f"{comparison.time_limit:g} s"
    return f"Each arm alone, for {limit}; the single best is {rows[0].single_best_arm}"


def arms_table(rows: Sequence[ArmsOnInstance], arms: Sequence[str]) -> TextRows:
    """Return a header, and a line per instance. A star marks the arms that lead."""
    lines = [["instance", "virtual best", "by", *arms]]
    for row in rows:
        best = number(row.virtual_best, _DIGITS)
        cells = [_cell(row, arm) for arm in arms]
        lines.append([row.instance, best, row.virtual_best_arm, *cells])
    return lines


def printed_arms(comparison: Comparison) -> list[str]:
    """Return the lines of each group's table, with as many arms and instances as fit a terminal."""
    lines = []
    for rows in arm_groups(comparison):
        arms = arms_by_merit(rows)
        for shown in range(len(arms), 0, -1):
            text = table(arms_table(rows[:_TERMINAL_ROWS], arms[:shown]))
            if max(map(len, text.splitlines())) <= _TERMINAL_COLUMNS:
                break
        lines += [f"{arms_title(comparison, rows)}:", text]
        if shown < len(arms) or len(rows) > _TERMINAL_ROWS:
            whole = f"{counted(len(arms), 'arm')} on {counted(len(rows), 'instance')}"
            lines.append(f"(arms.csv has all {whole})")
        lines.append("")
    return lines


def _cell(row: ArmsOnInstance, arm: str) -> str:
    if arm not in row.costs:
        return ""
    cost = row.costs[arm]
    if cost is None:
        return "none"
    return ("*" if row.gaps[arm] == 0 else "") + number(cost, _DIGITS)
