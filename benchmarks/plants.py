"""Plants and job shops with due dates, beside PyJobShop."""

from statistics import fmean

import portfolio
from benchmarks.harness import (
    INSTANCES,
    PORTFOLIO,
    instances,
    measure,
    peer,
    publish,
    scratch_folder,
    solve,
    suites,
)

SECONDS = 10
PEER = "PyJobShop-plant"
RULES = ("atcs", "edd", "slack", "wspt", "same-family")


def _cost(measured) -> str:
    cost = measured.output.get("cost")
    return "none" if cost is None else f"{cost:,}"


def race() -> None:
    """Solve each plant once."""
    rows = []
    for each in instances("plant").values():
        ours = solve(each.path, "--time-limit", SECONDS)
        theirs = peer(PEER, each.path, SECONDS)
        costs = [f"{each.best:,}", _cost(ours), f"{ours.gap(each):.1f}", _cost(theirs)]
        rows.append([each.name, each.size, *costs])
    publish("plants-race", ["plant", "operations", "listed", "portfolio", "gap", "PyJobShop"], rows)


def due() -> None:
    """Solve each job shop once. A solve stops at an optimum that is proven."""
    by_size = {}
    for each in instances("jobshop-due").values():
        target = [] if each.is_open else ["--target", each.best]
        ours = solve(each.path, "--time-limit", SECONDS, *target).gap(each)
        by_size.setdefault(each.size, []).append((ours, peer(PEER, each.path, SECONDS).gap(each)))
    by_size["all"] = [gaps for group in by_size.values() for gaps in group]
    rows = [
        [size, len(group), *(f"{fmean(gaps):.2f}" for gaps in zip(*group, strict=True))]
        for size, group in by_size.items()
    ]
    publish("plants-due", ["jobs x machines", "instances", "portfolio", "PyJobShop"], rows)


def seeds() -> None:
    """Solve plants of 40 jobs with five seeds. The search was not tuned on the generated ones."""
    paths = {name: instances("plant")[name].path for name in ("setup40", "down40", "crew40")}
    for number in 11, 12:
        folder = scratch_folder() / f"plant-{number}"
        measure(*PORTFOLIO, "generate", "plant", "--size", 40, "--seed", number, "--out", folder)
        paths[f"generated, seed {number}"] = folder
    rows = []
    for name, path in paths.items():
        solves = [solve(path, "--time-limit", SECONDS, "--seed", seed) for seed in range(1, 6)]
        costs = [each.output["cost"] for each in solves]
        rows.append([name, *map(_cost, solves), f"{100 * (max(costs) / min(costs) - 1):.1f}"])
    publish("plants-seeds", ["plant", *"12345", "worst above best, %"], rows)


def large() -> None:
    """Solve a generated plant of about 20,000 operations, and dispatch it by each rule."""
    folder = scratch_folder() / "plant"
    measure(*PORTFOLIO, "generate", "plant", "--size", 4500, "--machines", 50, "--out", folder)
    rows = []
    for objective in "tardiness", "late-jobs":
        problem = portfolio.read(folder, objective=objective)
        costs = {
            rule: portfolio.solve(problem, 1, arms=[rule], effort=0.001).cost for rule in RULES
        }
        rule = min(costs, key=costs.get)
        ours = solve(folder, "--time-limit", 30, "--objective", objective)
        row = [objective, f"{problem.data.num_tasks:,}", f"`{rule}` {costs[rule]:,}", _cost(ours)]
        rows.append([*row, f"{ours.seconds:.1f}", f"{ours.megabytes:.0f}"])
    header = ["objective", "operations", "best rule", "portfolio", "took, s", "MB"]
    publish("plants-large", header, rows)


def workbooks() -> None:
    """Solve a planner's two workbooks."""
    rows = []
    for name in "week.xlsx", "shutdown.xlsx":
        ours = solve(INSTANCES.parent / "cases" / "plans" / name, "--time-limit", SECONDS)
        makespan = ours.output["objectives"]["makespan"]
        rows.append([name, _cost(ours), makespan, ours.output["status"], f"{ours.seconds:.1f}"])
    publish("plants-workbooks", ["workbook", "cost", "makespan", "status", "took, s"], rows)


SUITES = suites("plants", race, due, seeds, large, workbooks)
