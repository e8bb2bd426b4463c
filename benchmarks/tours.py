"""Tours, beside fast-tsp, LKH-3 and OR-Tools, and at every size."""

import math
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import fmean

import numpy as np

import portfolio
from benchmarks.harness import (
    DOCS,
    PORTFOLIO,
    Instance,
    Measured,
    instances,
    measure,
    peer,
    publish,
    scratch_folder,
    solve,
    suites,
)
from benchmarks.tour_shapes import SMALL_SHAPES, SPARSE_SHAPES, distances, saved

RACED = ("fl1400", "rl1889", "pr2392", "fnl4461", "rl5915")
SEEDS = (0, 1, 2)
BRIEF = ("lin318", "pcb442", "rat575", "p654", "xql662", "u724", "uy734", "rat783", "pr1002")


def shuffled(instance: Instance, seed: int = 0) -> Path:
    """Write the cities in a random order: some files list them along an optimal tour."""
    read = portfolio.read(instance.path).instance
    if read.metric == "EXPLICIT" or len(read.fixed_edges):
        return instance.path
    points = np.random.default_rng(seed).permutation(read.data).tolist()
    rows = "".join(f"{i} {x} {y}\n" for i, (x, y) in enumerate(points, 1))
    header = f"NAME : a\nTYPE : TSP\nDIMENSION : {read.size}\nEDGE_WEIGHT_TYPE : {read.metric}\n"
    path = scratch_folder() / instance.path.name
    path.write_text(f"{header}NODE_COORD_SECTION\n{rows}EOF\n", encoding="utf-8")
    return path


def percent(gap: float) -> str:
    if gap == math.inf:
        return "none"
    if gap == 0:
        return "0"
    return f"{gap:.4f}" if gap < 0.1 else f"{gap:.2f}"


def _run(solver: str, limit: float, path: Path, seed: int) -> Measured:
    if solver == "portfolio":
        return solve(path, "--time-limit", limit, "--seed", seed)
    return peer(solver, path, limit, seed)


def race() -> None:
    raced = [instances("tsp")[name] for name in RACED]
    files = {(each, seed): shuffled(each, seed) for each in raced for seed in SEEDS}
    entries = [("portfolio", 2.5), ("portfolio", 5), ("portfolio", 20)]
    entries += [(name, limit) for name in ("fast-tsp", "LKH-3", "OR-Tools") for limit in (5, 20)]
    rows = []
    points = {}
    for name, limit in entries:
        # OR-Tools is too far off to need seeds. The peers that use one thread run two at a time.
        seeds = SEEDS[:1] if name == "OR-Tools" else SEEDS
        with ThreadPoolExecutor(2 if name in ("LKH-3", "OR-Tools") else 1) as pool:
            runs = {
                (each, seed): pool.submit(_run, name, limit, files[each, seed], seed)
                for each in raced
                for seed in seeds
            }
        gaps = [fmean(runs[each, seed].result().gap(each) for seed in seeds) for each in raced]
        seconds = fmean(run.result().seconds for run in runs.values())
        rows.append([name, limit, f"{seconds:.1f}", *map(percent, gaps), percent(fmean(gaps))])
        points.setdefault(name, []).append((seconds, fmean(gaps)))
    publish("tours-race", ["solver", "limit, s", "took, s", *RACED, "mean"], rows)
    plot(points)


def plot(points: dict[str, list[tuple[float, float]]]) -> None:
    from matplotlib.figure import Figure

    figure = Figure((6.4, 3.4), layout="constrained")
    axes = figure.subplots()
    for name, line in points.items():
        if all(gap < 1 for _, gap in line):
            axes.plot(*zip(*line, strict=True), marker="o", label=name)
    axes.set(xlabel="seconds, whole process", ylabel="mean % above optimal", xlim=0, ylim=0)
    axes.legend(frameon=False)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(DOCS / "tours.png", dpi=130)


def budget() -> None:
    rows = []
    for low, high in (1, 200), (201, 999), (1000, 2500):
        group = [each for each in instances("tsp").values() if low <= int(each.size) <= high]
        for label, options in ("fresh runs alone", ["--no-combine"]), ("with combining", []):
            results = [(each, solve(shuffled(each), "--budget", 500, *options)) for each in group]
            gaps = [measured.gap(each) for each, measured in results]
            busy = [m.output["busy"] for _, m in results if m.output["runs"] == 500]
            rows.append(
                [
                    f"{low} to {high}, {label}",
                    f"{gaps.count(0)} of {len(gaps)}",
                    percent(fmean(gaps)),
                    f"{fmean(m.seconds for _, m in results):.1f}",
                    f"{max(m.seconds for _, m in results):.1f}",
                    f"{1000 * fmean(m.seconds / int(each.size) for each, m in results):.1f}",
                    f"{fmean(busy):.0%}",
                ]
            )
    header = ["cities", "optimal", "mean gap", "mean s", "most s", "ms per city", "workers busy"]
    publish("tours-budget", header, rows)


def short() -> None:
    """Calls within one warm process. Each limit counts from before the problem is built."""
    import fast_tsp

    def ours(build, given, limit, seed):
        started = time.perf_counter()
        result = portfolio.solve(build(given), time_limit=limit, seed=seed, started=started)
        return result.solution["tour"]

    solvers = {
        "portfolio, points": lambda points, _, *how: ours(portfolio.points, points, *how),
        "portfolio, matrix": lambda _, legs, *how: ours(portfolio.matrix, legs, *how),
        "fast-tsp": lambda _, legs, limit, seed: fast_tsp.find_tour(legs, limit, max_threads=2),
    }
    rows = []
    for limit in 0.01, 0.02, 0.05:
        for label, solver in solvers.items():
            calls = [_timed_calls(solver, instances("tsp")[name], limit) for name in BRIEF]
            gaps, seconds = np.mean(calls, axis=1).T
            took = f"{1000 * seconds.mean():.0f}"
            summary = [gaps.mean(), np.median(gaps), gaps.max()]
            rows.append([label, round(1000 * limit), took, *map(percent, summary)])
    publish("tours-short", ["solver", "limit, ms", "took, ms", "mean gap", "median", "worst"], rows)


