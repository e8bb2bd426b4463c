"""Names the columns of stops and vehicles that state a constraint which we do not honour."""

import re
from collections.abc import Mapping

from portfolio.io.names import loosely
from portfolio.io.tables.column import Column, is_nothing
from portfolio.io.tables.doubts import ignoring
from portfolio.io.tables.table import Table
from portfolio.io.tables.titles import key_of, listed, words_of
from portfolio.io.tables.units import time_unit
from portfolio.problems.routing.formats.fleet_tables.own_depots import has_own_depots

_PICKUPS = "pickups paired with deliveries"
_BREAKS = r"breaks?|lunch|rest|pause|meal"
_SKILLS = (
    r"skills?|qualifications?|capabilit(y|ies)|requires?|requirements?|tail_?lift|lift_?gate"
    r"|refrigerat\w+|reefer|temperature|hazmat|adr"
)
_COST_PER_USE = (
    r"(per|cost|rate|eur|usd|gbp)_(km|mile|mi|hour|hr|h|min|minute)|hourly"
    r"|(variable|distance|time)_cost|^km$|(cost|rate)_\w+_(km|mile|mi)$"
)
_MOST = r"(max|maximum|limit)"
#: What a column states, with the words that its title then has.
_OF_STOPS = {
    _PICKUPS: r"pick_?ups?|collect|collections?|returns?|backhaul|paired|pair|abholung",
    "a second time window": r"(opens?|closes?|window|tw|from|to|start|end|hours)_?(2|3|pm)"
    r"|(second|2nd)_(window|slot)|closed",
    "drivers' breaks": _BREAKS,
    "skills": _SKILLS,
    "vehicles assigned to stops": r"^((assigned|allowed|required|preferred|fixed)_(to_?)?)?"
    r"(vehicle|van|truck|driver|technician)s?(_(id|no|name|type|size))?$|assigned_to",
    "stops that may be left out": r"optional|mandatory|prize|penalty|profit",
    "a fixed order of stops": r"^(before|after|precedes|follows)$|(fixed|must_be)_\w+",
    "repeated visits": r"frequency|(visits|deliveries)_(per|a)_(week|month)",
    "a limit at a stop": _MOST,
}
_OF_VEHICLES = {
    "drivers' breaks": _BREAKS,
    "skills": _SKILLS + r"|zones?|territory|areas?|regions?|^(has_)?(fridge|freezer)$",
    "a maximum distance": rf"{_MOST}_(\w+_)?(distance|dist|km|miles|mileage)|range"
    r"|(distance|km|mileage)_(max|limit)|battery_(km|mi|miles)|reichweite",
    "a maximum duration": rf"{_MOST}_(\w+_)?(duration|time|hours|h|minutes|min|driving|shift)"
    r"|(duration|time|hours)_(max|limit)|shift_(length|duration)|overtime"
    r"|^(shift_|working_)?hours$",
    "a cost per distance or time": _COST_PER_USE,
    "reloading": r"reload\w*|trips?|multi_?trip|refill",
    "a speed per vehicle": r"speed",
    "a start that is no row of the stops": r"lat|latitude|lon|lng|long|longitude|address"
    r"|^((start|end|depot|home|base)_)?[xy]$",
    "a loading time per vehicle": r"(loading|load|service)_time",
    "a minimum": r"^(min|minimum)_\w+",
}
_PICKUP = re.compile(r"pick_?up|collect|p$")
_TIME_OF_DAY = re.compile(r"(?i)(before |after |by )?\d\d?(:\d\d| ?[ap]\.?m\b)")
_PART_OF_DAY = re.compile(r"(?i)([ap]\.?m\.?|morning|afternoon|evening|vormittags?|nachmittags?)$")
#: Dates in a vehicle's papers, which limit no route.
_PAPERS = r"(mot|tax|insurance|inspection|service|tuv)_(due|expiry)"
_NOT_PLANNED = "rows that are not to be planned"
_SAYS_NO = {"0", "no", "n", "false", "nein"}
_SAYS_YES = {"1", "yes", "y", "x", "true", "ja"}
_BINDING_PRIORITY = re.compile(r"must|mandatory|required|optional|first|last|critical")
_OUT_OF_USE = re.compile(
    r"no|n|0|false|off|inactive|unavailable|not_\w+|out_of_\w+|(in_)?(repair|workshop|maintenance)"
    r"|cancell?ed|delivered|done|completed?|(on_)?hold|sick|broken\w*|vor|off_(the_)?road|holiday"
)
_STATUS = re.compile(r"(\w+_)?status|state")
#: Titles under which a mark says that a row is to be planned, and those under which it is not.
_IS_PLANNED = re.compile(
    r"(is_)?(active|include|use|plan|deliver|visit|working|in_(use|service))(_today)?"
)
_IS_NOT_PLANNED = re.compile(
    r"(is_)?(cancell?ed|delivered|done|on_hold|skip|exclude|inactive|unavailable|vor"
    r"|off_(the_)?road|in_(repair|workshop)|out_of_service)"
)
_DAY = re.compile(
    r"((delivery|visit|service|planned|shift|week|ship|dispatch|despatch|requested|required)_?)*"
    r"(date|day)|datum|lieferdatum|liefertag"
)
_WEEKDAY = re.compile(r"(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?s?")
#: In the title of a column that may name the stop to which the goods go on.
_PARTNER = r"linked|link|partner|sibling|related|drop_?off|delivery?|destination|dest|^to$"
_PER_PACKAGE = re.compile(r"(?i)(\bper\b|/) *(?!stop|drop|order|deliv|visit|call|cust|min)[a-z]{2}")
_OPEN_ROUTE = r"open_(route|end|ended)|one_?way|no_return"
_MONEY = r"costs?(?!_cent)|hire|rent|rental|^fixed$"
#: The two words of a column that only says which way the goods go.
_DIRECTIONS = (
    re.compile(r"d|del|deliver\w*|drop(_?off)?"),
    re.compile(r"c|col+|collect\w*|p|pu|pick_?up"),
)
#: In the title of a column of numbers, such as Mins on site.
_LENGTH_OF_TIME = r"time|mins|minutes|duration|turnaround|wait|^early$|^late$|cut_?off"


