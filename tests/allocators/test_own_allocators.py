import json
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import EXAMPLES, outcome, write

import portfolio
from portfolio.allocators.plain_allocator import PlainAllocator
from portfolio.solving.own_allocator import allocator_spec, split_allocators

SHOP = EXAMPLES / "jobshop15x15.txt"
QUICK = {"arms": "tabu,shortest-first,relink", "effort": 0.01}
SOURCE = """
import random

class Mine:
    def __init__(self, arms, budget, seed, Fails_At=None):
        self.random, self.totals = random.Random(seed), [0.0] * arms
        self.calls, self.fails_at = 0, Fails_At

    def ask(self, available):
        self.count()
        offered = [arm for arm, flag in enumerate(available) if flag]
        return min(self.random.choices(offered, k=2), key=self.totals.__getitem__)

    def tell(self, arm, cost, work):
        self.count()
        self.totals[arm] += cost

    def count(self):
        self.calls += 1
        if self.calls == self.fails_at:
            raise KeyError("tired")
"""


class Last:
    def __init__(self, arms, budget, seed):
        self.told = []

    def ask(self, available):
        return np.flatnonzero(available)[-1]

    def tell(self, arm, cost, work):
        self.told.append((arm, cost, work))


class Unseeded(Last):
    def ask(self, available):
        return random.SystemRandom().choice(np.flatnonzero(available))


def mine(folder, source=SOURCE):
    """Its path has capitals, a comma and a space."""
    (folder / "My,New Rules").mkdir(exist_ok=True)
    return f"{write(folder, 'My,New Rules/Rules.py', source)}:Mine"


def test_a_class_chooses_the_runs():
    result = portfolio.solve(SHOP, 9, allocator=Last, arms="tabu,shortest-first", effort=0.01)
    assert ([arm.runs for arm in result.arms], result.allocator) == ([0, 9], "Last")
    assert portfolio.allocator(3, 10, Last).ask([True, True, False]) == 1


@pytest.mark.slow
@pytest.mark.parametrize("call", [61, 62])  # one is a tell, and one an ask
def test_a_failure_loses_nothing_and_the_mended_class_goes_on_exactly(cli, tmp_path, call):
    name = mine(tmp_path)
    unbroken = portfolio.solve(SHOP, 60, allocator=name, workers=1, **QUICK)
    broken = portfolio.solve(SHOP, 60, allocator=f"{name}:Fails_At={call}", out="o", **QUICK)
    assert broken.stopped_by == "error" and 20 < broken.runs < 60 and broken.saved.exists()
    assert "KeyError: 'tired' (Rules.py, line" in broken.notes[0]
    for wrong in [], ["--allocator", "ucb1"]:
        status, _, err = cli("resume", "o", *wrong)
        assert status == 2 and "name it again with --allocator" in err
    status, out, err = cli("resume", "o", "--allocator", name, "--json")
    assert (status, err) == (0, "") and outcome(json.loads(out)) == outcome(unbroken)


def test_a_record_never_runs_the_file_that_it_names(tmp_path):
    portfolio.solve(SHOP, 4, allocator=mine(tmp_path), out=tmp_path / "o", **QUICK)
    mine(tmp_path, "raise SystemExit('was run')")
    assert len(portfolio.load(tmp_path / "o").runs) == portfolio.resume(tmp_path / "o").runs == 4


def test_a_class_that_chooses_otherwise_is_led_through_the_log_once():
    own, notes = allocator_spec(Unseeded, 100), []
    first, second, third = (PlainAllocator(own, 5, 100, 0, notes) for _ in range(3))
    runs = [(first.ask(), cost, 1.0) for cost in [None, *range(40)]]
    for run in runs:
        first.tell(*run)
    second.restore(first.snapshot())
    third.restore(second.snapshot())
    assert third._instance()._instance.told == runs and len(notes) == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("budget, seed, Fails", "seed, Fails", "in ask|when built with"),
        ("ask(self, available)", "ask(self)", r"failed in ask\(available\): TypeError"),
        ("cost, work)", "cost)", r"failed in tell\(arm, cost, work\)"),
        ("if flag]", "if not arm]", r"returned arm 0, which is not available.*\[3\]"),
        ("return min", "return -1 or min", "returned arm -1"),
        ("return min", "min", "returned None, not the number of an arm"),
        ("class Mine", "class Other", "Mine cannot be loaded"),
        ("import random", "import", "SyntaxError"),
    ],
)
@pytest.mark.parametrize("call", [portfolio.solve, portfolio.batch, portfolio.compare])
def test_a_class_that_does_not_fit_is_refused_before_any_search(tmp_path, call, old, new, message):
    source = SOURCE.replace(old, new).replace("self, arms, seed, Fails_At=None", "self, arms")
    keyword = "allocators" if call is portfolio.compare else "allocator"
    with pytest.raises(portfolio.InputError, match=message) as caught:
        call(SHOP, out=tmp_path / "o", **{keyword: mine(tmp_path, source)})
    assert "\n" not in str(caught.value) and not (tmp_path / "o").exists()


@pytest.mark.parametrize(
    ("given", "message"),
    [("no.py:A", "no such file"), ("no.py", "FILE.py:Class"), (Last(1, 1, 1), "not an instance")],
)
def test_what_is_no_class_is_refused(given, message):
    with pytest.raises(portfolio.InputError, match=message):
        portfolio.solve(SHOP, allocator=given)


def test_commas_part_allocators_but_not_their_parameters_or_paths(tmp_path):
    names = ["ucb1:c=1,d=2", f"{mine(tmp_path)}:a=1,b=2", "softmax"]
    assert split_allocators(",".join(names)) == names


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["threading", "loky", "dask"])
def test_a_batch_equals_its_solves_and_starts_again_after_an_edit(tmp_path, backend):
    name = mine(tmp_path)
    options = QUICK | {"allocator": name, "backend": backend, "workers": 1, "out": tmp_path / "o"}
    (row,) = portfolio.batch(SHOP, 20, **options).results
    saved = json.loads(Path(row.folder, "result.json").read_text())
    assert outcome(saved) == outcome(portfolio.solve(SHOP, 20, allocator=name, **QUICK))
    if backend == "threading":
        assert portfolio.batch(SHOP, 20, **options).solved_now == 0
        mine(tmp_path, SOURCE.replace("k=2", "k=3"))
        assert portfolio.batch(SHOP, 20, **options).solved_now == 1


@pytest.mark.slow
def test_a_class_in_a_script_has_the_same_version_in_each_process(tmp_path):
    show = "from portfolio.solving.own_allocator import *\nprint(allocator_spec(Mine, 9).version)"
    script = write(tmp_path, "script.py", SOURCE + show)
    assert len({subprocess.check_output([sys.executable, script]) for _ in range(2)}) == 1


def test_a_class_is_replayed_like_a_rule_and_again_after_an_edit(tmp_path):
    in_turn = SOURCE.replace(
        "offered = [", "self.turn = getattr(self, 'turn', -1) + 1; offered = ["
    )
    in_turn = in_turn.replace("return min", "return offered[self.turn % len(offered)]  # ")
    options = {"repeats": 5, "plots": False, "backend": "threading", "out": tmp_path / "o"}
    names = ["round-robin", mine(tmp_path, in_turn), Last]
    ours, own, last = portfolio.compare("trap", names, 20, **options).results
    assert (own.curve, last.allocator, last.share_on_best_arm) == (ours.curve, "Last", 0)
    mine(tmp_path)
    assert portfolio.compare("trap", names, 20, **options).results[1].curve != ours.curve
