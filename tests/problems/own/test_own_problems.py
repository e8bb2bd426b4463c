"""Problems of the user's own: instance files, parameters, parents, recounts and bounds."""

import csv
import json
import random
import signal
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import EXAMPLES, outcome, write

import portfolio
from portfolio import InputError, arm, between, one_of
from portfolio.problems.own import payloads

HERE = {"backend": "threading"}
#: Split numbers into two heaps that differ least. 4 + 5 + 6 = 7 + 8, so the optimum is 0.
NUMBERS = "4 5 6 7 8"
SOLVERS = """
import json, random, sys

def load(path):
    return [int(word) for word in path.read_text().split()]

def difference(numbers, sides):
    return abs(sum(n if side else -n for n, side in zip(numbers, sides, strict=True)))

def size(numbers):
    return len(numbers)

def toss(numbers, seed, bias=0.5):
    rng = random.Random(seed)
    sides = [rng.random() < bias for _ in numbers]
    return difference(numbers, sides), sides

def flip(numbers, seed, parents):
    sides = parents[0]
    sides[seed % len(sides)] = not sides[seed % len(sides)]
    return sides

if __name__ == "__main__":
    instance, seed, count, parent = sys.argv[1:]
    sides = json.load(open(parent))
    assert len(open(instance).read().split()) == len(sides)
    for place in random.Random(seed).sample(range(len(sides)), int(count)):
        sides[place] = not sides[place]
    print(json.dumps(sides))
"""
LINE_UP = """
[problem]
name = "partition"
read = "heaps.py:load"
cost = "heaps.py:difference"
features = "heaps.py:size"

[[arms]]
name = "toss"
function = "heaps.py:toss"
bias = { between = [0.1, 0.9] }

[[arms]]
name = "flips"
command = ["{python}", "-S", "heaps.py", "{instance}", "{seed}", "{count}", "{parents}"]
count = { one_of = [1, 2] }
parents = 1
"""
heaps = {"__name__": "heaps"}
exec(SOLVERS, heaps)
toss, flip, difference = heaps["toss"], heaps["flip"], heaps["difference"]
PARTITION = portfolio.own_problem(read=heaps["load"], cost=difference, features=heaps["size"])
ARMS = [arm(toss, bias=between(0.1, 0.9)), arm(flip, parents=1)]


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("sets").mkdir()
    write(tmp_path, "heaps.py", SOLVERS)
    write(tmp_path, "heaps.toml", LINE_UP)
    write(tmp_path, "sets/odd.json", "1 2 4 8")
    rng = random.Random(1)
    write(tmp_path, "large.txt", " ".join(str(rng.randrange(10**9)) for _ in range(30)))
    return write(tmp_path, "sets/five.csv", NUMBERS)