def refuse_in_stops(table: Table) -> None:
    """Add a doubt for each such column of the stops."""
    _refuse_by_title(table, _OF_STOPS)
    for column in [*table.all("closes"), *table.others()]:
        if _has_words(column, _PARTNER) and _names_other_stops(column, table):
            column.role = None
            _refuse(table, [column], _PICKUPS)
    for column in [*table.all("type"), *table.others()]:
        what = _stated_by_cells(column)
        if what:
            _refuse(table, [column], what)
        elif "priority" in column.key:
            table.notes.append(f"{column.title!r} does not change the plan")
    rivals = [each for role in ("opens", "closes", "window") for each in table.rivals(role)]
    _refuse(table, [each for each in rivals if _says_anything(each)], "a second time window")
    service = table.get("service")
    if service and not table.is_named("service") and _PER_PACKAGE.search(service.title):
        table.doubt(
            f"{service.title!r} seems to be for one piece; give each stop's whole time instead"
        )
    _ask_about_times(table, "opens, closes, window or service")


def refuse_in_vehicles(table: Table) -> None:
    """Add a doubt for each such column of the vehicles."""
    cost = table.get("fixed_cost")
    if cost and not table.is_named("fixed_cost") and _has_words(cost, _COST_PER_USE):
        cost.role = None
    shift = table.get("shift")
    if shift and shift.is_numeric and not table.is_named("shift") and _has_words(shift, "hours"):
        shift.role = None  # it says how long, and not when
    for column in table.others() if has_own_depots(table) else ():
        column.is_ignored = "address" in column.key  # the coordinates say where it is
    _refuse_by_title(table, _OF_VEHICLES)
    for column in table.others():
        if _has_words(column, _PAPERS):
            column.is_ignored = True
        elif what := _stated_by_status_or_day(column):
            _refuse(table, [column], what)
        elif "fixed_cost" not in table and _has_words(column, _MONEY) and column.is_numeric:
            _ask(table, column, "may be what it costs to use a vehicle", "fixed_cost")
        elif _has_words(column, _OPEN_ROUTE) and _says_anything(column):
            table.doubt(
                f"{column.title!r} may say which vehicles do not return; give them a column "
                f"'Returns' instead, or {ignoring('--ignore-columns', [column.title])}"
            )
    roles = ("shift_start", "shift_end", "shift")
    _refuse(table, [each for role in roles for each in table.rivals(role)], "a second shift")
    _ask_about_times(table, "shift_start, shift_end or shift")


def refuse_between(stops: Table, vehicles: Table) -> None:
    """Add a doubt for each column of the vehicles that only the stops show to be a constraint."""
    labels = (*stops.all("id"), *stops.all("name"))
    names = {loosely(text) for column in labels for text in column.texts()}
    wanted = [each for each in stops.others() if _is_flag(each) and _says_anything(each)]
    for column in vehicles.others():
        own = {*words_of(column.title)} - {"has", "is", "with"}
        if _is_flag(column) and len(set(map(key_of, column.texts()))) > 1:
            needs = [each for each in wanted if own and own <= {*words_of(each.title)}]
            _refuse(stops, needs, "skills")
        elif not column.is_numeric:
            _ask_if_depots(vehicles, column, names)
    # Numbers name stops by chance, unless their title says so too.
    for column in vehicles.others():
        if _has_words(column, "depot|start|end"):
            _ask_if_depots(vehicles, column, names)


def _ask_if_depots(vehicles: Table, column: Column, names: set[str]) -> None:
    """Doubt a column whose cells all name stops, while vehicles still lack a start or an end."""
    is_end = "depot" in vehicles or _has_words(column, "ends?|finish")
    role = "end_depot" if is_end else "depot"
    cells = {loosely(text) for text in column.texts() if not is_nothing(text)}
    repeats_start = "depot" in vehicles and column.texts() == vehicles["depot"].texts()
    if cells and cells <= names and role not in vehicles and not repeats_start:
        _ask(vehicles, column, "names stops", role)


