"""The arithmetic of working time, against counting tick by tick."""

import numpy as np
import pytest

from portfolio.problems.scheduling.calendars import Calendar, common

PERIOD = 7
TICKS = np.arange(400)


def random_calendar(rng):
    """Return a calendar of spans that overlap and wrap around, and which of the ticks it works."""
    shifts = rng.integers(-9, 9, (2, 1)) + np.array([[0, 3], [0, rng.integers(1, 9)]])
    downtime = rng.integers(-5, 30, (3, 1)) + np.array([0, rng.integers(0, 6)])
    works = np.any([(TICKS - start) % PERIOD < end - start for start, end in shifts], axis=0)
    for start, end in downtime:
        works &= (start > TICKS) | (end <= TICKS)
    return Calendar.of(PERIOD, shifts, downtime), works


@pytest.mark.parametrize("seed", range(30))
def test_work_is_done_when_its_last_tick_has_passed(seed):
    calendar, works = random_calendar(np.random.default_rng(seed))
    assert np.array_equal(np.diff(calendar.worked(TICKS)), works[:-1])
    for time in range(40):
        working_ticks = TICKS[works & (time <= TICKS)]
        assert calendar.next_working(time) == working_ticks[0]
        assert calendar.after(time, np.arange(6)).tolist() == [time, *(working_ticks[:5] + 1)]


@pytest.mark.parametrize("seed", range(30))
def test_a_common_calendar_works_when_both_do(seed):
    rng = np.random.default_rng(seed)
    one, one_works = random_calendar(rng)
    other, other_works = random_calendar(rng)
    ticks = [tick for window in common([one, other]).windows(3, 60) for tick in range(*window)]
    assert ticks == [tick for tick in range(3, 60) if one_works[tick] and other_works[tick]]
