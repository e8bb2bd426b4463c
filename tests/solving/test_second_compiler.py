import subprocess
from unittest.mock import Mock

import pytest

import portfolio
from portfolio.kernels.compiling_events import waiting_for_compiler
from portfolio.problems.own.problem import OwnData, OwnProblem
from portfolio.solving.second_compiler import second_compiler


@pytest.fixture
def tour():
    return portfolio.points([(0, 0), (0, 1), (1, 1), (1, 0)])


@pytest.fixture
def popen(monkeypatch):
    monkeypatch.setattr(subprocess, "Popen", Mock())
    return subprocess.Popen


def compile_something():
    with waiting_for_compiler():
        pass


def test_it_starts_once_when_compiling_begins_and_ends_with_the_solve(tour, popen):
    with second_compiler(tour, "ucb1"):
        popen.assert_not_called()
        compile_something()
        compile_something()
    popen.assert_called_once()
    assert popen.call_args.args[0][-2:] == ["tsp", "ucb1"]
    popen.return_value.kill.assert_called_once()


def test_it_does_not_start_for_an_own_problem_whatever_its_name(popen):
    with second_compiler(OwnProblem(OwnData("tsp", "mine", False)), "ucb1"):
        compile_something()
    popen.assert_not_called()
