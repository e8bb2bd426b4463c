"""Scheduling: shops, projects and jobs on one machine, as special cases of one model.

``data`` states the model, ``checker`` its rules, and ``cp_sat`` the same rules for a solver. The
packages ``job_shop``, ``flow_shop``, ``project`` and ``one_machine`` are specialists: fast searches
that honour only some of its features.

A new constraint needs:

1. a field in ``data``, a check in ``validation``, and a name in ``features``;
2. a field of the ``Draft`` in ``building``, which the readers in ``formats`` and ``arrays`` fill;
3. a function in ``checker``, and one in ``cp_sat``;
4. arms that list it in what they honour, in a specialist that ``specialists`` picks.
"""

from portfolio.core.options import Option

READING_OPTIONS = (
    Option("jobs", "whole", "Jobs per instance, in the OR-Library's layout.", "N"),
    Option("setups", "file", "A table of setup times between jobs or families.", "FILE"),
    Option("objective", "text", "What a schedule minimises, such as tardiness+0.1*setups.", "SUM"),
    Option("keep", "solution", "An old plan. What has started by --now stays.", "SCHEDULE"),
    Option("now", "text", "When the plan begins. Nothing new starts earlier.", "TIME"),
    Option("date_order", "text", "Whether 01/02 has its day or its month first.", "dmy|mdy"),
    Option("time_unit", "text", "Of durations that state none.", "min|h|day"),
)
GENERATING_OPTIONS = (
    Option("resources", "whole", "For projects. Default: 4, or 2 with modes.", "N"),
    Option("tightness", "number", "Of due dates, 0 to 1. Default: 0.6.", "X"),
    Option("spread", "number", "Of due dates, 0 to 1. Default: 0.6.", "X"),
    Option("setups", "flag", "Add setup times (tardiness)."),
    Option("shifts", "flag", "Add shifts, and give times as dates (plant)."),
    Option("machines", "whole", "For shops and plants. Default: 10.", "N"),
)
