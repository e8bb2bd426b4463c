"""The tables that state a tour or a fleet's routes, and the roles of their columns."""

import re

from portfolio.io.tables.outline import is_matrix
from portfolio.io.tables.roles import ColumnChoices, Role, TableKind, match_header
from portfolio.io.tables.sheets import Sheet
from portfolio.io.tables.titles import key_of, with_suffixes, words_of
from portfolio.problems.routing.building import MAX_MATRIX_SIZE, MAX_POINTS
from portfolio.problems.routing.fleet.building import MAX_KINDS
from portfolio.problems.routing.formats.coordinate_pairs import has_pairs
from portfolio.problems.routing.formats.leg_tables import measure_of_matrix
from portfolio.problems.routing.formats.load_titles import measure_of, names_a_limit

_IDS = "id stop_id customer_id node_id " + with_suffixes(
    "stop customer cust client node location site store point city", "id no nr number code"
)
_NAME = Role(
    "name",
    "name stop stop_name label place location site customer city town point node station "
    "customer_name location_name site_name store_name city_name place_name store client ort stadt "
    f"kunde nom ville nombre ciudad title {_IDS} address",
)
_ID = Role("id", f"{_IDS} code no nr")
#: Hours and assignments. Such a column is refused unless it gets a role.
_STOP_CONSTRAINTS = (
    r"(start|end|from|to|until|begin)(_time)?|pickup|van|truck|open_(from|until|to)"
    r"|(must_)?(deliver|delivery|arrive|visit|collect|pick_?up)_(before|after|from|until|slot)"
    r"|(must_)?(deliver|arrive|visit|collect|pick_?up)_by|must_(follow|precede)"
    r"|appointment(_time)?|(business|store|shop)_hours|n_?s|e_?w|(.+_)?hemisphere"
)


def _joined(firsts: str, seconds: str) -> str:
    """Return ``tw_start tw_from window_start window_from`` for two lists of two words."""
    return " ".join(f"{first}_{second}" for first in firsts.split() for second in seconds.split())


_WINDOW = "window time_window tw delivery_window slot time_slot delivery_slot"
_VISIT = "deliver delivery arrive arrival visit"


def _or_first(titles: str) -> str:
    """Add ``tw_start_1`` to ``tw_start``, as programs title the first of several windows."""
    return f"{titles} {_joined(titles, '1')}"


#: What a stop needs of a fleet. Loads with other titles are found by the vehicles' capacities.
FLEET_ROLES = [
    Role("demand", "demand demands load bedarf", repeats=True, is_telling=False),
    Role(
        "service",
        "service_time service_duration service stop_time stop_duration unloading_time unload_time "
        "unloading dwell_time dwell time_on_site time_at_stop visit_time visit_duration "
        "handling_time drop_time unload time_per_drop time_per_stop mins_on_site minutes_on_site "
        "duration servicezeit standzeit entladezeit dauer",
        is_telling=False,
    ),
    Role(
        "opens",
        _or_first(
            f"opens open opening opening_time open_time opens_at open_from earliest earliest_time "
            f"{_joined(_WINDOW, 'start from open opens begin early')} "
            f"{_joined('earliest', _VISIT)} "
            f"earliest_start ready ready_time not_before time_from from_time available_from "
            f"{_joined(_VISIT, 'from after')} start_time start from offnet von "
            "zeitfenster_von zeit_von"
        ),
        is_telling=False,
    ),
    Role(
        "closes",
        _or_first(
            f"closes close closing closing_time close_time closes_at open_until open_to latest "
            f"latest_time {_joined(_WINDOW, 'end to close closes until late')} "
            f"{_joined('latest', _VISIT)} latest_start due due_time due_date due_by "
            "deadline not_after time_to to_time available_to available_until "
            f"{_joined(_VISIT, 'by before until to')} "
            "must_deliver_by must_arrive_by end_time end until to schliesst bis "
            "zeitfenster_bis zeit_bis"
        ),
        is_telling=False,
    ),
    Role(
        "window",
        _or_first(
            f"{_WINDOW} time_windows opening_hours opening_times open_hours business_hours "
            "store_hours shop_hours delivery_hours receiving_hours hours zeitfenster offnungszeiten"
        ),
        is_telling=False,
    ),
    Role("type", "type stop_type location_type node_type kind role category typ", is_telling=False),
    Role("depot", "is_depot depot", is_telling=False),
]


def _axis(letter: str, *others: str) -> Role:
    forms = "{} {}_coord {}_coordinate coord_{} coordinate_{} {}_pos pos_{} {}_position point_{} "
    forms += "loc_{} {}_loc location_{} utm_{} {}_koordinate"
    return Role(letter, " ".join([forms.replace("{}", letter), *others]))


def _degrees(name: str, short: str, *others: str) -> Role:
    prefixes = ["", "stop_", "gps_", "geo_", "location_", "customer_", "site_", "decimal_"]
    titles = [prefix + word for prefix in prefixes for word in short.split()]
    return Role(name, " ".join([*titles, *others]))


