import json
import random
import re
import runpy
import shlex
import shutil
import sys
import threading
import time

import psutil
import pytest
from support import EXAMPLES, ROOT, launch, outcome, wait_until, write

import portfolio

SOLVERS = ROOT / "solvers"
CITIES = EXAMPLES / "clusters1000.tsp"
#: Starts a child that leaves the process group, notes both ids, and waits.
SLEEPER = """
import os, subprocess, sys, time
child = subprocess.Popen(["sleep", "99"], start_new_session=True)
open("ids", "w").write(f"{os.getpid()} {child.pid}")
time.sleep(99)
"""


def line_up(folder, script, *arguments, more=""):
    write(folder, "s.py", script)
    command = json.dumps(["{python}", "s.py", *arguments])
    return write(folder, "l.toml", f'[[arms]]\nname = "mine"\ncommand = {command}\n{more}')


@pytest.mark.parametrize("file", sorted(SOLVERS.glob("*.toml")), ids=lambda file: file.name)
def test_each_line_up_runs_as_its_comment_says(cli, tmp_path, file):
    for folder in SOLVERS, EXAMPLES:
        shutil.copytree(folder, tmp_path / folder.name)
    command = shlex.split(re.search(r"#   portfolio (.*)", file.read_text())[1])
    status, out, _ = cli(*command, "--effort", 0.05, "--json")
    assert status == 0 and all(arm["best"] for arm in json.loads(out).get("arms", ()))


def test_the_python_example(monkeypatch):
    monkeypatch.syspath_prepend(SOLVERS)
    monkeypatch.setenv("PYTHONPATH", str(SOLVERS))
    names = runpy.run_path(str(SOLVERS / "from_python.py"))
    values = sys.modules["knapsack"].VALUES
    assert names["best"].cost == sum(values[item] for item in names["best"].solution["payload"])


@pytest.mark.parametrize(
    ("script", "error"),
    [
        ("print(1, 2, 2)", "invalid solution: stop 2 is visited more than once"),
        ("print('no idea')", "invalid solution: its output, line 1: expected a number"),
        ("raise SystemExit('no licence')", "ended with status 1: no licence"),
    ],
)
def test_a_bad_command_is_dropped_and_the_solve_goes_on(tmp_path, script, error):
    arms = line_up(tmp_path, script, more='[[arms]]\nname = "greedy-lk3"\n')
    result = portfolio.solve(CITIES, 12, arms=arms, effort=0.1, window=2)
    assert error in result.arms[0].error and result.arms[1].runs >= 10


@pytest.mark.parametrize("limit", ["timeout", "time limit"])
def test_a_command_is_ended_with_its_children(tmp_path, limit):
    arms = line_up(tmp_path, SLEEPER, more="timeout = 2" * (limit == "timeout"))
    result = portfolio.solve(CITIES, 1, arms=arms, time_limit=None if limit == "timeout" else 4)
    assert ("timeout of 2 s" in str(result.arms[0].error)) == (limit == "timeout")
    ids = list(map(int, (tmp_path / "ids").read_text().split()))
    wait_until(
        lambda: (
            not any(each.pid in ids and each.status() != "zombie" for each in psutil.process_iter())
        ),
        20,
    )


def test_words_of_a_command_reach_it_as_they_are(tmp_path):
    script = "import sys; print(sys.argv[1]); print(7)"
    file = line_up(tmp_path, script, "$(touch x); {other} *", more="[problem]")
    result = portfolio.solve(file, 1)
    assert (result.cost, result.solution["payload"]) == (7, "$(touch x); {other} *")


def test_a_function_gives_a_schedule_that_is_checked():
    def in_turn(problem, seed):
        return [{"job": 0, "start": 0}, {"job": 1, "start": 2}]

    def at_once(problem, seed):
        return {"schedule": [{"job": 0, "start": 0}, {"job": 1, "start": 0}]}

    result = portfolio.solve(portfolio.tardiness([2, 3], [2, 3]), 4, arms=[in_turn, at_once])
    assert (result.cost, result.winner) == (2, "in_turn") and "invalid" in result.arms[1].error


def test_any_problem_keeps_its_best_payload_on_any_back_end():
    def wide(seed):
        return (score := random.Random(seed).gauss(95, 8)), {score}

    solvers = {
        "narrow": lambda seed: random.Random(seed).gauss(100, 1),
        "wide": wide,
        "none": lambda seed: None,
    }
    results = [
        portfolio.optimise(solvers, 300, maximise=True, backend=b) for b in (None, "threading")
    ]
    assert outcome(results[0]) == outcome(results[1])
    best = results[0]
    assert best.solution["payload"] == {best.cost} and best.cost == best.arms[1].best > 110
    assert best.arms[1].runs > 200
    reached = portfolio.optimise(solvers, 300, maximise=True, target=105, backend="threading")
    assert reached.stopped_by == "target" and reached.cost >= 105


