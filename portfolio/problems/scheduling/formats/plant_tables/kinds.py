"""The tables that go with the main one, and the roles of their columns."""

import re
from dataclasses import replace

from portfolio.io.tables.roles import ColumnChoices, Role, TableKind, match_header
from portfolio.io.tables.sheets import Sheet
from portfolio.io.tables.titles import key_of, with_suffixes
from portfolio.problems.scheduling.formats import shop_kinds
from portfolio.problems.scheduling.limits import MAX_MACHINES, MAX_OPERATIONS

_MOST_SPANS = 100_000
_COUNTS = "count quantity qty number units amount anzahl headcount"
_PEOPLE = "operator worker employee person crew team trade tool fixture mitarbeiter personal"
_CENTRES = with_suffixes(
    "work_center work_centre wc machine_group machine_type resource_group arbeitsplatz "
    "arbeitsplatzgruppe maschinengruppe"
)
#: Whose time a row is about. A machine comes before its work centre.
_OWNER = Role(
    "resource",
    f"{with_suffixes('machine maschine')} {shop_kinds.MACHINE_TITLES} ressource "
    f"{with_suffixes(_PEOPLE)} resources",
)
_FROM = "from start begin von beginn anfang starts"
_TO = "to end until finish till bis ende ends"
_WHEN = "time date datetime date_time"
#: What a row of shifts or downtime cannot say.
_PARTLY = (
    r"(.*_)?(breaks?|lunch|pausen?|efficiency|percent(age)?|repeats?|recurr.*|frequency|every"
    r"|valid|effective|weeks?|active|working|count|headcount|units|staff|operators|workers"
    r"|crew_size|anzahl)(_.*)?"
)

ORDERS = TableKind(
    "jobs",
    [
        Role("job", f"{shop_kinds.JOB_TITLES} name id index"),
        *(role for role in shop_kinds.job_facts() if role.name != "pause"),
        Role("quantity", shop_kinds.QUANTITY),
        Role("predecessors", "", repeats=True),
    ],
    ["job", "due deadline release weight family quantity"],
    max_rows=MAX_OPERATIONS,
    constraints=rf"{shop_kinds.CONSTRAINTS}|pause|machines?",
    sheet_names=r"(^|_)(jobs?|(work)?orders?|auftrage|auftraege|lots|batches|due_dates)(_|$)",
)
#: The same, once a sheet's name has said what it is.
ORDER_LIST = replace(ORDERS, required=["job"])

MACHINES = TableKind(
    "machines",
    [
        Role("work_centre", _CENTRES),
        Role("machine", f"{shop_kinds.MACHINE_TITLES} name id index"),
        Role(
            "count",
            "number_of_machines no_of_machines num_machines machine_count parallel_machines "
            + _COUNTS,
        ),
    ],
    ["machine work_centre", "work_centre count", "machine count"],
    max_rows=MAX_MACHINES,
    constraints=r"(.*_)?(efficiency|speed|factor|oee|utili[sz]ation|shifts?|calendar|from|until"
    r"|operators?|crew|hours|batch|down(time)?|status|active|kapazitat|parallel)(_.*)?|to",
    sheet_names=r"^(machines?|maschinen|work_?cent(er|re)s?|arbeitsplatze|equipment|"
    r"(work)?stations)(_list|_table)?$",
)
MACHINE_LIST = replace(MACHINES, required=["machine work_centre"])

CREWS = TableKind(
    "resources",
    [
        Role(
            "resource",
            f"resource resource_name {with_suffixes(_PEOPLE, 'name type')} name resources "
            "ressource role skill resource_type resource_id index",
        ),
        Role("id", "id resource_id code"),
        Role(
            "capacity",
            f"capacity max_units available availability limit max kapazitat {_COUNTS} stock",
        ),
        Role("type", "type resource_type kind art"),
        Role("renewable", "renewable"),
    ],
    ["resource", "capacity"],
    sheet_names=r"res+ource|^(operators|crews|workers|staff|people|personal|tools)$",
    constraints=r"shifts?|holidays?|days_off|vacation|from|to|until|non_?renewable|efficiency"
    r"|skills?|machines?|work_?cent(er|re)s?|qualifi.*",
)

#: Found in the name of a sheet whose hours add to the shifts.
OVERTIME = (
    r"over_?time|ue?berstunden|(extra|additional|special)_(shift|hours)|(sonder|zusatz)schicht"
)
#: The titles under which shifts have the name by which machines refer to them.
PATTERNS = with_suffixes("calendar shift_pattern shift_model pattern schichtmodell shift schicht")


