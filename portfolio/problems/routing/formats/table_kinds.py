"""The tables that state a tour, and the roles of their columns."""

from portfolio.io.tables.outline import is_matrix
from portfolio.io.tables.roles import Role, TableKind
from portfolio.io.tables.titles import with_suffixes
from portfolio.problems.routing.building import MAX_MATRIX_SIZE, MAX_POINTS
from portfolio.problems.routing.formats.coordinate_pairs import has_pairs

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
#: Hours and assignments, which one vehicle without a clock cannot honour.
_STOP_CONSTRAINTS = (
    r"(start|end|from|to|until|begin)(_time)?|pickup|van|truck|open_(from|until|to)"
    r"|(must_)?(deliver|delivery|arrive|visit|collect|pick_?up)_(before|after|from|until|slot)"
    r"|(must_)?(deliver|arrive|visit|collect|pick_?up)_by|must_(follow|precede)"
    r"|appointment(_time)?|(business|store|shop)_hours|n_?s|e_?w|(.+_)?hemisphere"
)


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
        [*roles, _NAME, _ID],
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