def _timed_calls(solver, instance: Instance, limit: float) -> list[tuple[float, float]]:
    """Return the gap and the seconds of a call for each of five seeds, after one to warm up."""
    cities = portfolio.read(instance.path).instance.data
    calls = []
    for seed in range(6):
        points = np.random.default_rng(seed).permutation(cities)
        legs = np.floor(distances(points) + 0.5).astype(np.int64)
        started = time.perf_counter()
        tour = solver(points, legs, limit, seed)
        seconds = time.perf_counter() - started
        calls.append((100 * (legs[tour, np.roll(tour, 1)].sum() / instance.best - 1), seconds))
    return calls[1:]


def proofs() -> None:
    groups = {
        f"TSPLIB, {kind}": [each.path for each in instances(kind).values() if int(each.size) <= 100]
        for kind in ("tsp", "atsp")
    }
    for label, shape in SMALL_SHAPES.items():
        groups[label] = [saved(shape(100, np.random.default_rng(seed))) for seed in range(5)]
    rows = []
    for label, paths in groups.items():
        results = [solve(path) for path in paths]
        proved = sum(measured.output["status"] == "optimal" for measured in results)
        seconds = [measured.seconds for measured in results]
        times = f"{fmean(seconds):.1f}", f"{max(seconds):.1f}"
        rows.append([label, f"{proved} of {len(paths)}", *times])
    publish("tours-proofs", ["instances", "proved", "mean s", "most s"], rows)


def sparse() -> None:
    rows = []
    for label, shape in SPARSE_SHAPES.items():
        results = [solve(saved(shape(1000, np.random.default_rng(seed)))) for seed in SEEDS]
        statuses = ", ".join(measured.output["status"] for measured in results)
        rows.append([label, statuses, f"{max(measured.seconds for measured in results):.1f}"])
    publish("tours-sparse", ["1,000 stops", "status", "most s"], rows)


def large() -> None:
    rows = []
    for name, limit in ("rl11849", 45), ("usa13509", 45), ("d18512", 45), ("pla85900", 120):
        each = instances("tsp")[name]
        measured = solve(shuffled(each), "--time-limit", limit)
        fresh = percent(measured.gap(each, "best_fresh_cost"))
        final = percent(measured.gap(each))
        bound = percent(abs(measured.gap(each, "lower_bound")))
        took = f"{measured.seconds:.1f}"
        rows.append([name, limit, took, fresh, final, bound, f"{measured.megabytes:.0f}"])
    header = ["instance", "limit, s", "took, s", "best run", "combined", "bound below", "MB"]
    publish("tours-large", header, rows)


def limits() -> None:
    rows = []
    huge = scratch_folder() / "random500000.tsp"
    measure(*PORTFOLIO, "generate", "tsp", "--size", 500_000, "--out", huge)
    for path in *(instances("tsp")[name].path for name in ("pr1002", "pla85900")), huge:
        late = [solve(path, "--time-limit", limit).seconds - limit for limit in (1, 2, 10)]
        wait = max(_wait_after_ctrl_c(path, moment) for moment in (1.5, 3, 6, 9))
        rows.append([path.stem, *(f"{seconds:.2f}" for seconds in (*late, wait))])
    publish("tours-limits", ["instance", "1 s", "2 s", "10 s", "Ctrl-C"], rows)


def _wait_after_ctrl_c(path: Path, moment: float) -> float:
    command = *PORTFOLIO, "solve", path, "--time-limit", "10", "--out", scratch_folder()
    restore = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job ignores it
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, preexec_fn=restore)
    time.sleep(moment)
    process.send_signal(signal.SIGINT)
    sent = time.perf_counter()
    process.wait()
    return time.perf_counter() - sent


def asymmetric() -> None:
    results = [(each, solve(each.path)) for each in instances("atsp").values()]
    row = [
        len(results),
        sum(measured.gap(each) == 0 for each, measured in results),
        sum(measured.output["status"] == "optimal" for _, measured in results),
        f"{max(measured.seconds for _, measured in results):.1f}",
    ]
    publish("tours-asymmetric", ["instances", "optimal", "proved", "most s"], [row])


def ortools() -> None:
    group = [instances("tsp")[name] for name in ("kroB150", "ch130", "qa194", "kroA200")]
    with ThreadPoolExecutor(2) as pool:
        alone = list(pool.map(lambda each: peer("OR-Tools", each.path, 20).gap(each), group))
    ours = [solve(each.path, "--arms", "ortools", "--time-limit", 20) for each in group]
    lines = {"guided local search alone": alone}
    for label, key in ("its best run", "best_fresh_cost"), ("combined", "cost"):
        lines[f"`--arms ortools`, {label}"] = [
            m.gap(i, key) for i, m in zip(group, ours, strict=True)
        ]
    rows = [[label, *map(percent, gaps), percent(fmean(gaps))] for label, gaps in lines.items()]
    publish("tours-ortools", ["20 s", *(each.name for each in group), "mean"], rows)


SUITES = suites("tours", race, budget, short, proofs, sparse, large, limits, asymmetric, ortools)
