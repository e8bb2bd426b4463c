"""``uv run --group peers python -m benchmarks [SUITE...]``. A suite's first word runs its group."""

import sys

from benchmarks import allocators, scaling, shops, tours
from benchmarks.harness import ROOT, solve

SUITES = tours.SUITES | shops.SUITES | scaling.SUITES | allocators.SUITES

if __name__ == "__main__":
    wanted = tuple(sys.argv[1:]) or ("",)
    chosen = [name for name in SUITES if name.startswith(wanted)]
    if not chosen:
        sys.exit(f"Choose from {', '.join(SUITES)}.")
    for example in sorted((ROOT / "instances").glob("*.*")):
        if example.suffix != ".md":
            solve(example, "--budget", 40)  # so that no measurement includes compiling
    for name in chosen:
        SUITES[name]()
