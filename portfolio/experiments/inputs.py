"""The files of an experiment, and the best costs known for them."""

import hashlib
import json
import math
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from portfolio.errors import InputError
from portfolio.problems.formats import ReadOptions
from portfolio.problems.registry import is_instance
from portfolio.reports.files import make_folder, unwritable, write_text
from portfolio.tables.cells import SUFFIXES, Layout
from portfolio.tables.rows import read_rows
from portfolio.text import read_text

#: What lies beside instances in their folders, and is not one.
_OTHER_SUFFIXES = (
    ".tour",
    ".md",
    ".json",
    ".geojson",
    ".sqlite",
    ".png",
    ".svg",
    ".html",
    ".toml",
    ".py",
)
_OTHER_NAMES = {"readme", "license", "licence", "copying"}
_SETTINGS = "settings.json"


def instance_files(paths: Iterable[Path]) -> list[Path]:
    """Return the files named, and the instances in and below the folders named, each once."""
    found = (file for path in paths for file in (_below(path) if path.is_dir() else [path]))
    files: dict[Path, Path] = {}
    for file in found:
        files.setdefault(file.resolve(), file)
    if not files:
        raise InputError("there is no instance file in what was named")
    return list(files.values())


def _below(folder: Path) -> Iterator[Path]:
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", folder) from None
    for path in paths:
        plain = Path(path.name.lower().removesuffix(".gz"))
        if path.name.startswith((".", "~$")):
            continue
        if path.is_dir():
            if not path.is_symlink() and not any(
                (path / name).exists() for name in (_SETTINGS, "record.sqlite")
            ):
                yield from _below(path)
        elif plain.suffix in SUFFIXES:
            if is_instance(path):
                yield path
        elif plain.suffix not in _OTHER_SUFFIXES and plain.stem not in _OTHER_NAMES:
            yield path


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:12]


def stated_reading(options: ReadOptions) -> dict[str, Any]:
    return vars(options) | {"setups": options.setups and digest(options.setups)}


@cache
def code_digest() -> str:
    """Return a digest of our source, so that results of other code are never reused."""
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()


def stored(path: Path) -> Any:
    """Return the JSON that an earlier run left in a file, or None if the work must be done."""
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError):
        return None


def experiment_folder(
    kind: str, out: Path | None, files: list[Path], settings: dict[str, Any]
) -> Path:
    """Return ``out``, or a folder named from the files and settings. It must not hold others'."""
    folder = out or Path(
        "runs", f"{kind}-{digest(sorted(file.resolve() for file in files), settings)}"
    )
    make_folder(folder)
    stated = json.dumps({"command": kind, **settings}, sort_keys=True, indent=1) + "\n"
    try:
        if not (folder / _SETTINGS).exists():
            taken = [
                path.name
                for name in ("summary.*", "recorded.csv", "record.sqlite")
                for path in folder.glob(name)
            ]
            if taken and not (folder / _SETTINGS).exists():
                raise InputError(f"already holds {taken[0]}; choose another --out", folder)
            write_text(folder / _SETTINGS, stated)
        if (folder / _SETTINGS).read_bytes() != stated.encode():
            raise InputError(
                f"holds results for other settings (see {_SETTINGS}); choose another --out", folder
            )
    except OSError as error:
        raise unwritable(folder, error) from None
    return folder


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
        for key in *keys, parts[-1].removesuffix(".gz"), parts[-1].partition(".")[0]:
            if costs := self._costs.get(key):
                cost = min(costs)
                return None if len(costs) > 1 else int(cost) if cost.is_integer() else cost
        return None
