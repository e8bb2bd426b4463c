"""Routes for vehicles, beside PyVRP."""

import math
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import fmean

import portfolio
from benchmarks.harness import (
    INSTANCES,
    ROOT,
    Instance,
    Measured,
    instances,
    publish,
    publish_row,
    scratch_folder,
    solve,
    suites,
)

SECONDS = 10
LONG_SECONDS = 60
TSPTW_SECONDS = 5
LARGE_SECONDS = 120
#: PyVRP solves on one core, so it gets a solve on each of the two.
PEER_SEEDS = (1, 2)
#: The listed costs of ``tsptw`` are rounded to two decimals.
ROUNDING = 0.005


def held_out(folder: str) -> list[Instance]:
    """Return the twelve largest instances of up to 1,000 customers that no search is tuned on."""
    every_second = list(instances(folder).values())[1::2]
    return [each for each in every_second if int(each.size) <= 1000][-12:]


def _ours(instance: Instance, seconds: float, *options: object) -> Measured:
    """Measure a solve. A plan that leaves out a customer has no cost that compares."""
    measured = solve(instance.path, "--time-limit", seconds, *options)
    if (measured.output.get("solution") or {}).get("unserved"):
        measured.output["cost"] = None
    return measured


def _pyvrp_routes(path: Path, seconds: float, seed: int) -> str:
    command = [sys.executable, "-m", "benchmarks.pyvrp_peer", path, seconds, seed]
    return subprocess.check_output(list(map(str, command)), cwd=ROOT, text=True)


def pyvrp(path: Path, seconds: float) -> Measured:
    """Measure the better of PyVRP's solves, which run at the same time, by our checker's count."""
    started = time.perf_counter()
    with ThreadPoolExecutor(len(PEER_SEEDS)) as threads:
        plans = list(threads.map(partial(_pyvrp_routes, path, seconds), PEER_SEEDS))
    took = time.perf_counter() - started
    costs = []
    for plan in filter(None, plans):
        file = scratch_folder() / "pyvrp.sol"
        file.write_text(plan, encoding="utf-8")
        costs.append(portfolio.check(path, file))
    return Measured({"cost": min(costs, default=None)}, took, math.nan)


def _with_means(rows: list[tuple[Instance, list[float]]]) -> list[list[object]]:
    """Return a line for each instance and its figures, and one of their means."""
    means = [fmean(column) for column in zip(*(figures for _, figures in rows), strict=True)]
    lines = [(each.name, each.size, figures) for each, figures in rows] + [("mean", "", means)]
    return [[name, size, *(f"{x:.2f}" for x in figures)] for name, size, figures in lines]


def _race(table: str, label: str, chosen: list[Instance], seconds: float) -> None:
    rows = []
    for each in chosen:
        ours = _ours(each, seconds)
        theirs = pyvrp(each.path, seconds)
        rows.append((each, [ours.gap(each), theirs.gap(each), ours.seconds, theirs.seconds]))
    header = ["instance", "customers", "portfolio", "PyVRP", "portfolio took, s", "PyVRP took, s"]
    publish(table, header, _with_means(rows))
    our_gaps, their_gaps, *_ = zip(*(figures for _, figures in rows), strict=True)
    sizes = [int(each.size) for each in chosen]
    summary = [f"{of(gaps):.2f}" for gaps in (our_gaps, their_gaps) for of in (fmean, max)]
    publish_row(table, [label, f"{min(sizes)} to {max(sizes)}", len(chosen), seconds, *summary])


def cvrp() -> None:
    """Solve instances with capacities."""
    _race("vehicles-cvrp", "capacities", held_out("cvrp"), SECONDS)


def vrptw() -> None:
    """Solve instances with capacities and time windows."""
    _race("vehicles-vrptw", "time windows", held_out("vrptw"), SECONDS)


def minute_cvrp() -> None:
    """Solve four instances with capacities for longer."""
    _race("vehicles-minute_cvrp", "capacities", held_out("cvrp")[2::3], LONG_SECONDS)


def minute_vrptw() -> None:
    """Solve three instances with time windows for longer."""
    _race("vehicles-minute_vrptw", "time windows", held_out("vrptw")[0::5], LONG_SECONDS)


def tsptw() -> None:
    """Solve every instance of one vehicle with time windows."""
    group = instances("tsptw").values()
    reached = 0
    for each in group:
        cost = _ours(each, TSPTW_SECONDS).output.get("cost")
        reached += cost is not None and cost <= each.best + ROUNDING
    found = f"the listed cost or less on {reached} of {len(group)}"
    publish_row("vehicles-tsptw", [f"one vehicle with windows, {TSPTW_SECONDS} s each", found])


def large() -> None:
    """Solve 10,000 customers."""
    each = instances("cvrp")["Ghent1"]
    ours = _ours(each, LARGE_SECONDS)
    found = f"gap {ours.gap(each):.2f}, in {ours.seconds:.1f} s and {ours.megabytes:.0f} MB"
    publish_row("vehicles-large", [f"{each.name}, of {int(each.size):,} customers", found])


def workbook() -> None:
    """Solve a dispatcher's workbook, with no option."""
    path = INSTANCES.parent / "cases" / "plans" / "deliveries.xlsx"
    ours = solve(path)
    plan = ours.output["solution"]
    found = (
        f"{ours.output['cost']} minutes of driving for {len(plan['routes'])} vans, "
        f"{len(plan['unserved'])} unserved, in {ours.seconds:.1f} s"
    )
    publish_row("vehicles-workbook", ["a dispatcher's workbook, with no option", found])


def pyvrp_arm() -> None:
    """Solve with the default line-up, and with PyVRP's arms added to it."""
    group = held_out("cvrp")[4::5] + held_out("vrptw")[4::5]
    gaps_without = []
    gaps_with = []
    for each in group:
        default = _ours(each, SECONDS)
        arms = [arm["name"] for arm in default.output["arms"]]
        added = _ours(each, SECONDS, "--arms", ",".join([*arms, "pyvrp"]))
        gaps_without.append(default.gap(each))
        gaps_with.append(added.gap(each))
    case = f"`pyvrp` as an added arm, on {len(group)} instances for {SECONDS} s each"
    found = f"mean gap {fmean(gaps_with):.2f}, against {fmean(gaps_without):.2f} without it"
    publish_row("vehicles-pyvrp_arm", [case, found])


SUITES = suites(
    "vehicles", cvrp, vrptw, minute_cvrp, minute_vrptw, tsptw, large, workbook, pyvrp_arm
)
