import csv
import json
import random
import re
import runpy
import shlex
import shutil
import sys
import threading
import time
from statistics import fmean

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


@pytest.mark.slow
@pytest.mark.parametrize("file", sorted(SOLVERS.glob("*.toml")), ids=lambda file: file.name)
def test_each_line_up_runs_as_its_comment_says(cli, tmp_path, file):
    for folder in SOLVERS, EXAMPLES:
        shutil.copytree(folder, tmp_path / folder.name)
    command = shlex.split(re.search(r"#   portfolio (.*)", file.read_text())[1])
    status, out, _ = cli(*command, "--effort", 0.05, "--json")
    if command[0] == "batch":
        first = json.loads(out)["results"][0]
        out = (tmp_path / first["folder"] / "result.json").read_text()
    arms, found = ("fits", "feasible") if command[0] == "compare" else ("arms", "best")
    arms = json.loads(out)[arms]
    assert status == 0 and len(arms) >= file.read_text().count("[[arms]]") > 0
    assert [arm for arm in arms if not arm[found] or arm.get("error")] == []


@pytest.mark.slow
def test_the_python_example(monkeypatch):
    monkeypatch.syspath_prepend(SOLVERS)
    monkeypatch.setenv("PYTHONPATH", str(SOLVERS))
    names = runpy.run_path(str(SOLVERS / "from_python.py"))
    values = sys.modules["knapsack"].VALUES
    assert names["best"].cost == sum(values[item] for item in names["best"].solution["payload"])


@pytest.mark.slow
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
    result = portfolio.solve(CITIES, 14, arms=arms, effort=0.1, window=2)
    assert error in result.arms[0].error and result.arms[1].runs >= 10


@pytest.mark.slow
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


@pytest.mark.slow
def test_a_function_gives_a_schedule_that_is_checked():
    def in_turn(problem, seed):
        return [{"job": 0, "start": 0}, {"job": 1, "start": 2}]

    def at_once(problem, seed):
        return {"schedule": [{"job": 0, "start": 0}, {"job": 1, "start": 0}]}

    result = portfolio.solve(portfolio.tardiness([2, 3], [5, 3]), 4, arms=[in_turn, at_once])
    assert (result.cost, result.winner) == (2, "in_turn") and "invalid" in result.arms[1].error


@pytest.mark.slow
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


@pytest.mark.slow
def test_what_a_function_prints_stays_out_of_the_json_and_its_payload_is_whole(tmp_path):
    write(
        tmp_path, "f.py", "print('hi')\ndef run(seed):\n    print('ho')\n    return 1, {(0, 1): 2}"
    )
    write(tmp_path, "p.toml", '[problem]\n[[arms]]\nname = "f"\nfunction = "f.py:run"')
    out, _ = launch("solve", "p.toml", "--budget", 2, "--json", cwd=tmp_path).communicate()
    assert json.loads(out)["solution"]["payload"] == {"(0, 1)": 2}


@pytest.mark.slow
def test_a_batch_solves_again_when_the_solver_has_changed(tmp_path):
    file, known = (
        line_up(tmp_path, "", more='[problem]\ngoal = "max"'),
        write(tmp_path, "k.csv", "name,best\nl,10"),
    )
    for score in 8, 10:
        write(tmp_path, "s.py", f"print({score})")
        (row,) = portfolio.batch(file, 1, arms="mine", best_known=known, out=tmp_path / "b").results
        assert (row.cost, row.gap) == (score, 100 - 10 * score)


@pytest.mark.slow
def test_a_batch_runs_functions_as_a_solve_does(tmp_path):
    file = SOLVERS / "knapsack.toml"
    (row,) = portfolio.batch(file, 12, arms="careful,bold", out=tmp_path).results
    assert row.cost == portfolio.solve(file, 12, arms="careful,bold").cost


@pytest.mark.slow
@pytest.mark.parametrize("is_own_problem", [True, False])
def test_a_record_runs_no_code_unless_it_is_named_again(cli, tmp_path, is_own_problem):
    answer = "given[0]" if is_own_problem else "range(1, 1001)"
    script = f"open('imported', 'w').close()\ndef run(*given, api_key):\n return {answer}"
    write(tmp_path, "s.py", script)
    arm = '[[arms]]\nname = "mine"\nfunction = "s.py:run"\napi_key = "hunter2"\n'
    file = write(tmp_path, "l.toml", f"[problem]\n{arm}" if is_own_problem else arm)
    what = [file] if is_own_problem else [CITIES, "--arms", file, "--no-combine"]
    assert cli("solve", *what, "--budget", 2, "--out", "a")[0] == 0
    assert cli("batch", *what, "--budget", 2, "--out", "b")[0] == 0
    write(tmp_path, "s.py", script + "\n")
    (tmp_path / "imported").unlink()

    status, _, err = cli("resume", "a", "--budget", 4)
    assert status == 2 and "--arms FILE.toml" in err
    assert cli("resume", "a")[0] == cli("report", "a")[0] == 0
    assert not (tmp_path / "imported").exists()

    assert json.loads(cli("resume", "a", "--budget", 4, "--arms", file, "--json")[1])["runs"] == 4
    write(tmp_path, "l.toml", file.read_text().replace("hunter2", "other"))
    assert "has changed" in cli("resume", "a", "--budget", 9, "--arms", file)[2]

    for saved in (path for path in tmp_path.glob("[ab]/**/*") if path.is_file()):
        assert b"hunter2" not in saved.read_bytes()


