"""Looks for our own worst cases, on generated shapes of every problem.

``shapes`` makes the instances, and ``textbook`` has the rules that no solve may lose to. Each
comparison is also printed to stderr, case by case. ``PORTFOLIO_SWEEP="tours,job shops"`` picks
some problems.
"""

import math
import os
import sys
from collections import defaultdict
from statistics import fmean

import portfolio
from benchmarks.harness import peer, publish, solve, suites
from benchmarks.sweep import textbook
from benchmarks.sweep.shapes import Case, cases
from benchmarks.vehicles import pyvrp

SECONDS = 3
ARM_SECONDS = 1
BUDGET = 100
#: A gap counts as no more than this, which is also the gap of no solution at all.
WORST_GAP = 100.0
#: For each problem, its textbook rules if there are any, and its best peer.
RIVALS = {
    "tours": (textbook.tour, "fast-tsp"),
    "matrices": (textbook.tour, "LKH-3"),
    "vehicles": (None, "PyVRP"),
    "job shops": (textbook.shop, "CP-SAT"),
    "flexible shops": (textbook.shop, "CP-SAT"),
    "flow shops": (textbook.flow_shop, "iterated greedy"),
    "projects": (textbook.project, "CP-SAT"),
    "projects with lags": (None, "CP-SAT"),
    "projects with modes": (None, "PyJobShop-psplib"),
    "tardiness": (textbook.tardiness, "CP-SAT"),
    "plants": (textbook.plant, "PyJobShop-plant"),
    "backlogs": (textbook.backlog, "PyJobShop-plant"),
}
PROBLEMS = os.environ.get("PORTFOLIO_SWEEP", ",".join(RIVALS)).split(",")


def _gaps(case: Case, costs: dict[str, float | None]) -> dict[str, float]:
    """Return by how many percent each cost is above the lowest of them."""
    print(case.shape.problem, case, costs, sep=": ", file=sys.stderr)
    known = {name: math.inf if cost is None else cost for name, cost in costs.items()}
    lowest = min(known.values())
    return {
        name: 0.0 if cost == lowest else min(100 * (cost - lowest) / max(lowest, 1), WORST_GAP)
        for name, cost in known.items()
    }


def _means(gaps_by_case: dict[Case, dict[str, float]]) -> dict[str, float]:
    """Return each contender's mean gap, over the cases in which it took part."""
    by_name = defaultdict(list)
    for gaps in gaps_by_case.values():
        for name, gap in gaps.items():
            by_name[name].append(gap)
    return {name: fmean(gaps) for name, gaps in by_name.items()}


def _worst_loss(gaps_by_case: dict[Case, dict[str, float]], name: str) -> str:
    """Say on which case a contender is furthest behind, and behind whom."""
    case = max(gaps_by_case, key=lambda case: gaps_by_case[case][name])
    gaps = gaps_by_case[case]
    return f"{case}: {gaps[name]:.2f} to {min(gaps, key=gaps.get)}" if gaps[name] else "none"


def _peer_cost(name: str, case: Case) -> float | None:
    if name == "PyVRP":
        measured = pyvrp(case.path, SECONDS)
    elif name == "iterated greedy":
        alone = "--arms", "iterated-greedy", "--no-combine", "--effort", 100
        measured = solve(case.path, "--time-limit", SECONDS, *alone)
    else:
        measured = peer(name, case.path, SECONDS, objective=case.shape.objective)
    return measured.output.get("cost")


def peers() -> None:
    """Set the command beside the textbook rules and the best peer."""
    rows = []
    for problem in PROBLEMS:
        rules, rival = RIVALS[problem]
        gaps_by_case = {}
        for case in cases(problem):
            objective = ["--objective", case.shape.objective] if case.shape.objective else []
            costs = {"ours": solve(case.path, "--time-limit", SECONDS, *objective).output["cost"]}
            costs["the peer"] = _peer_cost(rival, case)
            if rules:
                costs["a rule"] = float(rules(case.read()))
            gaps_by_case[case] = _gaps(case, costs)
        means = {name: f"{mean:.2f}" for name, mean in _means(gaps_by_case).items()}
        theirs = means.get("a rule", ""), f"{rival} {means['the peer']}"
        worst = _worst_loss(gaps_by_case, "ours")
        rows.append([problem, len(gaps_by_case), means["ours"], *theirs, worst])
    header = ["problem", "instances", "portfolio", "best rule", "peer", "our worst loss"]
    publish("sweep-peers", header, rows)


def arms() -> None:
    """Set the default beside each arm alone, through the Python API."""
    rows = []
    for problem in PROBLEMS:
        gaps_by_case = {}
        for case in cases(problem, scales=(1, 10)):
            read = case.read()
            costs = {"default": portfolio.solve(read, time_limit=ARM_SECONDS).cost}
            for arm in read.admitted_arms():
                # A library's arm needs much of the time to start. The peers stand for those.
                if arm.uses_kernels:
                    alone = portfolio.solve(read, time_limit=ARM_SECONDS, arms=[arm.name])
                    costs[f"`{arm.name}`"] = alone.cost
            gaps_by_case[case] = _gaps(case, costs)
        means = _means(gaps_by_case)
        default = means.pop("default")
        everywhere = [name for name in means if all(name in each for each in gaps_by_case.values())]
        best = min(everywhere, key=means.get)
        worst = _worst_loss(gaps_by_case, "default")
        rows.append([problem, f"{default:.2f}", f"{best} {means[best]:.2f}", worst])
    publish("sweep-arms", ["problem", "default", "best single arm", "our worst loss"], rows)


def allocation() -> None:
    """Set the default beside round robin on the same arms, with the same budget and twice that."""
    contenders = {
        f"default, {BUDGET} runs": {"budget": BUDGET},
        f"round robin, {BUDGET}": {"budget": BUDGET, "allocator": "round-robin"},
        f"round robin, {2 * BUDGET}": {"budget": 2 * BUDGET, "allocator": "round-robin"},
    }
    rows = []
    for problem in PROBLEMS:
        gaps_by_case = {}
        for case in cases(problem, scales=(1, 3)):
            read = case.read()
            costs = {name: portfolio.solve(read, **how).cost for name, how in contenders.items()}
            gaps_by_case[case] = _gaps(case, costs)
        rows.append([problem, *(f"{mean:.2f}" for mean in _means(gaps_by_case).values())])
    publish("sweep-allocation", ["problem", *contenders], rows)


SUITES = suites("sweep", peers, arms, allocation)
