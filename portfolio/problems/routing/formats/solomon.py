"""Reads Solomon's layout for vehicles with time windows, which Gehring and Homberger use too."""

import re

import numpy as np

from portfolio.io.number_stream import Stream
from portfolio.io.numerals import read_numbers
from portfolio.io.text import Text
from portfolio.problems.family import CERTAIN, UNLIKE, ReadOptions
from portfolio.problems.routing.building import MAX_COORDINATE, from_coordinates
from portfolio.problems.routing.data import Coordinates, RoutingData
from portfolio.problems.routing.fleet.building import MAX_COUNT, MAX_STOPS, make_vehicles
from portfolio.problems.routing.fleet.data import Timing
from portfolio.problems.routing.formats.fleet_layouts import (
    VEHICLE,
    Rows,
    with_vehicles,
)
from portfolio.problems.routing.metrics import TENTHS

_COLUMNS = ["stop", "x", "y", "demand", "ready time", "due time", "service time"]
_FLAGS = re.IGNORECASE | re.MULTILINE
#: The captions and the values are looked for in so many characters.
_TOP = 10_000
#: ``VEHICLE`` has a line of its own, or else a number follows ``NUMBER``. A table has neither.
_FLEET_CAPTION = re.compile(
    r'^[ \t"]*VEHICLES?(?:[ \t:;,"]*\n\W{0,200}NUMBER|[ \t]+NUMBER\W{1,40}\d+)\W{1,200}CAPACITY\b',
    _FLAGS,
)
#: The captions above the stops. They name the columns in the one order that the layout has.
_STOP_CAPTIONS = re.compile(
    r'^[ \t"]*(?:CUSTOMERS?[ \t:;,"]*$|CUST(?:OMER)?\W+NO\W+X\w*\W+Y\w*\W+DEMAND\W+READY\W+'
    r'(?:TIME\W+)?DUE\W+(?:(?:DATE|TIME)\W+)?SERVICE(?:[ \t;,"]+TIME)?[ \t;,"]*$)',
    _FLAGS,
)
_OTHER_CAPTION = re.compile(r'[\s;,"]*CUST', re.IGNORECASE)
_WORDS_OF_CAPTION = re.compile(r"\b(?:VEHICLES?|NUMBER|CAPACITY)\b|:", re.IGNORECASE)
#: Li and Lim give the fleet, then Solomon's columns and two more, which pair the stops.
_PAIRED = re.compile(
    r"\s*\d+(?:[ \t]+[\d.]+){1,2}[ \t]*\n\s*0(?:[ \t]+[-\d.]+){6}[ \t]+0[ \t]+0[ \t]*\n"
    r"\s*1(?:[ \t]+[-\d.]+){8}[ \t]*\n\s*2(?:[ \t]+[-\d.]+){8}\s"
)


def recognises(text: Text, options: ReadOptions) -> int:
    """Know the layout by the captions of its fleet. Li and Lim's is taken too, to be refused."""
    top = text.content[:_TOP]
    return CERTAIN if _FLEET_CAPTION.search(top) or _is_paired(top) else UNLIKE


def _is_paired(top: str) -> bool:
    # A delivery has a negative demand, which no shop's file has.
    return bool(_PAIRED.match(top)) and bool(re.search(r"\s-\d", top))


def read_solomon(text: Text, options: ReadOptions) -> RoutingData:
    """Read the fleet and the stops, of which the first is the depot."""
    if _is_paired(text.content[:_TOP]):
        message = "pickups paired with deliveries, as in Li and Lim's files, are not supported"
        raise text.error(message, 1)
    fleet_text, stop_text = _parts(text)
    numbers = read_numbers(fleet_text)
    fleet = Stream(numbers, 0, len(numbers), "the part on vehicles")
    count = fleet.count("the number of vehicles", 1, MAX_COUNT)
    capacity = fleet.take(1, "the capacity")
    fleet.finish("the capacity")

    numbers = read_numbers(stop_text)
    rows = Rows(numbers, _COLUMNS)
    if not 2 <= len(rows) <= MAX_STOPS:
        message = f"there must be from 2 to {MAX_STOPS} stops with the depot, not {len(rows)}"
        raise numbers.error(message, len(numbers))
    stops = rows.ids("stop")
    for axis in "xy":
        rows.refuse(axis, np.abs(rows[axis]) > MAX_COORDINATE, "{} is too large; the limit is 1e10")
    is_depot = np.arange(len(rows)) == 0
    for title in ("demand", "service time"):
        message = f"the first stop is the depot, whose {title} must be 0, not {{}}"
        rows.refuse(title, is_depot & (rows[title] != 0), message)
    _refuse_cut_service_time(text, rows)

    coordinates = Coordinates(np.column_stack([rows["x"], rows["y"]]), TENTHS)
    data = from_coordinates(text.stem, stops, coordinates, solution_format="tsplib")
    vehicles = make_vehicles([VEHICLE], start=0, count=count, capacity=capacity)
    timing = Timing(*rows.windows(), service=rows.amounts("service time"))
    demand = rows.amounts("demand")
    is_open = bool(options.get("open"))
    return with_vehicles(text, data, vehicles, demand=demand, timing=timing, is_open=is_open)


def _parts(text: Text) -> tuple[Text, Text]:
    """Return the text of the fleet's numbers and that of the stops, without their captions."""
    top = text.content[:_TOP]
    fleet = _FLEET_CAPTION.search(top)
    if fleet is None:
        raise text.error("expected the captions VEHICLE, then NUMBER and CAPACITY", 1)
    captions = list(_STOP_CAPTIONS.finditer(top, fleet.end()))[:2]
    if not captions:
        message = "expected the caption CUSTOMER after the fleet, and then the stops"
        raise text.error(message, text.line_at(fleet.end()))
    numbers = _WORDS_OF_CAPTION.sub(" ", top[fleet.start() : captions[0].start()])
    # Stops between two captions must not be passed over.
    is_adjacent = not re.search(r"\d", top[captions[0].end() : captions[-1].start()])
    last_caption = captions[-1] if is_adjacent else captions[0]
    if other := _OTHER_CAPTION.match(top, last_caption.end()):
        message = f"the captions must name these columns, in this order: {', '.join(_COLUMNS)}"
        raise text.error(message, text.line_at(other.end()))
    return Text(numbers, text.path, text.line_at(fleet.start())), text.part(last_caption.end())


def _refuse_cut_service_time(text: Text, rows: Rows) -> None:
    """Refuse a file that ends in the first digits of the service time that all others have."""
    others = np.unique(rows["service time"][1:-1])
    if len(others) != 1 or len(rows) < 10 or text.content[-1].isspace():
        return
    usual = f"{others[0]:.15g}"
    last = f"{rows['service time'][-1]:.15g}"
    if usual != last and usual.startswith(last):
        message = f"the file seems cut off: it ends in {last}, where all other stops have {usual}"
        raise text.error(message, text.line_at(len(text.content)))
