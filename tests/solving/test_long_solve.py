import json
import time

import pytest

import portfolio
from portfolio.core.plan import Plan
from portfolio.core.result import Progress
from portfolio.core.settings import Settings
from portfolio.engine.forecast import Forecast
from portfolio.engine.state import State
from portfolio.solving import long_solve
from portfolio.solving.long_solve import LongSolveNotice, rough_time


def forecast_of(state, settings, **plan):
    return Forecast(Plan(None, (), **plan), settings, state, began=1.0)


@pytest.mark.parametrize(
    ("plan", "seconds"),
    [
        ({}, 45),
        ({"combiner": print, "combining_runs": 20}, 55),
        ({"combiner": print, "runs_share": 0.25}, 195),
    ],
)
def test_the_forecast_follows_the_pace_and_includes_combining(plan, seconds):
    state = State(workers=2)
    forecast = forecast_of(state, Settings(100), **plan)
    state.told = 10  # in 5 s
    assert forecast.seconds_left(6.0) == seconds
    assert not forecast.is_floor


def test_the_forecast_counts_down_while_combining():
    state = State()
    forecast = forecast_of(state, Settings(10), combiner=print, combining_runs=20)
    state.told = 10
    state.runs_ended_by = "budget"
    assert [forecast.seconds_left(now) for now in (6.0, 9.0, 99.0)] == [10, 7, 0]


def test_a_long_first_run_gives_a_floor_also_after_resuming():
    forecast = forecast_of(State(workers=2, told=40), Settings(100), run_seconds=2.0)
    # Sixty runs are left, two at a time. They take the planned 2 s, until the first has taken 5.
    assert [forecast.seconds_left(now) for now in (1.5, 6.0)] == [60, 150]
    assert forecast.is_floor


def test_a_stall_gives_a_floor():
    state = State()
    forecast = forecast_of(state, Settings(stall=50))
    state.told = 10
    state.stalled = 4
    assert (forecast.seconds_left(6.0), forecast.is_floor) == (23, True)


@pytest.mark.parametrize(
    ("facts", "told_at", "words"),
    [
        ({"seconds_left": 240}, [2], "about 4 minutes"),
        ({"seconds_left": 240, "may_take_longer": True}, [5], "at least 4 minutes"),
        ({"seconds_left": 10}, [], ""),
        ({"seconds_left": 240, "time_limit": 300}, [], ""),
        ({}, [], ""),
    ],
)
def test_only_a_long_solve_without_a_limit_is_announced_and_once(facts, told_at, words):
    lines = {}
    notice = LongSolveNotice(lambda line: lines.update({second: line}))
    for second in range(10):
        notice(Progress("running", second, 0.0, **facts))
    assert list(lines) == told_at
    assert all(words in line for line in lines.values())


def test_times_are_rough():
    words = [rough_time(seconds) for seconds in (17.2, 93, 130, 2000, 9500, 3e5)]
    assert words == ["17 s", "95 s", "2 minutes", "35 minutes", "3 hours", "3 days"]


@pytest.fixture
def every_solve_is_long(monkeypatch):
    for name in "_LONG", "_TRIAL", "_LONGEST_TRIAL":
        monkeypatch.setattr(long_solve, name, 0.0)


def test_python_logs_it_with_the_keyword_during_the_first_run(every_solve_is_long, caplog):
    def wait_for_the_notice(seed):
        for _ in range(3000):
            if caplog.records:
                return 1
            time.sleep(0.01)

    assert portfolio.optimise([wait_for_the_notice], 3, backend="threading").cost == 1
    (record,) = caplog.records
    assert record.name == "portfolio"
    assert "at least" in record.message and "`time_limit=60`" in record.message


@pytest.mark.slow
def test_the_command_says_it_on_stderr_only(every_solve_is_long, cli):
    cli("generate", "tsp", "--size", 1000, "--out", "a.tsp")
    _, out, err = cli("solve", "a.tsp", "--budget", 100, "--json")
    assert json.loads(out)["runs"] == 100
    assert err.count("--time-limit") == 1
