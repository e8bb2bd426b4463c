"""Scheduling: shops, projects and jobs on one machine, as special cases of one model.

- ``data`` states the model. ``building`` makes it from a ``Draft``, which ``formats``, ``arrays``
  and ``modelling`` fill.
- ``checker`` has its rules, and ``cp_sat`` the same for a solver.
- ``job_shop``, ``flow_shop``, ``project``, ``multi_mode`` and ``one_machine`` are specialists: fast
  searches that honour only some ``features``. ``general`` honours all.
- ``relaxation``, ``bounds`` and ``loads`` bound the cost; ``infeasibility`` says why there is none.
- ``triage`` orders jobs when there is more work than time. ``triage_bounds`` has the bounds that go
  with that on one machine, and ``queue_bounds`` applies them to a plant's loads.
- ``schedule`` is a solution, ``schedule_file`` its rows, and ``handout`` its workbook and charts.

Before adding a constraint, see whether the data can state it already: then only a reader changes.
A longest wait ``w`` between two tasks is ``Link(second, first, -w, from_end=False, to_end=True)``.
Like any lag, it counts working time if the data has a ``lag_calendar``.

A constraint that the data cannot state needs:

1. a field with a default in ``data``, and a check in ``validation``;
2. a name in ``features``, and its test in ``SchedulingData.features``;
3. a field of the ``Draft``, and its ticks in ``building``. A time must also be converted in
   ``building_calendars`` and ``replanning``, and allowed for in ``horizons``;
4. a role for its column (``formats.shop_kinds``), a reader (``formats.plant_tables.plant``), an
   argument in ``modelling``, and a key in ``formats.writing_json``;
5. a function in ``checker`` and one in ``cp_sat.model``, each with its call;
6. its rule in ``general.timeline`` and ``general.polishing``. Only then add the name to
   ``features.ALL``, which the general arms honour. Until then, such an instance is refused;
7. a draw in ``random_plant`` and a rule in ``schedules``, both in the tests' ``plant_oracle``, by
   which the checker and the searches are compared with brute force.
"""

from portfolio.core.options import Option

READING_OPTIONS = (
    Option("jobs", "whole", "Jobs per instance, in the OR-Library's layout.", "N"),
    Option("setups", "file", "A table of setup times between jobs or families.", "FILE"),
    Option("objective", "text", "What a schedule minimises, such as tardiness+0.1*setups.", "SUM"),
    Option("keep", "solution", "An old plan. What has started by --now stays.", "SCHEDULE"),
    Option("now", "text", "When the plan begins. Nothing new starts earlier.", "TIME"),
)
GENERATING_OPTIONS = (
    Option("resources", "whole", "For projects. Default: 4, or 2 with modes.", "N"),
    Option("tightness", "number", "Of due dates, 0 to 1. Default: 0.6.", "X"),
    Option("spread", "number", "Of due dates, 0 to 1. Default: 0.6.", "X"),
    Option("setups", "flag", "Add setup times (tardiness)."),
    Option("shifts", "flag", "Add shifts, and give times as dates (plant)."),
    Option("machines", "whole", "For shops and plants. Default: 10.", "N"),
)
