"""What the default allocator makes of experience."""

import gzip
import json

import numpy as np
import pytest

import portfolio
from portfolio.allocators import make_allocator
from portfolio.allocators.experience import Experience
from portfolio.allocators.learning.regrets import regrets_by_horizon
from portfolio.storage.past_solves import experience_of_kind, read_experience

DEFAULT = "double-exponential"
ARMS = list("abcdef")
HERE = {"backend": "threading", "workers": 1}


def runs_of(means, seed=0, count=200):
    rng = np.random.default_rng(seed)
    return {arm: rng.normal(mean, 1, count) for arm, mean in zip(ARMS, means, strict=False)}


def experience_of(*instances):
    """Each instance is its features and its costs by arm."""
    experience = Experience()
    for features, costs in instances:
        experience.add(features, costs, fresh=costs)
    return experience


def in_order():
    """On four instances, each arm was far better than the next."""
    return experience_of(*(((), runs_of(range(0, 18, 3), seed)) for seed in range(4)))


def replayed(experience, means, budget, names=ARMS):
    """Return the arm of each run."""
    allocator = make_allocator(DEFAULT, len(means), budget)
    if experience is not None:
        allocator.learn_from(experience, names[: len(means)], ())
    draws = np.array(list(runs_of(means, 99, budget).values()))
    return allocator.replay(draws, 0, 8)[0]


def write_recording(path, instances):
    rows = [
        f"{name},{arm},{cost}\n"
        for name, costs in instances.items()
        for arm, own in costs.items()
        for cost in own
    ]
    content = ("instance,arm,cost\n" + "".join(rows)).encode()
    path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)
    return path


def low(seed):
    return np.random.default_rng(seed).normal(0, 1)


def middle(seed):
    return np.random.default_rng(seed).normal(5, 1)


def high(seed):
    return np.random.default_rng(seed).normal(10, 1)


def test_a_small_budget_goes_to_the_arms_that_were_best():
    runs = np.bincount(replayed(in_order(), range(0, 18, 3), 50), minlength=6)
    assert runs[0] >= 48
    assert not runs[2:].any()


def test_experience_of_other_arms_changes_no_decision():
    means = [1, 0, 2, 0.5]
    informed = replayed(in_order(), means, 100, list("wxyz"))
    assert informed.tolist() == replayed(None, means, 100).tolist()


def test_an_unknown_arm_gets_a_fair_trial():
    arms = replayed(in_order(), [0, 3, 6, -3], 50, [*"abc", "new"])
    assert np.count_nonzero(arms == 3) >= 35


@pytest.mark.parametrize(("budget", "least"), [(100, 50), (500, 430)])
def test_the_new_instance_overrules_experience(budget, least):
    arms = replayed(in_order(), range(15, -3, -3), budget)
    assert np.count_nonzero(arms == 5) >= least


def test_every_arm_is_tried_while_all_runs_fail():
    allocator = make_allocator(DEFAULT, 6, 20)
    allocator.learn_from(in_order(), ARMS, ())
    asked = []
    for _ in range(6):
        asked.append(allocator.ask())
        allocator.tell(asked[-1], None)
    assert asked == list(range(6))


def test_the_next_likeliest_arm_stands_in_for_one_that_is_not_available():
    allocator = make_allocator(DEFAULT, 6, 5)
    allocator.learn_from(in_order(), ARMS, ())
    assert allocator.ask(np.array([0, 0, 1, 1, 1, 1], bool)) == 2


@pytest.mark.parametrize(("runs", "tried"), [(30, 1), (300, 6)])
def test_under_a_time_limit_the_pace_decides_how_many_arms_are_tried(runs, tried):
    allocator = make_allocator(DEFAULT, 6, 500)
    allocator.learn_from(in_order(), ARMS, (), knows_budget=False)
    costs = list(runs_of(range(0, 18, 3), 5, runs).values())
    asked = set()
    for run in range(runs):
        arm = allocator.ask(progress=run / runs)
        allocator.tell(arm, costs[arm][run])
        asked.add(arm)
    assert len(asked) == tried


def test_the_best_result_counts_and_not_the_mean():
    rng = np.random.default_rng(0)
    costs = {"steady": rng.normal(0, 0.2, 500), "wide": rng.normal(3, 2, 500)}
    experience = experience_of(((), costs))
    assert experience.outlook(list(costs), (), 4).log_chances.argmax() == 0
    assert experience.outlook(list(costs), (), 200).log_chances.argmax() == 1


def test_widths_are_relative_to_the_median_arm_s():
    steps = np.arange(10.0)
    costs = {"narrow": steps / 2, "median": steps + 7, "wide": steps * 2, "once": np.ones(1)}
    ratios = experience_of(((), costs)).outlook([*costs, "new"], (), 50).variance_ratios
    assert ratios.tolist() == pytest.approx([0.25, 1, 4, 0, 0], rel=0.01)


