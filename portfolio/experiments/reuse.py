"""Lets an experiment find the work that it has done before, and none that others have."""

import hashlib
import json
from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from portfolio.allocators import shipped
from portfolio.core.errors import InputError
from portfolio.core.plain_data import digest
from portfolio.problems.own.plugin import without_secrets
from portfolio.problems.registry import reading_options
from portfolio.storage.files import make_folder, stored, unwritable, write_text
from portfolio.storage.folder import RECORD, RECORDED, SETTINGS

#: The libraries whose versions can change a result.
_LIBRARIES = ("numpy", "scipy", "numba", "ortools")


@cache
def code_digest() -> str:
    """Return a digest of our source and libraries, so that results of other code are not reused."""
    sources = [*sorted(Path(__file__).parents[1].rglob("*.py")), shipped.FILE]
    code = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
    return digest(code, [version(name) for name in _LIBRARIES])


def experiment_folder(
    kind: str, out: Path | None, files: Sequence[Path], settings: dict[str, Any]
) -> Path:
    """Return ``out``, or a folder named from the files and settings. It must not hold others'."""
    key = digest(sorted(file.resolve() for file in files), settings)
    folder = out or Path("runs", f"{kind}-{key}")
    make_folder(folder)
    try:
        _claim(folder, {"command": kind, **settings})
    except OSError as error:
        raise unwritable(folder, error) from None
    return folder


def _claim(folder: Path, settings: dict[str, Any]) -> None:
    """Save the settings in a folder, or refuse one that holds the results of other work."""
    text = json.dumps(settings, sort_keys=True, indent=1) + "\n"
    stated = json.loads(text)  # as they would read back, with lists for tuples
    # Results are listed first: another shard may start meanwhile, and it saves its settings first.
    results = [path for name in ("summary.*", RECORDED, RECORD) for path in folder.glob(name)]
    is_begun = (folder / SETTINGS).exists()
    earlier = stored(folder / SETTINGS)
    if results and not is_begun:
        raise InputError(f"already holds {results[0].name}; choose another --out", folder)
    if is_begun and _upgraded(earlier, stated) != stated:
        raise InputError(
            f"holds results for other settings (see {SETTINGS}); choose another --out", folder
        )
    if earlier != stated:
        write_text(folder / SETTINGS, text)


def _upgraded(earlier: Any, stated: dict[str, Any]) -> Any:
    """Return settings that were saved with record format 1, in the form that they have now."""
    if not isinstance(earlier, dict):
        return earlier
    upgraded = earlier | {"arms": without_secrets(earlier.get("arms"))}
    # Format 1 also listed the reading options that were not given.
    for name in reading_options():
        if not upgraded.get(name):
            upgraded.pop(name, None)
    # It kept only a digest of the experience, which cannot be compared with folders.
    if isinstance(earlier.get("experience"), str) and stated.get("experience"):
        upgraded["experience"] = stated["experience"]
    return upgraded
