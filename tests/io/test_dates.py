"""Dates and times of day, as people and their programs write them."""

from contextlib import suppress
from datetime import date, datetime, time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from portfolio.io.tables.dates import Dates, is_date, seem_swapped, time_of_day

DAY = datetime(2027, 2, 1)


@pytest.mark.parametrize(
    "cell",
    [
        date(2027, 2, 1),
        "2027-02-01",
        "2027/2/1",
        "20270201",
        "01.02.2027",
        "1. 2. 27",
        "Mon 01/02/27",
        "Mon 02/01/27",
        "1-Feb-27",
        "01FEB2027",
        "February 1st, 2027",
        "Monday, 1 February 2027",
        "Mo, 1. Februar 2027",
        "1 févr. 2027",
    ],
)
def test_a_day_alone_stands_for_its_start_or_its_end(cell):
    moment = Dates().moment(cell)
    assert is_date(cell)
    assert moment.at() == DAY
    assert moment.at(is_end=True) == datetime(2027, 2, 2)


@pytest.mark.parametrize(
    "cell",
    [
        datetime(2027, 2, 1, 14, 30),
        "2027-02-01T14:30:00",
        "2027-02-01 14:30:00.000+01:00",
        "01.02.2027, 14:30 Uhr",
        "Feb 1, 2027 2:30 PM",
    ],
)
def test_a_time_is_kept(cell):
    assert Dates().moment(cell).at(is_end=True) == DAY.replace(hour=14, minute=30)


def test_day_and_month_are_never_guessed():
    with pytest.raises(ValueError, match="--date-order"):
        Dates(["01/02/2027", "03/03/2027"]).moment("01/02/2027")
    with pytest.raises(ValueError, match="--date-order"):
        Dates(["13/01/2027", "01/14/2027"]).moment("01/02/2027")
    assert Dates(["13/01/2027"]).moment("01/02/2027").at() == DAY
    assert Dates(["1/13/2027"]).moment("2/1/2027").at() == DAY
    assert Dates(order="mdy").moment("02-01-27").at() == DAY
    with pytest.raises(ValueError, match="no date under --date-order mdy"):
        Dates(order="mdy").moment("13/01/2027")


@pytest.mark.parametrize("cell", ["2027-02-30", "11-Jan", "Tue 01/02/28x", "2027-02-01 25:00", "5"])
def test_what_is_no_date_is_refused(cell):
    with pytest.raises(ValueError, match="no date"):
        Dates().moment(cell)


@pytest.mark.parametrize(
    "cell", ["1.250.000", "1,250.50", "12.5", "123456", "2 days 10 h", 46398.0]
)
def test_numbers_are_no_dates(cell):
    assert not is_date(cell)


def test_times_of_day():
    cells = ["6:00", "06:00:30", "12 am", "12:15 PM", "24:00", time(6), "24:01", "6", "13 pm"]
    seconds = [21600, 21630, 0, 44100, 86400, 21600, None, None, None]
    assert list(map(time_of_day, cells)) == seconds


def test_dates_that_a_foreign_spreadsheet_has_half_converted_are_told():
    assert seem_swapped([date(2027, 11, 1), "13/01/2027"])
    assert not seem_swapped([date(2027, 1, 14), "13/01/2027"])


@given(st.text("0123456789/.-: TZapmJan,²٣", max_size=24))
def test_any_text_is_a_date_or_is_refused(text):
    time_of_day(text)
    with suppress(ValueError):
        Dates([text]).moment(text)
        assert is_date(text)
