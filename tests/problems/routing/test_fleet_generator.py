"""Random instances for a fleet."""

import pytest
from support import write

import portfolio
from portfolio.problems.generating import generate_files


def generated(tmp_path, size, seed=0, **options):
    files = generate_files("vrp", size, seed, **options)
    files = {"one.txt": files} if isinstance(files, str) else files
    return portfolio.read([write(tmp_path, name, text) for name, text in files.items()])


@pytest.mark.parametrize(
    ("options", "features"),
    [
        ({}, {"capacities"}),
        ({"windows": True, "clustered": True}, {"capacities", "time windows"}),
        ({"depots": 3}, {"capacities", "vehicles that differ"}),
        (
            {"mixed": True},
            {"capacities", "several kinds of load", "vehicles that differ", "fixed costs"},
        ),
        ({"layout": "vrplib"}, {"capacities"}),
        ({"layout": "vrplib", "windows": True}, {"capacities", "time windows"}),
        ({"layout": "solomon"}, {"capacities", "time windows"}),
        ({"layout": "tsptw"}, {"time windows", "one-way legs"}),
    ],
    ids=range(8),
)
@pytest.mark.parametrize("size", [1, 25])
def test_an_instance_has_what_was_asked_for_and_all_can_be_served(
    tmp_path, size, options, features
):
    problem = generated(tmp_path, size, **options)
    assert len(problem.data.fleet.customers) == size
    assert problem.features == features
    assert not portfolio.solve(problem, 2, workers=1, effort=0.2).solution["unserved"]


def test_the_seed_decides_the_instance():
    first, again, other = (generate_files("vrp", 9, seed, windows=True) for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(
    ("size", "options", "message"),
    [
        (0, {}, "--size must be from 1 to 99999"),
        (3001, {"windows": True}, "--size must be from 1 to 3000"),
        (5, {"depots": 0}, "--depots must be from 1"),
        (5, {"layout": "csv"}, "--layout must be one of"),
        (5, {"layout": "solomon", "mixed": True}, "do not apply to --layout solomon"),
    ],
    ids=range(5),
)
def test_a_bad_option_is_refused(size, options, message):
    with pytest.raises(portfolio.InputError, match=message):
        generate_files("vrp", size, 0, **options)
