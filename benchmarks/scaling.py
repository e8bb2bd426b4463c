"""What workers, records and large counts cost."""

import time
from statistics import median

import numpy as np

import portfolio
from benchmarks.harness import PORTFOLIO, ROOT, measure, publish, scratch_folder
from portfolio.core.arm import Arm, ArmOutput
from portfolio.core.plan import Plan
from portfolio.problems.generating import generate_text

TOUR, SHOP = ROOT / "instances/clusters1000.tsp", ROOT / "instances/jobshop15x15.txt"


def nap(seconds, job):
    time.sleep(seconds)
    return ArmOutput(np.array([job.seed % 10**6]))


class Naps:
    """A problem whose one arm only sleeps, to load the coordinator and nothing else."""

    kind = name = "naps"

    def __init__(self, seconds):
        self.seconds = seconds

    def cost(self, solution):
        return int(solution[0])

    def features(self):
        return []

    def describe(self, solution):
        return {}

    def plan(self, request):
        return Plan(self.seconds, [Arm("nap", "", nap)])


def seconds(problem, budget, **options) -> float:
    started = time.perf_counter()
    portfolio.solve(problem, budget, **options)
    return time.perf_counter() - started


def batch(*options: object):
    return measure(*PORTFOLIO, "batch", *options, "--out", scratch_folder(), "--json")


def small_files(count: int):
    folder = scratch_folder()
    for seed in range(count):
        (folder / f"{seed}.tsp").write_text(generate_text("tsp", 70, seed), encoding="utf-8")
    return folder


def scaling() -> None:
    rows = []
    # First, since a child's peak memory starts from the size of this process.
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
        each = seconds(towns, budget, effort=0.1, out=scratch_folder()) / budget
        rows.append([f"ms per short run at a budget of {budget}, recorded", f"{1000 * each:.2f}"])
    publish("scaling", ["measure", "result"], rows)


SUITES = {"scaling": scaling}