def test_a_file_is_read_solved_and_recounted_by_the_users_code(files):
    result = portfolio.solve(
        files, 300, problem=PARTITION, arms=ARMS, allocator="round-robin", out="o", **HERE
    )
    assert (result.instance, result.cost, result.features) == ("five", 0, (5.0,))
    assert result.solution["payload"] in ([True] * 3 + [False] * 2, [False] * 3 + [True] * 2)
    assert portfolio.check(files, result.saved, problem=PARTITION) == 0
    assert portfolio.check(files, [True] * 5, problem=PARTITION) == 30
    with Path("o/runs.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert all((row["bias"] == "") == (row["arm"] == "flip") for row in rows)
    assert {row["role"] for row in rows} == {"fresh", "seeded"}


@pytest.mark.slow
def test_the_result_is_the_same_on_processes_and_after_an_interrupt(files, monkeypatch):
    options = {"problem": PARTITION, "arms": ARMS}
    whole = outcome(portfolio.solve("large.txt", 120, **options, **HERE))
    monkeypatch.setattr("portfolio.engine.progress._INTERVAL", 0)
    monkeypatch.setattr("portfolio.engine.executor._TICK", 1e-4)

    def interrupt(progress):
        if progress.runs >= 20:
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(portfolio.Interrupted):
        portfolio.solve("large.txt", 120, out="o", on_progress=interrupt, **options, **HERE)
    Path("large.txt").unlink()
    with pytest.raises(InputError, match="had a read and a cost function"):
        portfolio.resume("o", arms=ARMS)
    assert outcome(portfolio.resume("o", **options)) == whole


@pytest.mark.slow
def test_a_line_up_file_says_it_all_for_functions_and_commands(cli, files):
    in_process = "--backend", "threading"
    status, out, err = cli(
        "solve",
        files,
        "--problem",
        "heaps.toml",
        "--budget",
        12,
        "--out",
        "o",
        "--json",
        *in_process,
    )
    assert status == 0, err
    result = json.loads(out)
    assert (result["problem"], result["instance"]) == ("partition", "five")
    assert all(arm["runs"] and not arm["failures"] for arm in result["arms"])
    assert result["arms"][1]["parameters"]["count"] in (1, 2)
    assert (
        f"cost: {result['cost']}"
        in cli("check", files, "o/payload.json", "--problem", "heaps.toml")[1]
    )
    assert cli("resume", "o", "--budget", 14)[0] == 2
    assert cli("resume", "o", "--budget", 14, "--arms", "heaps.toml", *in_process)[0] == 0
    assert cli("solve", files, "--arms", "heaps.toml", "--budget", 1, *in_process)[0] == 0
    assert "name an instance's file" in cli("solve", "heaps.toml")[2]


@pytest.mark.slow
def test_a_batch_and_a_comparison_take_a_folder_of_files(files):
    options = {"problem": PARTITION, "arms": ARMS, "workers": 1}
    batch = portfolio.batch("sets", 300, allocator="round-robin", **options)
    assert {Path(row.file).name: row.cost for row in batch.results} == {
        "five.csv": 0,
        "odd.json": 1,
    }
    assert portfolio.batch("sets", 300, allocator="round-robin", **options).solved_now == 0
    options["arms"] = [ARMS[0], arm(toss, name="fair")]
    compared = portfolio.compare("sets", ["round-robin"], 5, repeats=3, plots=False, **options)
    assert {row["instance"] for row in compared.results} == {"five", "odd"}


def test_a_false_cost_is_recounted_and_an_invalid_solution_is_lost():
    def boast(numbers, seed):
        numbers.clear()
        return -1, [True] * 5

    def short(numbers, seed):
        return 0, [True]

    def bare(numbers, seed):
        return 0

    solvers = [boast, short, bare]
    result = portfolio.optimise(solvers, 30, instance=[4, 5, 6, 7, 8], cost=difference, **HERE)
    assert (result.cost, result.winner) == (30, "boast")
    assert "the cost function raised ValueError" in result.arms[1].error
    assert "gave only a cost" in result.arms[2].error


def test_initial_is_recounted_and_becomes_a_parent():
    def lower(seed, parents):
        return np.maximum(parents[0] - 1, 0)

    options = {"cost": np.sum, "window": 1, **HERE}
    first = portfolio.optimise([arm(lower, parents=1)], 3, initial=np.array([9, 2]), **options)
    assert (first.cost, first.solution["payload"].tolist()) == (6, [6, 0])
    assert portfolio.optimise([arm(lower, parents=1)], 2, initial=first, **options).cost == 4
    with pytest.raises(InputError, match="every arm needs parents"):
        portfolio.optimise([arm(lower, parents=1)], **options)


@pytest.mark.parametrize(
    ("maximise", "answer", "status", "bound"),
    [
        (False, (5, "x", 3), "feasible", 3),
        (False, (5, "x", 5), "optimal", 5),
        (False, (5, "x", 6), "feasible", None),
        (True, {"cost": 5, "bound": 7}, "feasible", 7),
        (True, {"cost": 5, "bound": 5}, "optimal", 5),
        (True, {"cost": 5, "bound": 4}, "feasible", None),
        (False, {"bound": float("inf")}, "infeasible", None),
        (True, {"bound": float("inf")}, "unknown", None),
    ],
)
def test_an_arm_may_return_a_bound(maximise, answer, status, bound):
    result = portfolio.optimise([lambda seed: answer], 3, maximise=maximise, **HERE)
    assert (result.status, result.lower_bound) == (status, bound)


def test_a_function_is_told_its_time():
    def needs(seed, seconds):
        return seconds

    def may_take(seed, seconds=7):
        return seconds

    def told(solver, **options):
        return portfolio.optimise([solver], 4, workers=2, **options, **HERE).cost

    # Each worker makes two runs, and the time of a third is kept for starting up.
    assert told(needs, time_limit=900) == told(may_take, time_limit=900) == 300
    assert (told(needs), told(may_take), told(arm(needs, seconds=5), time_limit=900)) == (1, 7, 5)


def test_a_function_on_one_of_our_problems_gets_parameters_and_parents():
    def reverse(problem, seed, parents, length):
        tour = parents[0]
        return tour[:length][::-1] + tour[length:]

    arms = ["nearest-2opt", arm(reverse, parents=1, length=one_of(2, 3))]
    options = {"effort": 0.001, "window": 1, "allocator": "round-robin", **HERE}
    result = portfolio.solve(EXAMPLES / "clusters1000.tsp", 120, arms=arms, **options)
    assert result.arms[1].runs and not result.arms[1].failures


def test_our_arms_take_the_same_ranges():
    spec = arm("tabu", tenure=between(2, 12))
    result = portfolio.solve(EXAMPLES / "jobshop15x15.txt", 4, arms=[spec], effort=0.01)
    assert result.winner == "tabu:tenure=2~12"
    assert 2 <= result.parameters["tenure"] <= 12


@pytest.mark.parametrize(
    ("solvers", "options", "message"),
    [
        ([toss], {}, r"toss takes \(numbers, seed, bias\), but would be called with \(seed\)"),
        ([lambda seed: 1], {"instance": []}, r"called with \(instance, seed\)"),
        ([arm(toss, heat=between(1, 2))], {"instance": []}, "unexpected keyword argument 'heat'"),
        ([flip], {"instance": []}, "missing a required argument: 'parents'"),
        ([toss], {"instance": [], "cost": lambda x: 1}, "the cost function takes"),
        ([toss], {"instance": [], "features": lambda x: "big"}, "the features must be"),
        ([toss], {"instance": [], "features": lambda x: 1 / 0}, "raised ZeroDivisionError"),
        ([toss], {"instance": [], "initial": [1]}, "give the problem a cost function"),
    ],
)
def test_code_that_does_not_fit_gets_one_line_before_any_search(solvers, options, message):
    with pytest.raises(InputError, match=message):
        portfolio.optimise(solvers, **options)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[0.1, 0.9]", "[0.9, 0.1]", "bias of toss: a range's low end 0.9 is above"),
        ("[0.1, 0.9]", "[0.1]", "write bias of toss as"),
        ('"{count}", ', "", "its command has no {count}"),
        ("parents = 1", "", "give it parents = 1"),
        ("parents = 1", "parents = 0.5", "must be a whole number"),
        ("heaps.py:load", "heaps.py:lode", "cannot be loaded"),
        ("heaps.py:load", "heaps.py:size", "five.csv: the read function raised TypeError"),
        ("features =", "feature =", "and no feature"),
    ],
)
def test_a_mistake_in_a_line_up_gets_one_line(cli, files, old, new, message):
    Path("heaps.toml").write_text(LINE_UP.replace(old, new))
    status, _, err = cli("solve", files, "--problem", "heaps.toml")
    assert (status, err.count("\n")) == (2, 1)
    assert message in err