def test_an_arm_is_not_blamed_for_having_had_one_run():
    regrets = regrets_by_horizon({"many": np.arange(101.0), "one": np.array([50.0])})
    assert regrets == {"many": [0, 0, 0], "one": [0, 0, 0]}


def test_one_bad_run_counts_for_less_than_many():
    costs = runs_of([0, 2, 2])
    costs["c"] = np.array([2.0])
    _, of_many, of_one = experience_of(((), costs)).outlook(list(costs), (), 50).log_chances
    assert of_many < of_one < 0


def test_failed_runs_count_against_an_arm():
    costs = {"sure": np.full(50, 7.0), "failing": np.full(50, np.inf)}
    sure, failing = experience_of(((), costs)).outlook(list(costs), (), 50).log_chances
    assert sure == 0
    assert failing < -3


def test_seeded_arms_are_not_compared_with_fresh_ones():
    experience = Experience()
    experience.add((), runs_of([0, 4, -9]), fresh="ab")
    first, second, seeded = experience.outlook(list("abc"), (), 50).log_chances
    assert first == seeded == 0 > second


@pytest.mark.parametrize(("size", "best"), [(1500, 0), (9000, 1)])
def test_the_feature_that_matters_is_found_at_any_scale(size, best):
    rng = np.random.default_rng(0)
    instances = [
        ([rng.random(), past, rng.random()], runs_of([0, 3] if past < 5000 else [3, 0], past))
        for past in range(500, 10_000, 1000)
    ]
    logs = experience_of(*instances).outlook(list("ab"), [0.5, size, 0.5], 50).log_chances
    assert logs[best] == 0
    assert logs[1 - best] < -2


def test_stored_experience_reads_back_and_so_does_that_of_format_1():
    experience = in_order()
    assert Experience.from_data(json.loads(json.dumps(experience.to_data()))) == experience
    # One instance of weight 5 and reward 0.6, at a feature of 0: the ridge gives 3 / 6 and 1 / 6.
    old = Experience.from_data({"is_shipped": [[5, 0.6, 1.0, 0.0]]})
    assert old.priors("linear", ["is_shipped"], [0.0]) == [pytest.approx((0.5, 1 / 6))]
    with pytest.raises(ValueError, match="Expected"):
        Experience.from_data({"is_shipped": False, "instances": [3]})


def test_a_recording_s_families_are_kinds_where_we_know_them(tmp_path):
    names = "tsp/1", "rcpsp/2", "graphs/3", "4"
    file = write_recording(tmp_path / "r.csv", {name: runs_of([0, 1], count=3) for name in names})
    by_kind = read_experience([file])

    def taken(kind):
        return [past.name for past in experience_of_kind(by_kind, kind).instances]

    assert taken("tsp") == ["tsp/1", "4"]
    assert taken("max-cut") == ["graphs/3", "4"]


@pytest.mark.parametrize("allocator", [DEFAULT, "lin-ucb:alpha=0.1"])
def test_a_solve_learns_from_a_gzipped_recording(tmp_path, allocator):
    costs = dict(zip(["high", "middle", "low"], runs_of([10, 5, 0]).values(), strict=True))
    file = write_recording(tmp_path / "r.csv.gz", {"one": costs, "two": costs})
    result = portfolio.optimise(
        [high, middle, low], 12, allocator=allocator, experience=file, **HERE
    )
    assert [arm.runs for arm in result.arms] == [0, 0, 12]


def test_experience_of_a_maximised_problem_favours_high_scores_and_is_kept_in_the_record(tmp_path):
    arms = [low, middle, high]
    options = {"maximise": True, **HERE}
    portfolio.optimise(arms, 40, out=tmp_path / "past", **options)
    result = portfolio.optimise(
        arms, 12, experience=tmp_path / "past", out=tmp_path / "new", **options
    )
    assert [arm.runs for arm in result.arms] == [0, 0, 12]
    (tmp_path / "past/result.json").unlink()
    resumed = portfolio.resume(tmp_path / "new", 20, arms=arms, **HERE)
    assert [arm.runs for arm in resumed.arms] == [0, 0, 20]


def test_in_a_comparison_an_instance_learns_from_its_family_and_never_from_itself(tmp_path):
    instances = {
        "f/one": runs_of([0, 9], count=80),
        "f/two": runs_of([9, 0], count=80),
        "g/three": runs_of([0, 9], count=80),
    }
    file = write_recording(tmp_path / "r.csv", instances)

    def shares(experience):
        found = portfolio.compare(
            file,
            DEFAULT,
            20,
            repeats=5,
            plots=False,
            experience=experience,
            out=tmp_path / "o",
            **HERE,
        )
        return [row.share_on_best_arm for row in found.results]

    cold = shares(None)
    assert min(cold) > 0.5
    assert shares(file) == [0, 0, cold[2]]
    assert shares("none") == cold
