"""Lets an experiment find the work that it has done before, and none that others have."""

import hashlib
import json
from functools import cache
from pathlib import Path
from typing import Any

from portfolio.errors import InputError
from portfolio.problems.formats import ReadOptions
from portfolio.reports.files import make_folder, unwritable, write_text
from portfolio.reports.folder import RECORD, RECORDED, SETTINGS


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
        if not (folder / SETTINGS).exists():
            taken = [
                path.name for name in ("summary.*", RECORDED, RECORD) for path in folder.glob(name)
            ]
            if taken and not (folder / SETTINGS).exists():
                raise InputError(f"already holds {taken[0]}; choose another --out", folder)
            write_text(folder / SETTINGS, stated)
        if (folder / SETTINGS).read_bytes() != stated.encode():
            raise InputError(
                f"holds results for other settings (see {SETTINGS}); choose another --out", folder
            )
    except OSError as error:
        raise unwritable(folder, error) from None
    return folder