def _is_flag(column: Column) -> bool:
    return _words(column) <= _SAYS_NO | _SAYS_YES


def _names_other_stops(column: Column, table: Table) -> bool:
    """Tell whether each cell that is filled in names a row, and some name another than theirs."""
    cells = {row: loosely(text) for row, text in enumerate(column.texts()) if not is_nothing(text)}
    for label in (*table.all("id"), *table.all("name")):
        names = list(map(loosely, label.texts()))
        is_elsewhere = any(names[row] != cell for row, cell in cells.items())
        if is_elsewhere and not column.is_numeric and set(names).issuperset(cells.values()):
            return True
    return False


def _ask(table: Table, column: Column, finding: str, role: str) -> None:
    table.doubt(
        f'{column.title!r} {finding}; pass --column "{role}={column.title}", '
        f"or if it changes nothing, {ignoring('--ignore-columns', [column.title])}"
    )
    column.is_ignored = True


def _refuse_by_title(table: Table, patterns: Mapping[str, str]) -> None:
    for what, pattern in patterns.items():
        found = [column for column in table.others() if _has_words(column, pattern)]
        _refuse(table, [column for column in found if _says_anything(column)], what)
        for column in found:
            column.is_ignored = True


def _has_words(column: Column, pattern: str) -> bool:
    return bool(re.search(rf"(^|_)({pattern})\d*(_|$)", "_".join(words_of(column.title[:200]))))


def _ask_about_times(table: Table, roles: str) -> None:
    """Doubt each column that holds times, though its title does not say what they are."""
    for column in table.others():
        texts = [text for text in column.texts() if not is_nothing(text)]
        times = [text for text in texts if _TIME_OF_DAY.match(text) or _PART_OF_DAY.match(text)]
        has_times = 2 * len(times) > len(texts)
        has_unit = time_unit(column.unit) and column.unit != "m"
        has_durations = (has_unit or _has_words(column, _LENGTH_OF_TIME)) and column.is_numeric
        if (has_times or has_durations) and not table.constrains(column):
            table.doubt(
                f"{column.title!r} holds times; pass --column ROLE=TITLE with the role {roles}, "
                f"or if they limit nothing, {ignoring('--ignore-columns', [column.title])}"
            )
            column.is_ignored = True


def _stated_by_cells(column: Column) -> str | None:
    """Return what a column of the stops states whose title alone is harmless."""
    if column.role == "type" or re.search(r"type|kind|action|activity|task|^job$", column.key):
        kinds = _words(column) - {"depot", "warehouse"}
        pickups = set(filter(_PICKUP.match, kinds))
        # A round of pickups alone fills a vehicle just as deliveries empty it.
        if pickups and (pickups != kinds or any("deliver" in kind for kind in kinds)):
            return _PICKUPS
    if _IS_PLANNED.fullmatch(column.key) and sum(map(is_nothing, column.texts())) > 1:
        return _NOT_PLANNED  # more rows than the depot's are not ticked
    words = _words(column) - {"depot", "warehouse"}
    if len(words) == 2 and all(any(map(way.fullmatch, words)) for way in _DIRECTIONS):
        return _PICKUPS
    if "priority" in column.key and any(map(_BINDING_PRIORITY.search, _words(column))):
        return "priorities that bind"
    if column.key in ("depot", "warehouse", "hub") and not column.role and len(_words(column)) > 1:
        return "depots assigned to stops"
    return _stated_by_status_or_day(column)


def _stated_by_status_or_day(column: Column) -> str | None:
    is_status = _STATUS.fullmatch(column.key) or _IS_PLANNED.fullmatch(column.key)
    if is_status and any(map(_OUT_OF_USE.fullmatch, _words(column))):
        return _NOT_PLANNED
    if _IS_NOT_PLANNED.fullmatch(column.key) and _says_anything(column):
        return _NOT_PLANNED
    words = _words(column)
    has_weekdays = all(all(map(_WEEKDAY.fullmatch, each.split("_"))) for each in words)
    if (_DAY.fullmatch(column.key) or has_weekdays) and len(words) > 1:
        return "several days"
    return None


def _words(column: Column) -> set[str]:
    return {key_of(text) for text in set(column.texts()) if not is_nothing(text)}


def _says_anything(column: Column) -> bool:
    return bool(_words(column) - _SAYS_NO)


def _refuse(table: Table, columns: list[Column], what: str) -> None:
    if not columns:
        return
    titles = [column.title for column in columns]
    verb = "seems" if len(titles) == 1 else "seem"
    remedy = "to solve as if it were not there"
    if what == _NOT_PLANNED:
        remedy = "remove those rows, or to plan them too"
    sheets = {column.sheet for column in columns}
    where = "" if table.sheet in sheets else f" in {columns[0].sheet.title!r}"
    table.doubt(
        f"{listed(titles)}{where} {verb} to state {what}, which we do not honour; "
        f"{remedy}, {ignoring('--ignore-columns', titles)}"
    )
    for column in columns:
        column.is_ignored = True  # so that no other doubt names it again
