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
        costs = [(each.best, result["cost"]) for each, result in results.items()]
        solved = [pair for pair in costs if pair[1] is not None]
        best, found = map(sum, zip(*solved, strict=True))
        optimal = sum(a == b for a, b in solved)
        rows.append([name, len(costs), len(solved), optimal, f"{100 * (found / best - 1):.4f}"])
    header = ["solver", "instances", "solved", "optimal", "total above the optima's, %"]
    publish("tardiness-race", header, rows)


SUITES = {"tardiness-race": race}