def test_under_a_time_limit_a_slow_arm_gets_fewer_runs():
    def slow(seed):
        time.sleep(0.1)
        return quick(seed)

    def quick(seed):
        return random.Random(seed).random()

    options = {"backend": "threading", "workers": 2}
    result = portfolio.optimise([slow, quick], 300, time_limit=600, **options)
    assert result.arms[0].runs < 60 and result.runs == 300
    assert "judged per second" in portfolio.optimise([slow, quick], 4, **options).notes[0]


def test_a_run_that_takes_long_holds_up_no_other():
    release, made = threading.Event(), []

    def quick(seed):
        made.append(seed)
        if len(made) == 50:
            release.set()
        return 1

    def slow(seed):
        return 0 if release.wait(30) else None

    result = portfolio.optimise([slow, quick], 60, time_limit=600, backend="threading", workers=2)
    assert result.arms[0].best == result.cost == 0 and result.arms[0].mean == 0 and len(made) >= 50


def test_a_function_cannot_change_what_its_solution_is_checked_against():
    def careless(problem, seed):
        problem.instance.due[:] = 99
        return [{"job": 0, "start": 0}, {"job": 1, "start": 2}]

    assert portfolio.solve(portfolio.tardiness([2, 3], [2, 3]), 1, arms=[careless]).cost == 2


def test_what_a_function_prints_stays_out_of_the_json_and_its_payload_is_whole(tmp_path):
    write(
        tmp_path, "f.py", "print('hi')\ndef run(seed):\n    print('ho')\n    return 1, {(0, 1): 2}"
    )
    write(tmp_path, "p.toml", '[problem]\n[[arms]]\nname = "f"\nfunction = "f.py:run"')
    out, _ = launch("solve", "p.toml", "--budget", 2, "--json", cwd=tmp_path).communicate()
    assert json.loads(out)["solution"]["payload"] == {"(0, 1)": 2}


def test_a_batch_solves_again_when_the_solver_has_changed(tmp_path):
    file, known = (
        line_up(tmp_path, "", more='[problem]\ngoal = "max"'),
        write(tmp_path, "k.csv", "name,best\nl,10"),
    )
    for score in 8, 10:
        write(tmp_path, "s.py", f"print({score})")
        (row,) = portfolio.batch(file, 1, arms="mine", best_known=known, out=tmp_path / "b").results
        assert (row.cost, row.gap) == (score, 100 - 10 * score)


def test_a_batch_runs_functions_as_a_solve_does(tmp_path):
    file = SOLVERS / "knapsack.toml"
    (row,) = portfolio.batch(file, 12, arms="careful,bold", out=tmp_path).results
    assert row.cost == portfolio.solve(file, 12, arms="careful,bold").cost


def test_a_record_runs_only_what_the_line_up_still_says(tmp_path):
    file = line_up(tmp_path, "import sys; print(sys.argv[1])", "{seed}", more="[problem]")
    first = portfolio.solve(file, 2, out=tmp_path / "a")
    assert portfolio.resume(tmp_path / "a", 4).cost <= first.cost
    tours = line_up(tmp_path, "print(*range(1, 1001))")
    portfolio.solve(CITIES, 1, arms=tours, combine=False, out=tmp_path / "b")
    assert portfolio.resume(tmp_path / "b", 2).arms[0].runs == 2
    line_up(tmp_path, "", "changed")
    for folder in "ab":
        with pytest.raises(portfolio.InputError, match="has changed"):
            portfolio.resume(tmp_path / folder, 9)
        assert portfolio.report(tmp_path / folder).is_file()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('command = ["no-such-program"]', "no program here"),
        ("command = []", "a list of words"),
        ('function = "absent.py:solve"', "cannot be loaded"),
        ('function = "solve"', "file.py:name"),
        ('command = "{python}"\ntimeout = 0', "timeout of mine"),
        ('command = "{python}"\ntimout = 9', "takes no timout"),
    ],
)
def test_a_bad_line_up_is_refused_before_any_run(tmp_path, keys, message):
    arms = write(tmp_path, "l.toml", f'[[arms]]\nname = "mine"\n{keys}')
    with pytest.raises(portfolio.InputError, match=message):
        portfolio.solve(CITIES, arms=arms)
