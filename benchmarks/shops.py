"""Shops, beside CP-SAT's textbook model and plain iterated greedy."""

from collections.abc import Iterable
from statistics import fmean

from benchmarks.harness import (
    PORTFOLIO,
    Instance,
    Measured,
    instances,
    measure,
    peer,
    publish,
    publish_row,
    scratch_folder,
    solve,
    suites,
)
from portfolio import read

SECONDS = 10
LARGE_SECONDS = 30
#: None of these was used for tuning. Each set spans the sizes of its family.
SETS = {
    "Taillard job shops, 20x15 to 30x20": ("jobshop", "ta13 ta18 ta23 ta28 ta34 ta39 ta44 ta47"),
    "Taillard job shops, other sizes": ("jobshop", "ta03 ta08 ta53 ta58 ta63 ta67 ta73 ta78"),
    "dmu job shops": ("jobshop", "dmu03 dmu13 dmu23 dmu33 dmu43 dmu53 dmu62 dmu72"),
    "flexible job shops, closed": ("fjsp", "dpp03a dpp09a mk06 edata-la40 setb4xy vdata-la29"),
    "flexible job shops, open": ("fjsp", "dpp11a dpp16a edata-abz7 rdata-la21"),
    "Taillard flow shops": (
        "flowshop",
        "ta015 ta025 ta035 ta045 ta055 ta065 ta075 ta085 ta095 ta105 ta115",
    ),
}
_DMU_TUNED_ON = (49, 58, 68, 74, 78)


def _chosen(label: str) -> list[Instance]:
    folder, names = SETS[label]
    return [instances(folder)[name] for name in names.split()]


def _ours(group: list[Instance], *options: object) -> float:
    return fmean(solve(each.path, "--time-limit", SECONDS, *options).gap(each) for each in group)


def race() -> None:
    rows = []
    for label, (folder, _) in SETS.items():
        group = _chosen(label)
        if folder == "flowshop":
            rival = "iterated greedy"
            gap = _ours(group, "--arms", "iterated-greedy", "--no-combine", "--effort", 100)
        else:
            rival = "CP-SAT"
            gap = fmean(peer(rival, each.path, SECONDS).gap(each) for each in group)
        rows.append([label, len(group), f"{_ours(group):.2f}", rival, f"{gap:.2f}"])
    publish("shops-race", ["set", "instances", "portfolio", "peer", "its gap"], rows)


def _operations(shop: Instance) -> int:
    return read(shop.path).instance.first_operation[-1]


def small() -> None:
    """Each solve stops at the optimum. CP-SAT is run only where we miss it."""
    shops = [*instances("jobshop").values(), *instances("fjsp").values()]
    group = [each for each in shops if not each.is_open and _operations(each) <= 150]
    misses = []
    for each in group:
        gap = solve(each.path, "--time-limit", SECONDS, "--target", each.best).gap(each)
        if gap != 0:
            theirs = peer("CP-SAT", each.path, SECONDS).gap(each)
            misses.append(f"{each.name}: {gap:.2f}, CP-SAT {theirs:.2f}")
    row = len(group), len(group) - len(misses), "; ".join(misses) or "none"
    publish("shops-small", ["instances", "optimal", "gaps where we miss it"], [row])


def _size_row(name: str, limit: str, measured: Measured, gap: str) -> list[str]:
    status = measured.output["status"]
    return [name, f"`{limit}`", status, gap, f"{measured.seconds:.1f}", f"{measured.megabytes:.0f}"]


def sizes() -> None:
    rows = []
    shops = instances("jobshop")
    for name in "ft06", "la03", "ft10":
        measured = solve(shops[name].path, "--time-limit", SECONDS)
        gap = f"{measured.gap(shops[name]):.2f}"
        rows.append(_size_row(name, f"--time-limit {SECONDS}", measured, gap))
    for name in "ta23", "ta28":
        measured = solve(shops[name].path)
        gap = f"{measured.gap(shops[name]):.2f}"
        rows.append(_size_row(name, "--budget 500", measured, gap))
    for kind in "jobshop", "fjsp", "flowshop":
        path = scratch_folder() / "huge.txt"
        measure(*PORTFOLIO, "generate", kind, "--size", 1000, "--machines", 100, "--out", path)
        measured = solve(path, "--time-limit", 30)
        above = 100 * (measured.output["cost"] / measured.output["lower_bound"] - 1)
        gap = f"{above:.2f} (to the bound)"
        rows.append(_size_row(f"{kind} 1000x100", "--time-limit 30", measured, gap))
    publish("shops-sizes", ["instance", "limit", "status", "gap", "took, s", "MB"], rows)


def _alone(table: str, label: str, group: Iterable[Instance], seconds: int) -> None:
    """Print our gap, and that of our bound, on each instance. Publish the mean and the worst."""
    rows = []
    gaps = []
    for each in group:
        measured = solve(each.path, "--time-limit", seconds)
        gaps.append(measured.gap(each))
        bound = measured.gap(each, "lower_bound")
        figures = f"{gaps[-1]:.2f}", f"{bound:.2f}", f"{measured.seconds:.1f}"
        rows.append([each.name, each.size, *figures])
    publish(table, ["instance", "size", "gap", "our bound", "took, s"], rows)
    name, size, worst, *_ = rows[gaps.index(max(gaps))]
    summary = f"{fmean(gaps):.2f}", f"{worst} on {name} ({size})"
    publish_row(table, [label, len(gaps), seconds, *summary])


def hybrid() -> None:
    """Every second instance, from the first on, was used for tuning."""
    _alone("shops-hybrid", "hybrid flow shops", instances("hybrid").values(), SECONDS)


def large() -> None:
    _alone("shops-large", "large job shops", instances("jobshop-large").values(), LARGE_SECONDS)


def dmu() -> None:
    """From dmu41 on, all jobs pass one half of the machines before the other."""
    shops = instances("jobshop")
    names = [f"dmu{number}" for number in range(41, 81) if number not in _DMU_TUNED_ON]
    group = [shops[name] for name in names if name in shops]
    _alone("shops-dmu", "job shops in two halves", group, SECONDS)


def vrf() -> None:
    shops = [each for each in instances("flowshop").values() if each.name.startswith("VFR")]
    group = [each for each in shops if each.size.endswith(("x40", "x60"))]
    _alone("shops-vrf", "flow shops of 40 and 60 machines", group, SECONDS)


SUITES = suites("shops", race, small, sizes, hybrid, large, dmu, vrf)
