"""Reads recorded runs: a table of ``instance,arm,cost``."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from portfolio.io.tables.rows import Layout, read_rows
from portfolio.io.text import Text
from portfolio.kernels.jit import Floats
from portfolio.storage.folder import RUNS, finished_result

#: A run's cost, which is infinite if it failed, and how much its solution left out.
Run = tuple[float, float]
RECORDING = Layout(
    {name: name for name in ("instance", "arm", "cost", "role", "unserved")},
    ["instance", "arm", "cost"],
)
#: Statistics square costs, and larger ones would overflow.
_LARGEST_COST = 1e100


def recorded_costs(texts: Sequence[Text]) -> dict[tuple[str, str], dict[str, Floats]]:
    """Return the costs of each arm, by the instance's name and its fingerprint if that is known.

    An empty cost is a failed run, which is returned as infinite. Only fresh runs count.
    So is a run that left more ``unserved`` than another on that instance.
    """
    runs: dict[tuple[str, str], dict[str, list[Run]]] = defaultdict(lambda: defaultdict(list))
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
                cost = np.inf if cost is None or np.isnan(cost) else cost
                runs[instance, fingerprint][arm].append((cost, row.finite("unserved") or 0))
    if not runs:
        raise texts[0].error("holds no fresh runs")
    return {instance: comparable_costs(by_arm)[0] for instance, by_arm in runs.items()}


def comparable_costs(runs: Mapping[str, Sequence[Run]]) -> tuple[dict[str, Floats], int]:
    """Return each arm's costs, and the least that a run left out. One that left out more failed."""
    tables = {arm: np.array(own, np.float64) for arm, own in runs.items()}
    costs, left_out = np.concatenate(list(tables.values())).T
    found = left_out[np.isfinite(costs)]
    least = int(found.min()) if len(found) else 0
    return {arm: np.where(x[:, 1] > least, np.inf, x[:, 0]) for arm, x in tables.items()}, least


def _fingerprint_beside(text: Text) -> str:
    """Return which instance a solve's own runs are of, since two may share a name."""
    result = finished_result(text.path.parent) if text.path.name == RUNS else None
    return (result or {}).get("fingerprint") or ""
