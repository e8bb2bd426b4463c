"""Weighted tardiness with setups, beside CP-SAT's textbook model."""

from benchmarks.harness import instances, peer, publish, solve

SECONDS = 10


def race() -> None:
    """Each solve stops at the optimum. CP-SAT is run on every eighth instance."""
    group = list(instances("wtsds").values())
    ours = {x: solve(x.path, "--time-limit", SECONDS, "--target", x.best).output for x in group}
    theirs = {x: peer("CP-SAT", x.path, SECONDS).output for x in group[::8]}
    rows = []
    for name, results in ("portfolio", ours), ("CP-SAT", theirs):
        costs = {each: result["cost"] for each, result in results.items()}
        solved = {each: cost for each, cost in costs.items() if cost is not None}
        optimal = sum(cost == each.best for each, cost in solved.items())
        excess = 100 * (sum(solved.values()) / sum(each.best for each in solved) - 1)
        rows.append([name, len(results), len(solved), optimal, f"{excess:.4f}"])
    header = ["solver", "instances", "solved", "optimal", "total above the optima's, %"]
    publish("tardiness-race", header, rows)


SUITES = {"tardiness-race": race}
