"""``uv run --group peers python -m benchmarks [SUITE...]``. A suite's first word runs its group."""

import subprocess
import sys

from benchmarks import (
    allocators,
    coverage,
    everything,
    experience,
    limits,
    live,
    paper,
    parameters,
    plants,
    projects,
    scaling,
    shops,
    sweep,
    tardiness,
    tours,
    vehicles,
)
from benchmarks.harness import PORTFOLIO

_MODULES = (
    tours,
    vehicles,
    shops,
    projects,
    tardiness,
    plants,
    paper,
    parameters,
    allocators,
    experience,
    coverage,
    live,
    sweep,
    everything,
    limits,
    scaling,
)
SUITES = {name: suite for module in _MODULES for name, suite in module.SUITES.items()}

if __name__ == "__main__":
    wanted = tuple(sys.argv[1:]) or ("",)
    chosen = [name for name in SUITES if name.startswith(wanted)]
    if not chosen:
        sys.exit(f"Choose from {', '.join(SUITES)}.")
    subprocess.run([*PORTFOLIO, "compile"], check=True)  # so that no measurement includes it
    for name in chosen:
        SUITES[name]()
