"""``uv run python -m benchmarks.make_experience [KIND...]`` makes the shipped experience again.

For each kind that has a generator, it solves ever larger instances of random shapes with the fresh
arms of the default line-up. Work is counted and not timed, so every machine writes the same file.
Name kinds to renew only those.
"""

import inspect
import json
import sys
import time
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

import portfolio
from benchmarks.harness import scratch_folder
from portfolio.allocators.experience import PastInstance
from portfolio.allocators.shipped import FILE
from portfolio.core.plan import PlanRequest
from portfolio.problems.generating import generate_text
from portfolio.problems.registry import generators
from portfolio.storage.past_solves import read_experience

#: Of work for each generator, by its plans' own estimates.
SECONDS = 30.0
SECONDS_PER_CHARACTER = 2e-7  #: to write and read an instance
SMALLEST = 24
SIZES_PER_DOUBLING = 5
MOST_INSTANCES = 45
#: With fewer fresh arms, trying them all costs next to nothing, so experience can only mislead.
FEWEST_ARMS = 3
#: Which arm leads on a shop depends on its routes and stages. The generators hardly vary those, so
#: their experience would starve the arms for other shapes.
SHOPS = ("jobshop", "fjsp", "hybrid", "flowshop")
#: A solve is so long, but within these numbers of runs for each arm.
SOLVE_SECONDS = 0.4
FEWEST_RUNS = 10
MOST_RUNS = 60
#: It cools slowly, so that the runners-up get runs too.
ALLOCATOR = "double-exponential:cooling=2"


def random_options(kind: str, rng: np.random.Generator) -> dict[str, Any]:
    """Draw each option of a generator, going by its default."""
    options: dict[str, Any] = {}
    for name, parameter in inspect.signature(generators()[kind]).parameters.items():
        default = parameter.default
        if isinstance(default, bool):
            options[name] = bool(rng.integers(2))
        elif isinstance(default, int):
            options[name] = max(1, round(default * 3 ** rng.uniform(-1, 1)))
        elif isinstance(default, float):
            is_share = 0 <= default <= 1
            options[name] = rng.uniform(0.1, 1) if is_share else default * 3 ** rng.uniform(-1, 1)
    return options


def generated(kind: str) -> Iterator[str]:
    """Yield the files of ever larger instances. Shapes that the generator refuses are skipped."""
    rng = np.random.default_rng(zlib.crc32(kind.encode()))
    for step in range(MOST_INSTANCES):
        size = round(SMALLEST * 2 ** (step / SIZES_PER_DOUBLING))
        try:
            yield generate_text(kind, size, int(rng.integers(2**63)), **random_options(kind, rng))
        except portfolio.InputError:
            continue


def solve_generated(kind: str, folder: Path) -> None:
    """Leave solves of generated instances in a folder, until the work for one kind is done."""
    spent = 0.0
    for number, text in enumerate(generated(kind)):
        file = folder / f"{number}.txt"
        file.write_text(text, encoding="utf-8")
        problem = portfolio.read(file)
        file.unlink()
        plan = problem.plan(PlanRequest(budget=500))
        fresh = [arm.name for arm in plan.arms if arm.role == "fresh"]
        runs_each = SOLVE_SECONDS / plan.run_seconds / max(len(fresh), 1)
        budget = len(fresh) * int(np.clip(runs_each, FEWEST_RUNS, MOST_RUNS))
        spent += budget * plan.run_seconds + len(text) * SECONDS_PER_CHARACTER
        if spent > SECONDS:
            return
        if len(fresh) >= FEWEST_ARMS:
            portfolio.solve(
                problem,
                budget,
                arms=fresh,
                allocator=ALLOCATOR,
                combine=False,
                experience="none",
                workers=1,
                out=folder / f"{number:03}",
            )


def anonymous(past: PastInstance) -> PastInstance:
    """Return an instance without its name or needless digits."""
    arms = {
        name: msgspec.structs.replace(arm, mean_reward=round(arm.mean_reward, 2))
        for name, arm in sorted(past.arms.items())
    }
    return PastInstance([round(feature, 2) for feature in past.features], arms)


def learnt_from(kind: str) -> dict[str, list[Any]]:
    """Return what one generator's instances teach, by the kind of problem that they are read as."""
    folder = scratch_folder()
    solve_generated(kind, folder)
    by_kind = read_experience([folder]) if any(folder.iterdir()) else {}
    return {
        name: [msgspec.to_builtins(anonymous(past)) for past in experience.instances]
        for name, experience in by_kind.items()
    }


def as_text(shipped: dict[str, dict[str, list[Any]]]) -> str:
    """Return JSON with a line for each instance."""
    text = json.dumps(shipped, separators=(",", ":"), sort_keys=True)
    return text.replace('{"arms":', '\n{"arms":') + "\n"


def main(kinds: list[str]) -> None:
    if not set(kinds) <= set(generators()):
        sys.exit(f"Choose from {', '.join(generators())}.")
    shipped = json.loads(FILE.read_bytes()) if kinds else {}
    for kind in kinds or generators():
        started = time.process_time()
        shipped[kind] = {} if kind in SHOPS else learnt_from(kind)
        count = sum(map(len, shipped[kind].values()))
        print(f"{kind}: {count} instances, {time.process_time() - started:.0f} s", flush=True)
    FILE.write_text(as_text(shipped), encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
