"""``portfolio generate plant`` writes tables that are read with all their constraints."""

import pytest

import portfolio
from portfolio.cli import run
from portfolio.problems.scheduling import features

EVERYTHING = {
    features.ALTERNATIVES,
    features.JOB_RELEASES,
    features.DUE_DATES,
    features.SETUPS,
    features.RESOURCES,
    features.CALENDARS,
}


def generated(folder, *options):
    assert run(["generate", "plant", "--out", str(folder), *options]) == 0
    return portfolio.read(sorted(folder.iterdir()))


@pytest.mark.parametrize("shifts", [[], ["--shifts"]])
def test_a_plant_has_every_kind_of_constraint(tmp_path, shifts):
    problem = generated(tmp_path / "plant", "--size", "9", "--machines", "5", *shifts)
    data = problem.data
    assert problem.features >= EVERYTHING
    assert (data.num_jobs, data.num_machines) == (9, 5)
    assert (data.clock is not None) == data.calendars.each[0].has_shifts == bool(shifts)


@pytest.mark.parametrize(("size", "machines"), [(1, 1), (1, 10), (2, 30), (6, 1)])
def test_the_smallest_plants_are_read_too(tmp_path, size, machines):
    problem = generated(tmp_path / "plant", "--size", str(size), "--machines", str(machines))
    assert problem.data.num_jobs == size


def test_a_plant_needs_a_new_folder(tmp_path, capsys):
    assert run(["generate", "plant"]) == 2
    assert "name a new folder for them with --out" in capsys.readouterr().err
    assert run(["generate", "plant", "--out", str(tmp_path)]) == 2
    assert not list(tmp_path.iterdir())
