"""Projects, beside CP-SAT's textbook model or, with modes, PyJobShop."""

from statistics import fmean
from typing import Any, NamedTuple

from benchmarks.harness import Instance, instances, peer, publish, solve, suites
from portfolio.core.words import counted

SECONDS = 10
_TUNED_ON = (
    "j12011_1",
    "j12013_3",
    "j12032_3",
    "j12037_7",
    "j12051_3",
    "j12056_3",
    "j12047_3",
    "j1207_6",
)
_MODES_TUNED_ON = (
    "J5010_3",
    "J5045_4",
    "J5080_5",
    "J10010_3",
    "J10045_4",
    "J10080_5",
    "J10098_3",
    "J100107_2",
)


class _Gaps(NamedTuple):
    ours: float
    theirs: float


def _gaps(instance: Instance, peer_name: str = "CP-SAT") -> _Gaps:
    # A solve that reaches a proved optimum is stopped there, since it cannot get better.
    target = [] if instance.is_open else ["--target", instance.best]
    ours = solve(instance.path, "--time-limit", SECONDS, *target)
    theirs = peer(peer_name, instance.path, SECONDS)
    return _Gaps(ours.gap(instance), theirs.gap(instance))


def _race_row(label: str, gaps: list[_Gaps]) -> list[object]:
    return [
        label,
        len(gaps),
        f"{fmean(each.ours for each in gaps):.2f}",
        f"{fmean(each.theirs for each in gaps):.2f}",
        sum(each.ours <= 0 for each in gaps),
        sum(each.theirs <= 0 for each in gaps),
    ]


def race() -> None:
    rows = []
    for label, size in ("j30", "30"), ("j120", "120"), ("RG300", "300"):
        gaps = {name: _gaps(each) for name, each in instances("rcpsp").items() if each.size == size}
        rows.append(_race_row(label, list(gaps.values())))
        if label == "j120":
            unseen = [gaps[name] for name in gaps if name not in _TUNED_ON]
            rows.append(_race_row("j120, not tuned on", unseen))
    header = ["set", "instances", "portfolio", "CP-SAT", "best known reached", "by CP-SAT"]
    publish("projects-race", header, rows)


def modes() -> None:
    listed = instances("multimode")
    gaps = {name: _gaps(each, "PyJobShop-psplib") for name, each in listed.items()}
    rows = [
        _race_row(label, [gaps[name] for name in gaps if listed[name].size == size])
        for label, size in (("j30", "30"), ("MMLIB50", "50"), ("MMLIB100", "100"))
    ]
    unseen = [gaps[name] for name in gaps if name not in _MODES_TUNED_ON]
    rows += [_race_row("all", list(gaps.values())), _race_row("not tuned on", unseen)]
    header = ["set", "instances", "portfolio", "PyJobShop", "best known reached", "by PyJobShop"]
    publish("projects-modes", header, rows)


def _summary(results: list[dict[str, Any]]) -> str:
    costs = [result["cost"] for result in results if result["cost"] is not None]
    proofs = sum(result["status"] in ("optimal", "infeasible") for result in results)
    if not costs:
        return f"{proofs} proofs"
    return f"{counted(len(costs), 'schedule')}, total {sum(costs)}, {proofs} proofs"


def lags() -> None:
    groups = "CP-SAT proves an optimum", "it does not", "infeasible"
    proved, unproved, infeasible = groups
    ours = {group: [] for group in groups}
    theirs = {group: [] for group in groups}
    for each in instances("rcpspmax").values():
        our_result = solve(each.path, "--time-limit", SECONDS).output
        their_result = peer("CP-SAT", each.path, SECONDS).output
        if each.best is None:
            group = infeasible
        else:
            group = proved if their_result["status"] == "optimal" else unproved
        ours[group].append(our_result)
        theirs[group].append(their_result)
    rows = [
        [group, len(ours[group]), _summary(ours[group]), _summary(theirs[group])]
        for group in groups
    ]
    publish("projects-lags", ["RCPSP/max", "instances", "portfolio", "CP-SAT"], rows)


SUITES = suites("projects", race, lags, modes)