ATOMS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text()


@given(
    st.recursive(
        ATOMS | st.sets(ATOMS) | st.frozensets(ATOMS),
        lambda items: st.lists(items) | st.tuples(items, items) | st.dictionaries(ATOMS, items),
        max_leaves=8,
    )
)
def test_pythons_containers_come_back_whole_without_any_pickle(payload):
    assert payloads.payload_in(payloads.packed(1, payload, b"one"), b"another") == payload


@dataclass
class Design:
    width: int


def test_a_pickle_is_opened_only_by_the_solve_that_made_it():
    packed = payloads.packed(1, Design(3), b"one")
    assert payloads.payload_in(packed, b"one") == Design(3)
    with pytest.raises(payloads.Sealed):
        payloads.payload_in(packed, b"two")


def test_the_seed_goes_to_the_parameter_of_that_name():
    def late(numbers, steps=3, seed=None):
        return steps, seed

    def swapped(seed, numbers):
        return 0

    result = portfolio.optimise([late], 1, instance=[1], **HERE)
    assert result.cost == 3
    assert result.solution["payload"] > 0
    with pytest.raises(InputError, match=r"swapped takes \(seed, numbers\)"):
        portfolio.optimise([swapped], 1, instance=[1], **HERE)


def test_mistaken_solvers_are_refused():
    with pytest.raises(InputError, match="must be a function"):
        portfolio.optimise([toss([1], 1)], 1, **HERE)
    with pytest.raises(InputError, match="runs no-such-program, which is no program here"):
        portfolio.optimise([["no-such-program", "{seed}"]], 1)
    with pytest.raises(InputError, match="only solvers of your own"):
        portfolio.optimise(["tabu"], 1, **HERE)