def _stops(*roles: Role, required: list[str], **more: object) -> TableKind:
    return TableKind(
        "stops",
        [*roles, _NAME, _ID, *FLEET_ROLES],
        required,
        max_rows=MAX_POINTS,
        constraints=_STOP_CONSTRAINTS,
        **more,  # type: ignore[arg-type]
    )


POINTS = _stops(
    _axis("x", "easting x_lon x_longitude"),
    _axis("y", "northing y_lat y_latitude"),
    _axis("z"),
    required=["x", "y"],
    across=True,
)
PLACES = _stops(
    _degrees(
        "lat",
        "latitude lat",
        "lat_y lattitude breitengrad breite latitud latitudine",
    ),
    _degrees(
        "lon",
        "longitude lon lng long",
        "lon_x longtitude langengrad lange longitud longitudine",
    ),
    required=["lat", "lon"],
    across=True,
)
#: Both coordinates stand in one cell. ``lon_lat`` has the longitude first.
PAIRS = _stops(
    Role(
        "coordinates",
        "lat_lon lat_lng lat_long latitude_longitude coordinates coordinate coords gps "
        "gps_coordinates koordinaten geolocation geo_point geometry wkt x_y",
    ),
    Role("lon_lat", "lon_lat lng_lat long_lat longitude_latitude"),
    required=[],
    shape=has_pairs,
)
#: Stops without coordinates, beside their legs.
STOP_LIST = _stops(required=["name id"])
_AXES = ("x", "y", "z", "lat", "lon")
#: Depots that are listed apart from the stops. Only the name of their sheet tells them.
DEPOTS = TableKind(
    "depots",
    [
        *(role for role in (*POINTS.roles, *PLACES.roles) if role.name in _AXES),
        *(role for role in PAIRS.roles if role.name in ("coordinates", "lon_lat")),
        Role(
            "name",
            f"name {with_suffixes('depot warehouse hub', 'name')} location site stop customer",
        ),
        Role("id", f"id {_joined('depot warehouse hub', 'id no code')} code stop_id customer_id"),
        *(role for role in FLEET_ROLES if role.name in ("service", "opens", "closes", "window")),
    ],
    ["name id"],
    max_rows=MAX_KINDS,
    constraints=_STOP_CONSTRAINTS,
    sheet_names=r"^(depots?|warehouses?|hubs?|lager)$",
    only_by_name=True,
)

_ENDS = "id name no code stop city node location point place"
LEG_LIST = TableKind(
    "legs",
    [
        Role(
            "from",
            with_suffixes("from origin source src start von node1 city1", _ENDS)
            + " input_id city_a point_a stop_a i",
        ),
        Role(
            "to",
            with_suffixes("to destination dest dst target end nach node2 city2", _ENDS)
            + " city_b point_b stop_b j",
        ),
        Role(
            "distance",
            "distance dist road_distance driving_distance total_distance length km kilometres "
            "kilometers miles metres meters entfernung distanz strecke cost weight value",
        ),
        Role(
            "time",
            "time travel_time driving_time drive_time duration minutes mins min hours seconds "
            "fahrzeit dauer",
        ),
    ],
    ["from", "to", "distance time"],
    max_rows=MAX_MATRIX_SIZE**2,
    constraints=r"one_?way|direction|directed|two_?way|both_ways|bidirectional|blocked|closed"
    r"|(.+_)?(back|return|reverse)(_.+)?|activity|task|job|machine",
)
MATRIX = TableKind("legs", [], [], shape=is_matrix)
#: Travel times beside a matrix of distances that leads.
TIME_MATRIX = TableKind(
    "legs", [], [], shape=lambda sheet: is_matrix(sheet) and measure_of_matrix(sheet) == "time"
)

_VEHICLE = "vehicle van truck lorry car bike fahrzeug lkw"
_DRIVER = "driver technician courier fahrer"
DRIVER_SHEETS = {"drivers", "driver", "shifts", "rota", "roster", "fahrer"}


#: The coordinates that a vehicle's row may have, with their spellings.
_OWN_AXES = {"lat": "lat latitude", "lon": "lon lng long longitude", "x": "x", "y": "y"}


def _position(end: str, axis: str, prefixes: str, others: str = "") -> Role:
    return Role(f"{end}_{axis}", f"{_joined(prefixes, _OWN_AXES[axis])} {others}")


