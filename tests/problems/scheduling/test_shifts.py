"""Working hours, from weeks, rosters, overtime and breaks. Time zero is a Monday."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from problems.scheduling.plant_files import read, source_of
from support import damaged

import portfolio

SHOP = {
    "ops": "job,machine,hours\nA,Saw,10\nA,Mill,3",
    "jobs": "job,release,due\nA,2027-01-11,2027-01-11",
}
EARLY = "day,from,to\nMon-Fri,06:00,14:00"
USUAL = [(6, 14), (30, 38)]


def hours(data, machine, first=0, last=48):
    calendar = data.calendars.each[data.calendars.of_machine[machine]]
    windows = calendar.windows(first * data.ticks, last * data.ticks) / data.ticks
    return list(map(tuple, windows.tolist()))


#: The tables, and the hours of the saw and of the mill on Monday and Tuesday.
CASES = {
    "weekly downtime": (
        {"shifts": EARLY, "cleaning": "machine,day,from,to\nSaw,Mon,06:00,08:00"},
        [(8, 14), (30, 38)],
        USUAL,
    ),
    "a weekly day off": ({"maintenance": "machine,day\nSaw,Tue"}, [(0, 24)], [(0, 48)]),
    "daily breaks": (
        {"shifts": "machine,day,from,to\nSaw,Tue,6,14", "breaks": "from,to\n10:00,10:30"},
        [(30, 34), (34.5, 38)],
        [(0, 10), (10.5, 34), (34.5, 48)],
    ),
    "a break at night": (
        {"shifts": "day,from,to,break start,break end\nSun,22:00,06:00,02:00,03:00"},
        [(0, 2), (3, 6)],
        [(0, 2), (3, 6)],
    ),
    "hours by weekday": (
        {"shifts": 'Machine,Mon,Tue\nSaw,6:00-14:00,off\nMill,,"8-12, 13-17"'},
        [(6, 14)],
        [(32, 36), (37, 41)],
    ),
    "ticks by weekday": (
        {"shifts": "Shift,Start,End,Mon,Tue\nEarly,06:00,14:00,x,x\nLate,14:00,22:00,,x"},
        [(6, 14), (30, 46)],
        [(6, 14), (30, 46)],
    ),
    "hours in a cell": ({"shifts": "Day,Hours\nMon-Fri,6:00 - 14:00"}, USUAL, USUAL),
    "a flag": ({"shifts": "day,from,to,working\nMon,6,14,yes\nTue,6,14,no"}, [(6, 14)], [(6, 14)]),
    "named by machines": (
        {
            "machines": 'machine,shifts\nSaw,Early\nMill,"Early, Late"',
            "shifts": "shift,day,from,to\nEarly,Mon,6,14\nLate,Mon,14,22\nNight,Mon,22,6",
        },
        [(6, 14)],
        [(6, 22)],
    ),
    "overtime": (
        {"shifts": EARLY, "overtime": "machine,from,to\nSaw,2027-01-11 14:00,2027-01-11 18:00"},
        [(6, 18), (30, 38)],
        USUAL,
    ),
    "no overtime": ({"shifts": EARLY, "overtime": "machine,from,to"}, USUAL, USUAL),
    "a date among weekdays": (
        {"shifts": EARLY + "\n2027-01-12,08:00,10:00"},
        [(6, 14), (32, 34)],
        [(6, 14), (32, 34)],
    ),
    "a roster of Saturdays": (
        {"shifts": EARLY, "roster": "date,from,to\n2027-01-09,6,14\n2027-01-16,6,14"},
        USUAL,
        USUAL,
    ),
    "a roster": (
        {
            "shifts": EARLY,
            "roster": "date,day,machine,from,to\n2027-01-10,Sun,Saw,22,4\n2027-01-12,Tue,Saw,9,17",
        },
        [(0, 4), (33, 41)],
        USUAL,
    ),
}


@pytest.mark.parametrize("form", ["files", "sheets"])
@pytest.mark.parametrize("case", CASES)
def test_the_hours_of_each_machine(tmp_path, case, form):
    tables, saw, mill = CASES[case]
    data = read(tmp_path, SHOP | tables, form).data
    assert hours(data, 0) == saw
    assert hours(data, 1) == mill


@pytest.mark.parametrize("case", ["overtime", "a roster", "a date among weekdays"])
def test_after_the_dates_the_week_holds(tmp_path, case):
    data = read(tmp_path, SHOP | CASES[case][0]).data
    assert (np.array(hours(data, 0, 168, 168 + 48)) - 168).tolist() == [[6, 14], [30, 38]]


@pytest.mark.slow
def test_a_roster_alone_repeats(tmp_path):
    roster = "machine,from,to\nSaw,2027-01-11 06:00,2027-01-11 14:00"
    result = portfolio.solve(read(tmp_path, SHOP | {"roster": roster}), 3, workers=1)
    assert result.solution["schedule"][-1]["end"] == "2027-01-18T11:00:00"


def test_a_project_with_starts_and_shifts_has_dates(tmp_path):
    tasks = "task,duration,start,predecessors\nDig,2 days,2027-01-15,\nPour,1 day,2027-01-19,Dig"
    data = read(tmp_path, {"tasks": tasks, "shifts": "day,from,to\nMon-Sat,8,16"}).data
    assert data.moment(3 * data.ticks, is_end=True) == "2027-01-18 16:00"


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"holidays": "day,when\nTue,2027-01-12"}, "--column date=when"),
        ({"oiling": "machine,day,from,to\nSaw,Mon,6,7"}, "Shifts or Downtime"),
        ({"downtime": "from,to,type\n2027-01-11,2027-01-11,Overtime"}, "line 2: .*no downtime"),
        ({"shifts": "day,from,to,break start,break end\nMon,6,14,15,16"}, "line 2: .*within"),
        ({"shifts": EARLY, "repairs": "machine,day\nSaw,daily"}, "no working"),
        ({"shifts": EARLY, "machines": "machine,calendar\nSaw,Two"}, "line 2: no shift is named"),
        ({"roster": "date,machine,hours\n2027-01-11,Saw,8"}, "line 2: .*from when to when"),
        ({"roster": "machine,from,to\nSaw,2027-01-11,2027-01-12"}, "line 2: .*no hours"),
    ],
)
def test_unclear_hours_are_refused(tmp_path, tables, message):
    with pytest.raises(portfolio.InputError, match=message):
        read(tmp_path, SHOP | tables)


CELLS = ["", "0", "x", "off", "Mon", "24:00", "6-14", "2027-01-11", "2500-01-01 06:00", "1/2/27"]


@pytest.mark.slow
@settings(max_examples=150)
@given(st.data())
def test_damaged_hours_are_read_or_refused_in_a_line(tmp_path_factory, data):
    tables = CASES[data.draw(st.sampled_from(list(CASES)))][0]
    name = data.draw(st.sampled_from(list(tables)))
    rows = [line.split(",") for line in tables[name].split("\n")]
    row = data.draw(st.sampled_from(rows))
    row[data.draw(st.integers(0, len(row) - 1))] = data.draw(st.sampled_from(CELLS))
    content = "\n".join(map(",".join, rows)).encode()
    folder = tmp_path_factory.mktemp("hours")
    source_of(folder, SHOP | tables)
    (folder / f"{name}.csv").write_bytes(data.draw(st.just(content) | damaged([tables[name]])))
    try:
        assert portfolio.read(folder).data.num_tasks > 0
    except portfolio.InputError as error:
        assert "\n" not in str(error)
