"""``uv run --group peers python -m benchmarks [SUITE...]``. A suite's first word runs its group."""

import subprocess
import sys

from benchmarks import allocators, paper, projects, scaling, shops, tardiness, tours
from benchmarks.harness import PORTFOLIO

SUITES = (
    tours.SUITES
    | shops.SUITES
    | projects.SUITES
    | tardiness.SUITES
    | paper.SUITES
    | scaling.SUITES
    | allocators.SUITES
)

if __name__ == "__main__":
    wanted = tuple(sys.argv[1:]) or ("",)
    chosen = [name for name in SUITES if name.startswith(wanted)]
    if not chosen:
        sys.exit(f"Choose from {', '.join(SUITES)}.")
    subprocess.run([*PORTFOLIO, "compile"], check=True)  # so that no measurement includes it
    for name in chosen:
        SUITES[name]()
