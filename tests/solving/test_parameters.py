"""Our own arms, with parameters that the solve searches."""

import csv
import signal

import pytest
from support import outcome
from toy.arms import answer
from toy.problem import Toy

import portfolio
from portfolio.core.arm import Arm
from portfolio.core.parameters import Parameter
from portfolio.problems import registry

PARAMETERS = {"x": Parameter(0, 0, 100, whole=True), "seed": Parameter(0, 0, 9, whole=True)}
ARMS = "bowl:x=0~20:seed=1/5"


def bowl(model, context, x=0, seed=0):
    return answer((x - 7) ** 2 + seed)


@pytest.fixture(autouse=True)
def toy_with_a_bowl(monkeypatch):
    monkeypatch.setattr(Toy, "arms", lambda _: [Arm("bowl", "", bowl, parameters=PARAMETERS)])
    monkeypatch.setattr(registry, "PACKAGES", [*registry.PACKAGES, "toy"])


def test_the_winning_values_are_in_the_result_and_every_runs_in_its_row(tmp_path):
    result = portfolio.solve(Toy(), 300, arms=ARMS, out=tmp_path)
    assert (result.cost, result.winner, result.parameters) == (1, ARMS, {"x": 7, "seed": 1})
    assert result.arms[0].parameters == result.parameters
    with (tmp_path / "runs.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 300
    for row in rows:
        assert int(row["cost"]) == (int(row["x"]) - 7) ** 2 + int(row["parameter_seed"])


@pytest.mark.slow
def test_the_search_is_the_same_on_any_workers_and_after_an_interrupt(tmp_path, monkeypatch):
    whole = portfolio.solve(Toy(), 200, arms=ARMS, workers=1)
    monkeypatch.setattr("portfolio.engine.progress._INTERVAL", 0)
    monkeypatch.setattr("portfolio.engine.executor._TICK", 1e-4)

    def interrupt(progress):
        if progress.runs >= 40:
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(portfolio.Interrupted):
        portfolio.solve(Toy(), 200, arms=ARMS, workers=3, out=tmp_path, on_progress=interrupt)
    assert outcome(portfolio.resume(tmp_path)) == outcome(whole)


@pytest.mark.parametrize(
    ("arms", "message"),
    [
        ("bowl:x=0~200", "x must be from 0 to 100, not 200"),
        ("bowl:x=0.5/2", "x must be a whole number"),
        ("bowl:y=0~2", "no parameter 'y'"),
        ("bowl:x=1..2:seed=1..2", "write each as 2~12"),
    ],
)
def test_values_that_the_arm_cannot_take_are_refused(arms, message):
    with pytest.raises(portfolio.InputError, match=message):
        portfolio.solve(Toy(), arms=arms)


@pytest.mark.slow
def test_a_solve_starts_from_the_values_that_won_on_earlier_instances(tmp_path):
    def aim(target, seed, cost, mode):
        return abs(cost - target) + (mode is not None) + seed % 100 / 1e4

    # A parameter named like one of the columns that every run has.
    arms = [portfolio.arm(aim, cost=portfolio.between(0.0, 9.0), mode=portfolio.one_of("=a", None))]
    for target in 7.0, 7.2:
        portfolio.optimise(arms, 50, instance=target, workers=1, out=tmp_path / str(target))

    result = portfolio.optimise(arms, 2, instance=7.1, workers=1, experience=tmp_path)

    assert result.parameters == {"cost": pytest.approx(7.1, abs=0.4), "mode": None}