def test_choices_may_be_one_list():
    assert one_of([1, 2]) == one_of(range(1, 3)) == one_of(1, 2)


def test_a_parent_that_is_only_a_cost_is_named_as_the_cause():
    arms = [lambda numbers, seed: 3, arm(flip, parents=1)]
    result = portfolio.optimise(arms, 20, instance=[1], allocator="round-robin", **HERE)
    assert "its parent is only a cost" in result.arms[1].error


def test_an_object_is_saved_with_all_that_it_holds(tmp_path):
    @dataclass
    class Heap:
        numbers: np.ndarray

    class Split:
        def __init__(self):
            self.heaps = {(0, 1): Heap(np.arange(2000))}

    result = portfolio.optimise([lambda seed: (1, Split())], 1, out=tmp_path / "o", **HERE)
    saved = json.loads(Path(result.saved).read_text())
    assert saved == {"heaps": {"(0, 1)": {"numbers": list(range(2000))}}}

    ring = Split()
    ring.heaps = ring
    assert portfolio.optimise([lambda seed: (1, ring)], 1, **HERE).cost == 1


def test_resuming_takes_the_cost_function_and_refuses_another_instance(tmp_path):
    def heaviest(graph, seed):
        return max(graph["edges"].values())

    def graph(weight):
        return {"edges": {("a", "b"): weight}, "nodes": {"a", "b"}, "x": np.eye(2), "o": object()}

    out = tmp_path / "o"
    portfolio.optimise([heaviest], 2, instance=graph(5), out=out, **HERE)
    with pytest.raises(InputError, match="the instance has changed"):
        portfolio.resume(out, 4, arms=[heaviest], instance=graph(1), **HERE)
    assert portfolio.resume(out, 4, arms=[heaviest], instance=graph(5), **HERE).runs == 4

    out = tmp_path / "counted"
    options = {"instance": [1, 2, 4], **HERE}
    portfolio.optimise([toss], 2, cost=difference, out=out, **options)
    with pytest.raises(InputError, match="pass it as `cost`"):
        portfolio.resume(out, 4, arms=[toss], **options)
    assert portfolio.resume(out, 4, arms=[toss], cost=difference, **options).runs == 4


def test_a_secret_that_a_solver_repeats_in_its_error_is_not_saved(tmp_path):
    def ask(seed, api_key):
        raise OSError(f"401 for /solve?k={api_key}")

    complain = ["sh", "-c", "echo unknown $0 $1 >&2; exit 2", "--token", "hunter3"]
    solvers = [arm(ask, api_key="hunter2"), complain]
    result = portfolio.optimise(solvers, 4, allocator="round-robin", out=tmp_path / "o", **HERE)
    assert "401 for /solve?k=***" in result.notes[0]
    assert "unknown --token ***" in result.notes[1]
    saved = [file.read_bytes() for file in (tmp_path / "o").iterdir()]
    assert saved and not any(b"hunter" in content for content in saved)


def test_loading_tells_instances_of_one_name_apart(tmp_path):
    for place, numbers in enumerate([[1, 2], [1, 2], [1, 3]]):
        portfolio.optimise([toss], 1, instance=numbers, out=tmp_path / str(place), **HERE)
    first, second, third = (row["instance"] for row in portfolio.load(tmp_path).runs)
    assert first == second != third
