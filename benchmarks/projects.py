"""Projects, beside CP-SAT's textbook model."""

from statistics import fmean

from benchmarks.harness import instances, peer, publish, solve

SECONDS = 10
_TUNED_ON = "j12011_1 j12013_3 j12032_3 j12037_7 j12051_3 j12056_3 j12047_3 j1207_6".split()  # noqa: SIM905


def _gaps(group: list) -> tuple[list[float], list[float]]:
    """A solve that reaches a proved optimum is stopped there, since it cannot get better."""
    targets = (["--target", each.best] * (not each.is_open) for each in group)
    ours = [
        solve(each.path, "--time-limit", SECONDS, *target).gap(each)
        for each, target in zip(group, targets, strict=True)
    ]
    return ours, [peer("CP-SAT", each.path, SECONDS).gap(each) for each in group]


def race() -> None:
    everything, rows = instances("rcpsp").values(), []
    for label, size in ("j30", "30"), ("j120", "120"), ("RG300", "300"):
        group = [each for each in everything if each.size == size]
        gaps = dict(zip(group, zip(*_gaps(group), strict=True), strict=True))
        parts = {label: group}
        if label == "j120":
            parts["j120, not tuned on"] = [each for each in group if each.name not in _TUNED_ON]
        for name, part in parts.items():
            ours, theirs = zip(*map(gaps.get, part), strict=True)
            reached = (sum(gap <= 0 for gap in side) for side in (ours, theirs))
            rows.append([name, len(part), f"{fmean(ours):.2f}", f"{fmean(theirs):.2f}", *reached])
    header = ["set", "instances", "portfolio", "CP-SAT", "best known reached", "by CP-SAT"]
    publish("projects-race", header, rows)


def lags() -> None:
    groups = {"CP-SAT proves an optimum": [], "it does not": [], "infeasible": []}
    for each in instances("rcpspmax").values():
        pair = solve(each.path, "--time-limit", SECONDS), peer("CP-SAT", each.path, SECONDS)
        kind = 2 if each.best is None else int(pair[1].output["status"] != "optimal")
        list(groups.values())[kind].append([measured.output for measured in pair])

    def summary(results: tuple) -> str:
        costs = [result["cost"] for result in results if result["cost"] is not None]
        proofs = sum(result["status"] in ("optimal", "infeasible") for result in results)
        return f"{len(costs)} schedules, total {sum(costs)}, " * bool(costs) + f"{proofs} proofs"

    rows = ([name, len(g), *map(summary, zip(*g, strict=True))] for name, g in groups.items())
    publish("projects-lags", ["RCPSP/max", "instances", "portfolio", "CP-SAT"], rows)


SUITES = {f"projects-{suite.__name__}": suite for suite in (race, lags)}
