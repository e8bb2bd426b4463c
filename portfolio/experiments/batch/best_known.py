"""The best costs known for instances, to report gaps to."""

import math
from pathlib import Path

from portfolio.io.tables.rows import Layout, read_rows
from portfolio.io.text import read_text, stem_of


class BestKnown:
    """A table with the columns ``file`` or ``name``, and ``upper``, ``best`` or ``cost``."""

    def __init__(self, path: Path | None) -> None:
        self._costs: dict[str, set[float]] = {}
        self.is_given = path is not None
        if path is None:
            return
        text = read_text(path)
        costs = "upper best_known best optimum cost value"
        layout = Layout(
            {"name": "name instance", "file": "file", "cost": costs}, ["name file", "cost"]
        )
        for row in read_rows(text, layout):
            cost = row.number("cost")
            if cost is not None and math.isfinite(cost):
                for key in row.get("name"), row.get("file"):
                    if key:
                        self._costs.setdefault(Path(key.lower()).as_posix(), set()).add(cost)

    def of(self, file: Path) -> float | None:
        """Match the longest end of the path, else the bare name. Rows that disagree give None."""
        parts = file.absolute().as_posix().lower().split("/")
        keys = ["/".join(parts[i:]) for i in range(len(parts))]
        for key in *keys, parts[-1].removesuffix(".gz"), stem_of(file).lower():
            if costs := self._costs.get(key):
                if len(costs) > 1:
                    return None
                [cost] = costs
                return int(cost) if cost.is_integer() else cost
        return None
