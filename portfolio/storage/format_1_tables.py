"""Reads the table of a shop or of jobs in a record of format 1 as it was read then.

Fewer titles were known, and quantities and lists of machines meant nothing. So the columns that
counted are named, and all others are set aside.
"""

from dataclasses import replace

from portfolio.io.tables.roles import Role, TableKind, match_header
from portfolio.io.tables.sheets import TextSheet
from portfolio.io.text import Text
from portfolio.problems.family import ReadOptions

_DURATION = (
    "duration processing_time process_time proc_time run_time time dur processing hours minutes "
    "days length"
)
_OPERATIONS = TableKind(
    "operations",
    [
        Role(
            "job",
            "job job_id job_name job_no job_number work_order order_id order_no order part product",
        ),
        Role(
            "machine_name",
            "machine machine_id machine_name machine_no work_center work_centre "
            "workstation station resource",
        ),
        Role("duration", _DURATION),
        Role(
            "operation",
            "step sequence seq operation op operation_id operation_no operation_number "
            "op_no op_id step_no order position task",
        ),
    ],
    ["job", "machine_name", "duration"],
)
_JOBS = TableKind(
    "jobs",
    [
        Role("job", "job job_id job_name name order order_id order_no task id"),
        Role("duration", f"{_DURATION} p pj"),
        Role("due", "due due_date due_time due_by d dj"),
        Role("weight", "weight weights w wj job_weight tardiness_weight penalty"),
    ],
    ["duration", "due"],
)
_KINDS = {"due-dates": _JOBS} | dict.fromkeys(
    ["operations", "jobshop", "fjsp", "flowshop"], _OPERATIONS
)


def with_old_columns(text: Text, options: ReadOptions) -> ReadOptions:
    """Return options that give each column the role that it had."""
    kind = _KINDS.get(options.format or "")
    header = kind and match_header(TextSheet(text.path, None, text), kind, options.choices)
    if not header or header.missing:
        return options
    titles = header.row.titles
    named = {role: titles[places[0]] for role, places in header.places.items()}
    others = [title for title in titles if title not in named.values()]
    return replace(options, column=tuple(named.items()), ignore_columns=tuple(others))
