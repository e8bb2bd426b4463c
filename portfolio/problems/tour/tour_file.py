"""Tours as files: TSPLIB's ``.tour``, a bare list of stops, or the JSON of a solve."""

import json

import numpy as np

from portfolio.errors import InvalidSolution
from portfolio.problems.tour.instance import TourInstance
from portfolio.problems.tour.sections import Sections
from portfolio.protocols import Solution
from portfolio.text import Numbers, Text, read_numbers


def render_tour(instance: TourInstance, tour: Solution, cost: float) -> str:
    header = [
        f"NAME : {' '.join(instance.name.split())}.tour",
        f"COMMENT : {'Open path' if instance.open else 'Round trip'} of length {cost}",
        "TYPE : TOUR",
        f"DIMENSION : {instance.size}",
        "TOUR_SECTION",
    ]
    return "\n".join([*header, *(str(instance.stops[i]) for i in tour.tolist()), "-1", "EOF", ""])


def read_tour(instance: TourInstance, text: Text) -> Solution:
    """Return the stops' indices. Whether they make a valid tour is for the checker to say."""
    numbers = _listed(text)
    listed = numbers.whole().tolist()
    count = listed.index(-1) if -1 in listed else len(listed)
    if any(stop != -1 for stop in listed[count:]):
        raise numbers.error("the file holds more than one tour", count + 1)
    if count == instance.size + 1 and listed[0] == listed[count - 1] and not instance.open:
        count -= 1
    index = {stop: i for i, stop in enumerate(instance.stops)}
    for stop in listed[:count]:
        if stop not in index:
            raise InvalidSolution(f"{instance.name} has no stop {stop}")
    return np.array([index[stop] for stop in listed[:count]], np.int64)


def _listed(text: Text) -> Numbers:
    if text.content.lstrip().startswith("{"):
        try:
            stops = " ".join(map(str, json.loads(text.content)["solution"]["tour"]))
        except (ValueError, TypeError, KeyError, RecursionError):
            raise text.error("is not the JSON of a solve that found a tour") from None
        return read_numbers(Text(stops, text.path))
    file = Sections(text)
    if "TOUR_SECTION" in file or "TYPE" in file or "NAME" in file:
        return file.numbers("TOUR_SECTION")
    return read_numbers(text)