def is_empty_overtime(sheet: Sheet) -> bool:
    """Tell a sheet of overtime that has only its header, as in most weeks."""
    return len(sheet.top) == 1 and bool(re.search(OVERTIME, key_of(sheet.title)))


SHIFTS = TableKind(
    "shifts",
    [
        Role("day", "day days weekday weekdays day_of_week tag tage wochentag jour dia"),
        Role("from", f"{with_suffixes(_FROM, 'time hour')} shift_start opens open"),
        Role("to", f"{with_suffixes(_TO, 'time hour')} shift_end closes close"),
        _OWNER,
        Role("pattern", PATTERNS),
    ],
    ["day", "from", "to"],
    max_rows=_MOST_SPANS,
    constraints=rf"{_PARTLY}|(.*_)?dates?(_.*)?|(from|start|to|end)_?\d",
    sheet_names=r"shift|schicht|^working$|work(ing)?_(times?|week|hours)|arbeitszeit|roster|^rota$"
    rf"|attendance|dienstplan|{OVERTIME}",
    shape=is_empty_overtime,
)
#: The same, once it is known what the sheet is. Its days and hours may stand in other ways.
SHIFT_LIST = replace(
    SHIFTS,
    roles=[
        *SHIFTS.roles,
        Role("date", "date datum"),
        Role("hours", "hours times time working_hours working_time shift_times arbeitszeit"),
        Role("break_from", "break_start break_from lunch_start lunch_from pause_von pausenbeginn"),
        Role("break_to", "break_end break_to lunch_end lunch_to pause_bis pausenende"),
        Role("working", "working is_working working_day workday active"),
    ],
    required=[],
)


def is_list_of_days(sheet: Sheet) -> bool:
    """Tell a sheet of holidays that has just one column."""
    rows = [list(filter(None, cells)) for _, cells in sheet.top]
    if not rows or not DOWNTIME.is_named_by(sheet) or any(len(cells) != 1 for cells in rows):
        return False
    return any(re.search(r"\d", cells[0]) for cells in rows)


def _is_plain_downtime(sheet: Sheet) -> bool:
    """Tell ``resource,from,to`` from an old plan, and from the times when a machine does work."""
    if is_list_of_days(sheet):
        return True
    header = match_header(sheet, DOWNTIME, ColumnChoices())
    if header is not None and DOWNTIME.is_named_by(sheet):
        return True  # even with the columns of shifts
    # A sheet of such a name that has no days may hold setups.
    if header is not None and "date" in header.places and re.search(_UPKEEP, key_of(sheet.title)):
        return not SHIFTS.is_named_by(sheet)
    if header is None or header.places.keys() != {"resource", "from", "to"}:
        return False
    known = {place for places in header.places.values() for place in places}
    others = [key for place, key in header.row.keys.items() if place not in known]
    is_opposite = SHIFTS.is_named_by(sheet) or re.search(_TIMES_OF_WORK, key_of(sheet.title))
    return not is_opposite and all(re.fullmatch(REASONS, key) for key in others)


_UPKEEP = r"cleaning|reinigung|inspection|servicing"
_TIMES_OF_WORK = r"avail|work|open|calendar|plan|schedule|uptime|hours|staffing|duty|presen"
#: Found in the name of a sheet whose times of day hold on every day.
BREAKS = r"(^|_)(breaks?|lunch|pausen?)(_|$)"
#: The titles of the columns that say why there is no work.
REASONS = r"reason|cause|description|comments?|notes?|remarks?|type|holiday|grund|bemerkung"
DOWNTIME = TableKind(
    "downtime",
    [
        Role("date", "date datum holiday_date day weekday weekdays tag wochentag"),
        Role("from", f"{with_suffixes(_FROM, _WHEN)} down_from date_from first_day"),
        Role("to", f"{with_suffixes(_TO, _WHEN)} down_to down_until date_to last_day"),
        Role("duration", "duration length hours minutes dauer"),
        _OWNER,
    ],
    [],
    max_rows=_MOST_SPANS,
    constraints=_PARTLY,
    sheet_names=r"down_?time|maintenance|holiday|outage|breakdown|absence|vacation|time_?off"
    r"|unavail|non_?working|closure|stillstand|wartung|feiertag|urlaub|ausfall"
    rf"|(^|_)(repairs?|leave|stoppages?)(_|$)|{BREAKS}",
    shape=_is_plain_downtime,
)
DOWNTIME_LIST = replace(DOWNTIME, required=["from date"])

TIME_OFF = [SHIFTS, DOWNTIME]
#: Of two kinds that fit a sheet equally well, the first is taken.
OF_JOBS = [shop_kinds.SETUPS, CREWS, MACHINES, *TIME_OFF]
OF_SHOP = [ORDERS, *OF_JOBS]
