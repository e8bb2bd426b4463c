"""What workers, records and large counts cost."""

import time
from pathlib import Path
from statistics import median

import numpy as np

import portfolio
from benchmarks.harness import PORTFOLIO, ROOT, Measured, measure, publish, scratch_folder
from portfolio.core.arm import Arm, ArmOutput, RunContext, Solution
from portfolio.core.errors import InputError
from portfolio.core.plan import Plan, PlanRequest
from portfolio.core.problem import Problem
from portfolio.io.text import Text
from portfolio.problems.generating import generate_text

TOUR = ROOT / "instances/clusters1000.tsp"
SHOP = ROOT / "instances/jobshop15x15.txt"


def nap(seconds: float, context: RunContext) -> ArmOutput:
    time.sleep(seconds)
    return ArmOutput(np.array([context.seed % 10**6]))


class Naps(Problem[float]):
    """A problem whose one arm only sleeps, to load the coordinator and nothing else.

    Its data is the seconds of a run, and a solution is its own cost.
    """

    family = kind = name = description = "naps"
    solution_key = "cost"
    files = ()

    def cost(self, solution: Solution) -> int:
        return int(solution[0])

    def describe(self, solution: Solution) -> dict[str, int]:
        return {"cost": self.cost(solution)}

    def render(self, solution: Solution) -> dict[str, str]:
        return {}

    def read_solution(self, text: Text) -> Solution:
        raise InputError("naps have no solution files")

    def arms(self) -> list[Arm]:
        return [Arm("nap", "sleeps", nap)]

    def plan(self, request: PlanRequest) -> Plan:
        return Plan(self.data, self.arms())


def seconds(problem: Path | Problem, budget: int, **options: object) -> float:
    """Return how long a solve takes in this process."""
    started = time.perf_counter()
    portfolio.solve(problem, budget, **options)
    return time.perf_counter() - started


def batch(*options: object) -> Measured:
    return measure(*PORTFOLIO, "batch", *options, "--out", scratch_folder(), "--json")


def small_files(count: int) -> Path:
    """Return a new folder of tours of 70 cities."""
    folder = scratch_folder()
    for seed in range(count):
        (folder / f"{seed}.tsp").write_text(generate_text("tsp", 70, seed), encoding="utf-8")
    return folder


def scaling() -> None:
    rows = []
    for count in 100, 1000:
        measured = batch(small_files(count), "--budget", 10)
        figures = f"{measured.seconds:.1f} s, {measured.megabytes:.0f} MB"
        rows.append([f"a batch of {count} files of 70 cities, budget 10; largest process", figures])
    for path, budget in (TOUR, 500), (SHOP, 200):
        seconds(path, 30)
        ratio = seconds(path, budget, workers=1) / seconds(path, budget, workers=2)
        rows.append([f"two workers against one, a solve of {path.stem} (API)", f"{ratio:.2f}x"])
    one, two = (batch(TOUR, "--seeds", 8, "--workers", workers).seconds for workers in (1, 2))
    rows.append(
        ["two workers against one, a batch of 8 solves (whole process)", f"{one / two:.2f}x"]
    )
    ratios = [seconds(TOUR, 500, out=scratch_folder()) / seconds(TOUR, 500) for _ in range(5)]
    rows.append(
        ["time added by the record and result files (median of 5)", f"{median(ratios) - 1:.1%}"]
    )
    busy = portfolio.solve(Naps(1.0), 640, workers=64, window=128).busy
    rows.append(["64 threads on sleeping runs of 1 s, busy", f"{busy:.0%}"])
    for backend, budget in ("threading", 20_000), ("loky", 5000), ("dask", 1000):
        marks = []
        portfolio.solve(Naps(0.0), budget, backend=backend, on_progress=marks.append)
        first, *_, last = (mark for mark in marks if mark.runs)
        rate = (last.runs - first.runs) / (last.seconds - first.seconds)
        rows.append([f"empty runs a second through one coordinator, {backend}", f"{rate:.0f}"])
    towns = portfolio.read(small_files(1) / "0.tsp")
    for budget in 1000, 100_000:
        # The default line-up would end these solves early, with a proof.
        arms = "greedy-lk3,nearest-lk3"
        result = portfolio.solve(towns, budget, arms=arms, effort=0.1, out=scratch_folder())
        assert result.runs == budget
        each = result.seconds / budget
        rows.append([f"ms per short run at a budget of {budget}, recorded", f"{1000 * each:.2f}"])
    publish("scaling", ["measure", "result"], rows)


SUITES = {"scaling": scaling}