def _lists_vehicles(sheet: Sheet) -> bool:
    """Tell a table of vehicles from one that only mentions them, such as last week's plan."""
    header = match_header(sheet, VEHICLES, ColumnChoices())
    if header is None or re.search(r"break|skill|pause", key_of(sheet.title)):
        return False
    titles = list(filter(None, header.row.titles))
    keys = list(map(key_of, titles))
    if {"stop", "stop_id", "customer", "arrival", "order", "distance"} & {*keys} or is_matrix(
        sheet
    ):
        return False
    has_capacity = any(map(names_a_limit, titles))
    has_shift = any(key.startswith("shift") for key in keys)
    if name_key(sheet) in DRIVER_SHEETS:
        has_shift |= bool(header.places.keys() & {"shift_start", "shift_end"})
    subjects = [key.partition("_")[0] for key in keys]
    if subjects[0] in _VEHICLE.split():
        has_load = any(measure_of(title).sounds_like_a_load for title in titles)
        return has_capacity or has_shift or has_load or "depot" in header.places
    if {*_VEHICLE.split(), *_DRIVER.split()} & {*subjects}:
        return has_capacity or has_shift
    return has_capacity and bool(header.places.keys() & {"count", "shift_start", "fixed_cost"})


VEHICLES = TableKind(
    "vehicles",
    [
        Role(
            "vehicle",
            f"{with_suffixes(_VEHICLE)} name id registration reg plate kennzeichen "
            f"{_joined(_VEHICLE, 'type')} type {with_suffixes(_DRIVER)}",
        ),
        Role("capacity", "capacity cap payload max_load kapazitat nutzlast", repeats=True),
        Role(
            "shift_start",
            "shift_start shift_from shift_begin start_time available_from earliest_start "
            "work_start work_from working_from tw_start departure departure_time "
            "earliest start starts from schichtbeginn beginn von",
        ),
        Role(
            "shift_end",
            "shift_end shift_to shift_finish end_time available_until available_to latest_end "
            "latest_return work_end work_to work_until working_to tw_end return_by back_by "
            "return_time finish_time latest end "
            "ends finish until to schichtende ende bis",
        ),
        Role("shift", "shift_hours working_hours shift hours time_window arbeitszeit schicht"),
        Role(
            "depot",
            "depot start_depot depot_id depot_name home_depot start_location start_stop starts_at "
            "start_point starting_point start_id start_node depot_no depot_number depot_code base "
            "home warehouse hub origin location standort",
        ),
        Role(
            "end_depot",
            "end_depot end_location end_stop ends_at end_id return_depot destination "
            "end_point end_node finish_point finish_location",
        ),
        Role(
            "returns",
            "returns return must_return round_trip "
            + _joined("return_to returns_to back_to", "depot base start"),
        ),
        Role(
            "fixed_cost",
            "fixed_cost fixed_costs cost_per_day daily_cost day_rate daily_rate "
            "hire_cost vehicle_cost van_cost truck_cost cost fixkosten",
        ),
        Role(
            "count",
            "count number_of_vehicles num_vehicles number_available vehicles vans trucks quantity "
            f"{_joined('number_of no_of num n max', 'vehicles vans trucks')} vehicle_count "
            "fleet_size qty how_many available number anzahl active in_use in_service enabled",
        ),
        *(
            _position("start", axis, "start depot home base origin", _OWN_AXES[axis])
            for axis in _OWN_AXES
        ),
        *(_position("end", axis, "end finish return") for axis in _OWN_AXES),
    ],
    [],
    max_rows=MAX_KINDS,
    sheet_names=r"(^|_)(vehicles?|vans?|trucks?|lorries|fleet|fahrzeuge|fuhrpark)$",
    shape=_lists_vehicles,
)

#: The names of sheets that may stand apart from the stops' places. Others may be last week's.
ORDER_SHEETS = re.compile(
    r"((today|todays|today_s|open|customer|delivery)_)?"
    r"(orders?|deliveries|shipments|consignments|jobs|demands?|auftrage|bestellungen)"
    r"(_(lines?|list|export|[a-z]+day))?(_[a-z]{0,9}_?\d\w*)?"  # as in Orders 5 Jan
)
HOUR_SHEETS = re.compile(
    r"((opening|delivery|customer|time)_)?(hours|windows|slots)|(opening|service|delivery)_times"
    r"|zeitfenster|offnungszeiten"
)


def name_key(sheet: Sheet) -> str:
    """Return a sheet's name in its plain form, in which ``Opening hours`` keeps its last word."""
    return "_".join(words_of(sheet.title))


def _lists_details(sheet: Sheet) -> bool:
    """Tell a sheet of orders or hours that only names its stops."""
    if not (ORDER_SHEETS.fullmatch(name_key(sheet)) or HOUR_SHEETS.fullmatch(name_key(sheet))):
        return False
    headers = (match_header(sheet, kind, ColumnChoices()) for kind in (POINTS, PLACES, LEG_LIST))
    is_whole = any(header and not header.missing for header in headers)
    own = match_header(sheet, STOP_LIST, ColumnChoices())
    has_hours = own is not None and bool(own.places.keys() & {"opens", "closes"})
    has_legs = is_matrix(sheet) and not has_hours
    return not (is_whole or has_legs or has_pairs(sheet) or _lists_vehicles(sheet))


#: Orders or hours apart from the stops.
DETAILS = _stops(required=[], shape=_lists_details)
