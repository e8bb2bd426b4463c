"""Allocators, by replay."""

import time
from statistics import fmean

import numpy as np

import portfolio
from benchmarks.harness import (
    DOCS,
    INSTANCES,
    PORTFOLIO,
    ROOT,
    measure,
    publish,
    scratch_folder,
    suites,
)
from portfolio.allocators import make_allocator
from portfolio.allocators.experience import Experience
from portfolio.core.settings import Settings
from portfolio.experiments.compare.cases import Case, read_recording
from portfolio.experiments.compare.synthetic import SYNTHETIC
from portfolio.io.text import read_text

POOLS = INSTANCES.parent / "pools" / "recorded.csv.gz"
BUDGETS = (50, 100, 500, 2000)
DEFAULT = "double-exponential"
RIVALS = (
    "epsilon-greedy",
    "thompson",
    "max-ucb",
    "max-median",
    "qomax-sda",
    "threshold-ascent",
    "qd-beacon-kde",
    "expected-best",
)
TIMED = (DEFAULT, "round-robin", "epsilon-greedy", "softmax", "ucb1", "thompson", "max-ucb")


def regret(
    name: str, case: Case, budget: int, repeats: int, experience: Experience | None = None
) -> float:
    """Return the mean regret against the best single arm, with the window of a real solve.

    Every allocator gets the same draws.
    """
    allocator = make_allocator(name, len(case.costs), budget)
    if experience is not None:
        allocator.learn_from(experience, list(case.costs), case.features)
    rng = np.random.default_rng(budget)
    window = Settings(budget).window_for(1)
    best_arm = case.best_single_arm(budget)
    regrets = []
    for seed in range(repeats):
        draws = case.draw(rng, budget)
        _, costs = allocator.replay(draws, seed, window)
        regrets.append(costs.min() - draws[best_arm].min())
    return fmean(regrets)


def regret_table(label: str, cases: list[Case], repeats: int) -> None:
    """Publish each allocator's regret over the cases, as a share of round robin's."""
    units = [regret("round-robin", case, 50, 2000) for case in cases]

    def total(name: str, budget: int) -> float:
        pairs = zip(cases, units, strict=True)
        return sum(regret(name, case, budget, repeats) / unit for case, unit in pairs if unit > 0)

    round_robins = {budget: total("round-robin", budget) for budget in BUDGETS}
    rows = []
    for name in DEFAULT, *RIVALS:
        shares = [total(name, budget) / round_robins[budget] for budget in BUDGETS]
        rows.append([f"`{name}`", *(f"{share:.2f}" for share in shares)])
    publish(label, ["budget", *map(str, BUDGETS)], rows)


def pools() -> None:
    """The default was tuned on every other instance, and is reported on the rest."""
    regret_table("allocators-pools", read_recording([read_text(POOLS)])[1::2], 200)


def own() -> None:
    files = [INSTANCES / name for name in ("tsp/rat783.tsp", "tsp/gr666.tsp", "atsp/ftv170.atsp")]
    files += [
        ROOT / "instances" / name
        for name in ("jobshop15x15.txt", "flexible15x8.fjs", "flowshop50x20.txt")
    ]
    folder = scratch_folder()
    portfolio.compare(files, "round-robin", 500, effort=0.02, repeats=2, plots=False, out=folder)
    regret_table("allocators-own", read_recording([read_text(folder / "recorded.csv")]), 200)


def traps() -> None:
    problems = "trap", "steady", "xp1", "xp7"
    rows = []
    for name in DEFAULT, "epsilon-greedy", "qomax-sda":
        found = portfolio.compare(
            problems, name, 1000, plots=False, backend="threading", out=scratch_folder()
        )
        rows.append([f"`{name}`", *(f"{row.share_on_best_arm:.0%}" for row in found.results)])
    publish("allocators-traps", ["runs on the best arm", *problems], rows)
    _plot_growth()


def _plot_growth() -> None:
    from matplotlib.figure import Figure

    (case,) = SYNTHETIC["gumbel"]()
    rng = np.random.default_rng(0)
    points = []
    for budget in np.geomspace(30, 30_000, 10).astype(int).tolist():
        allocator = make_allocator(DEFAULT, len(case.costs), budget)
        plays = (allocator.replay(case.draw(rng, budget), seed)[0] for seed in range(101))
        best = np.median([np.sum(arms == case.best_arm) for arms in plays])
        points.append((budget - best, best))
    others, best = np.array(points).T
    # The prediction is best = exp(exp(c * others)), here through the middle point.
    x = np.linspace(0, others.max(), 400)
    predicted = np.exp(np.minimum(np.log(best[4]) ** (x / others[4]), 30))
    figure = Figure((6.4, 3.4), layout="constrained")
    axes = figure.subplots()
    axes.plot(others, best, "o-", label="double-exponential (median)")
    axes.plot(x, predicted, "--", label="exp(exp(cn))")
    axes.set(
        yscale="log",
        ylim=(1, 1e5),
        xlabel="runs on the other arms, n",
        ylabel="runs on the best arm",
    )
    axes.legend(frameon=False)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(DOCS / "growth.png", dpi=130)


def _replayed_runs_per_second(name: str, draws: np.ndarray) -> float:
    arms, budget = draws.shape
    replays = 400
    allocator = make_allocator(name, arms, budget)
    allocator.replay(draws, 0)  # loads the kernel
    started = time.perf_counter()
    for seed in range(replays):
        allocator.replay(draws, seed, window=17)
    return replays * budget / (time.perf_counter() - started)


def _microseconds_per_run(name: str, draws: np.ndarray) -> tuple[float, float]:
    """Return the median time to ask and tell, around run 100 and at the end of the budget."""
    arms, budget = draws.shape
    allocator = portfolio.allocator(arms, budget, name)
    times = []
    for run in range(budget):
        times.append(time.perf_counter())
        arm = allocator.ask()
        allocator.tell(arm, draws[arm, run])
    return 1e6 * np.median(np.diff(times[50:150])), 1e6 * np.median(np.diff(times[-100:]))


def speed() -> None:
    draws = np.random.default_rng(0).normal(np.arange(8)[:, None], 3, (8, 100_000))
    rows = []
    for name in TIMED:
        rate = _replayed_runs_per_second(name, draws[:, :500].copy())
        early, late = _microseconds_per_run(name, draws)
        rows.append([f"`{name}`", f"{rate / 1e6:.1f}", f"{early:.0f}", f"{late:.0f}"])
    header = ["8 arms", "replay, million a second", "ask and tell at run 100, µs", "at run 100,000"]
    publish("allocators-speed", header, rows)
    # A small comparison first, so that the timed one finds its kernels compiled.
    portfolio.compare(
        "trap", budget=9, repeats=2, plots=False, backend="threading", out=scratch_folder()
    )
    whole = measure(*PORTFOLIO, "compare", POOLS, "--out", scratch_folder(), "--json")
    row = "8 allocators, 30 instances, 200 repeats, budget 500, with plots", f"{whole.seconds:.1f}"
    publish("allocators-compare", ["`portfolio compare`", "seconds"], [row])


SUITES = suites("allocators", pools, own, traps, speed)
