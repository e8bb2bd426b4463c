"""What every kind of problem must do. A kind is tested here as soon as it is in the registry."""

import math
import random
import signal
from functools import cache

import pytest
from problems.contract import internals
from problems.contract.internals import KINDS, Search, numbers
from problems.contract.oracles import MAY_BE_INFEASIBLE, ORACLES
from support import outcome, write

import portfolio
from portfolio.cli import run

SEEDS = range(20)
EFFORT = 0.02
#: A run on a plant tries its rules as they are, and only then draws at random.
EFFORTS_TO_VARY = {"plant": 0.2}
#: Large enough that seeds matter and nothing is proved at once. Other kinds get the default.
SIZES = {"tsp": 150, "atsp": 120, "jobshop": 12, "fjsp": 12, "flowshop": 30, "plant": 30}
DEFAULT_SIZE = 80

every_kind = pytest.mark.parametrize("kind", KINDS)


@cache
def small_cases(kind):
    oracles = {**ORACLES, "plant": internals.plant_case, "vrp": internals.fleet_case}
    if kind not in oracles:
        pytest.fail(
            f"{kind!r} is in the registry, but has no brute-force oracle. "
            "Add one to ORACLES in tests/contract/oracles.py.",
            pytrace=False,
        )
    return [oracles[kind](random.Random(seed)) for seed in SEEDS]


def read(case, folder):
    return case.problem or portfolio.read(write(folder, case.file_name, case.text), **case.reading)


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    """Return a function from a kind to the files of a middling instance."""

    @cache
    def generate(kind):
        path = tmp_path_factory.mktemp(kind) / "instance.txt"
        size = SIZES.get(kind, DEFAULT_SIZE)
        assert run(["generate", kind, "--size", str(size), "--out", str(path)]) == 0
        return sorted(path.iterdir()) if path.is_dir() else path

    return generate


def test_every_family_with_arms_registers_its_kinds():
    assert not internals.FAMILIES_WITHOUT_KINDS, "without a generator, they escape these tests"


@pytest.mark.slow
@every_kind
def test_the_oracle_covers_its_kind(tmp_path, kind):
    cases = small_cases(kind)
    assert {read(case, tmp_path).generator for case in cases} == {kind}
    assert sum(case.optimum < math.inf for case in cases) >= len(cases) / 2
    assert any(case.optimum == math.inf for case in cases) == (kind in MAY_BE_INFEASIBLE)


def all_claims(problem, seed):
    """Return what the plan and every arm say of a problem, by source."""
    search = Search(problem)
    claims = search.planned_claims()
    for source, claim in Search(problem, cut_short=True).planned_claims().items():
        claims[f"{source} of a plan cut short"] = claim
    for arm in search.arms():
        claims[arm] = search.run(arm, seed, EFFORT)
    found = [claim for claim in claims.values() if claim.cost is not None]
    found.sort(key=lambda claim: claim.cost)
    # An arm that cannot beat its parent may call it optimal, so try both a good and a bad one.
    for label, pool in {"best": found, "worst": found[::-1]}.items():
        for arm in search.arms("seeded", "exact"):
            parents = pool[: search.parents_wanted(arm)]
            claims[f"{arm} from the {label}"] = search.run(arm, seed, EFFORT, parents)
    return claims


@pytest.mark.slow
@every_kind
def test_no_bound_is_above_the_optimum_and_no_solution_below(tmp_path, kind):
    """A result's bound is capped at its cost, which would hide a false one: so ask the sources."""
    proofs = 0
    for seed, case in enumerate(small_cases(kind)):
        claims = all_claims(read(case, tmp_path), seed)
        for source, claim in claims.items():
            about = f"{source}, with {case.reading} on\n{case.text}"
            assert claim.bound is None or claim.bound <= case.optimum, about
            assert claim.cost is None or claim.cost >= case.optimum, about
        proofs += any(claim.bound == case.optimum for claim in claims.values())
    assert proofs, "no bound was tight, so one that is a little too high would pass"


@pytest.mark.slow
@every_kind
def test_a_solve_finds_the_optimum_or_that_there_is_none(tmp_path, kind):
    for case in small_cases(kind):
        result = portfolio.solve(read(case, tmp_path), 30, effort=EFFORT, workers=1)
        assert not any(arm.error for arm in result.arms), case.text
        if case.optimum == math.inf:
            assert (result.status, result.solution) == ("infeasible", None), case.text
        else:
            assert result.cost == case.optimum, case.text


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "arm"), [(kind, arm) for kind in KINDS for arm in internals.arm_names(kind)]
)
def test_an_arm_is_repeatable_and_its_solutions_are_valid(generated, kind, arm):
    problem = portfolio.read(generated(kind))
    search = Search(problem)
    if arm not in search.arms():
        with pytest.raises(portfolio.InputError, match="does not suit"):
            portfolio.solve(problem, arms=arm)
        return
    effort = EFFORTS_TO_VARY.get(kind, EFFORT)
    first_arm = search.arms("fresh")[0]
    parents = [search.run(first_arm, seed, effort) for seed in range(search.parents_wanted(arm))]
    before = [numbers(parent) for parent in parents]

    claim = search.run(arm, 1, effort, parents)
    if arm in search.arms("fresh"):
        others = (search.run(arm, seed, effort) for seed in range(2, 6))
        assert any(numbers(other) != numbers(claim) for other in others), "it ignores its seed"
    assert numbers(search.run(arm, 1, effort, parents)) == numbers(claim)
    assert claim.cost is not None or arm in search.arms("exact")
    if arm in search.arms("seeded"):
        # While the pool is short, it gets fewer parents than it wants.
        for count in range(len(parents)):
            assert search.run(arm, 1, effort, parents[:count]).cost is not None
    assert [numbers(parent) for parent in parents] == before, "the arm changed its parents"


@pytest.mark.slow
@every_kind
def test_a_solution_is_read_back_from_its_file_and_from_the_json(tmp_path, generated, kind):
    problems = [read(case, tmp_path) for case in small_cases(kind)[:5] if case.optimum < math.inf]
    for number, problem in enumerate([portfolio.read(generated(kind)), *problems]):
        folder = tmp_path / str(number)
        result = portfolio.solve(problem, 8, effort=EFFORT, workers=1, out=folder)
        for file in result.saved, folder / "result.json":
            assert portfolio.check(problem, file) == result.cost
            again = portfolio.solve(problem, 1, effort=EFFORT, workers=1, initial=file)
            assert again.cost <= result.cost


@pytest.mark.slow
@every_kind
def test_an_interrupted_solve_resumes_to_the_result_of_an_unbroken_one(
    tmp_path, monkeypatch, generated, kind
):
    internals.report_progress_at_every_chance(monkeypatch)
    options = {"budget": 40, "effort": 0.05, "window": 4, "seed": 3, "workers": 1}
    unbroken = portfolio.solve(generated(kind), **options)

    def interrupt_after(runs):
        def on_progress(progress):
            if progress.runs >= runs:
                signal.raise_signal(signal.SIGINT)

        return on_progress

    with pytest.raises(portfolio.Interrupted):
        portfolio.solve(generated(kind), out=tmp_path, on_progress=interrupt_after(3), **options)
    with pytest.raises(portfolio.Interrupted):
        portfolio.resume(tmp_path, workers=1, on_progress=interrupt_after(20))
    assert outcome(portfolio.resume(tmp_path, workers=2)) == outcome(unbroken)
