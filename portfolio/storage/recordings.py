"""Reads recorded runs: a table of ``instance,arm,cost``."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from portfolio.io.tables.rows import Layout, read_rows
from portfolio.io.text import Text
from portfolio.kernels.jit import Floats
from portfolio.storage.folder import RUNS, finished_result

RECORDING = Layout(
    {name: name for name in ("instance", "arm", "cost", "role")}, ["instance", "arm", "cost"]
)
#: Statistics square costs, and larger ones would overflow.
_LARGEST_COST = 1e100


def recorded_costs(texts: Sequence[Text]) -> dict[tuple[str, str], dict[str, Floats]]:
    """Return the costs of each arm, by the instance's name and its fingerprint if that is known.

    An empty cost is a failed run, which is returned as infinite. Only fresh runs count.
    """
    runs: dict[tuple[str, str], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for text in texts:
        fingerprint = _fingerprint_beside(text)
        for row in read_rows(text, RECORDING):
            instance = row.get("instance")
            arm = row.get("arm")
            cost = row.number("cost")
            if instance is None or arm is None or "cost" not in row.cells:
                raise row.error("every row needs an instance, an arm, and a cost or an empty cell")
            if cost is not None and abs(cost) > _LARGEST_COST and cost != np.inf:
                raise row.error(f"the cost cannot be {cost:g}")
            if (row.get("role") or "fresh").lower() == "fresh":
                costs = runs[instance, fingerprint][arm]
                costs.append(np.inf if cost is None or np.isnan(cost) else cost)
    if not runs:
        raise texts[0].error("holds no fresh runs")
    return {
        instance: {arm: np.array(costs) for arm, costs in by_arm.items()}
        for instance, by_arm in runs.items()
    }


def _fingerprint_beside(text: Text) -> str:
    """Return which instance a solve's own runs are of, since two may share a name."""
    result = finished_result(text.path.parent) if text.path.name == RUNS else None
    return (result or {}).get("fingerprint") or ""