def test_python_functions_resume_when_they_are_passed_again(tmp_path):
    def mine(seed):
        return seed % 1000

    portfolio.optimise([mine], 3, out=tmp_path, backend="threading")
    resumed = portfolio.resume(tmp_path, 9, arms=[mine], backend="threading")
    assert resumed.cost == portfolio.optimise([mine], 9, backend="threading").cost


@pytest.mark.slow
@pytest.mark.parametrize("solver", ['function = "s.py:run"', 'command = ["{python}", "s.py"]'])
@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_an_edited_helper_module_is_run_and_old_results_are_not_reused(tmp_path, solver, backend):
    script = "def run(seed):\n from parts import value\n return value.VALUE\n"
    write(tmp_path, "s.py", script + "if __name__ == '__main__': print(run(0))")
    file = write(tmp_path, "p.toml", f'[problem]\n[[arms]]\nname = "mine"\n{solver}')
    (tmp_path / "parts").mkdir()
    write(tmp_path / "parts", "__init__.py", "")
    for value in 1, 22:
        write(tmp_path / "parts", "value.py", f"VALUE = {value}")
        assert portfolio.solve(file, 2, backend=backend).cost == value
        (row,) = portfolio.batch(file, 2, backend=backend, out=tmp_path / "b").results
        assert row.cost == value


def test_runs_of_an_own_problem_name_its_file_and_the_seed_that_the_solver_got(tmp_path):
    script = "import sys; print(sys.argv[1])"
    file = line_up(tmp_path, script, "{seed}", more='[problem]\nname = "cut"')
    result = portfolio.solve(file.rename(tmp_path / "graph.1.toml"), 3, out=tmp_path / "o")
    with (tmp_path / "o/runs.csv").open() as runs:
        rows = list(csv.DictReader(runs))
    assert (result.problem, [row["instance"] for row in rows]) == ("cut", ["graph.1"] * 3)
    assert [row["seed"] for row in rows] == [row["cost"] for row in rows]


@pytest.mark.slow
@pytest.mark.parametrize("first_run_fails", [True, False])
def test_an_arm_that_fails_now_and_then_keeps_its_share(first_run_fails):
    def share(chance, solve_seed):
        calls = []

        def wide(seed):
            calls.append(seed)
            is_unlucky = first_run_fails and len(calls) == 1
            if chance and (is_unlucky or random.Random(f"fails {seed}").random() < chance):
                raise OSError("the licence server is busy")
            return random.Random(seed).gauss(103, 6)

        def narrow(seed):
            return random.Random(seed).gauss(100, 1)

        options = {"seed": solve_seed, "backend": "threading", "workers": 1}
        result = portfolio.optimise([wide, narrow], 300, **options)
        assert result.arms[0].error is None
        assert ("wide failed in" in "".join(result.notes)) == (result.arms[0].failures > 0)
        return result.arms[0].runs / 300

    flaky, sound = (fmean(share(chance, seed) for seed in range(30)) for chance in (0.05, 0))
    assert flaky > sound - 0.05 > 0.5


@pytest.mark.slow
def test_when_every_arm_fails_that_is_the_reason_and_a_batch_tries_again(cli, tmp_path):
    file = line_up(tmp_path, "print(open('licence').read())", more="[problem]")
    status, out, _ = cli("solve", file, "--budget", 20, "--json")
    assert (status, json.loads(out)["stopped_by"]) == (1, "error")
    batch = "batch", file, "--budget", 2, "--json"
    assert cli(*batch)[0] == 1
    write(tmp_path, "licence", "7")
    status, out, _ = cli(*batch)
    (row,) = json.loads(out)["results"]
    assert (status, row["cost"], row["runs"]) == (0, 7, 2)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('command = ["no-such-program"]', "no program here"),
        ("command = []", "a list of words"),
        ('function = "absent.py:solve"', "cannot be loaded"),
        ('function = "solve"', "file.py:name"),
        ('command = "{python}"\ntimeout = 0', "timeout of mine"),
        ('command = "{python}"\ntimout = 9', "has a parameter timout"),
    ],
)
def test_a_bad_line_up_is_refused_before_any_run(tmp_path, keys, message):
    arms = write(tmp_path, "l.toml", f'[[arms]]\nname = "mine"\n{keys}')
    with pytest.raises(portfolio.InputError, match=message):
        portfolio.solve(CITIES, arms=arms)
