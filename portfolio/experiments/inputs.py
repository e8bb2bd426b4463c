"""Finds the instance files of an experiment."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from portfolio.core.errors import InputError
from portfolio.io.tables.cells import SUFFIXES
from portfolio.problems.reading import is_instance
from portfolio.storage.folder import RECORD, SETTINGS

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
    ".out",
    ".err",
    ".log",
    ".sh",
    ".sbatch",
    ".slurm",
)
#: The logs of Slurm, and of PBS and Grid Engine, which appear while the shards of a batch start.
_JOB_LOG = re.compile(r"slurm-.*|.*\.p?[oe][0-9]+([.-][0-9]+)?")
_OTHER_NAMES = {"readme", "license", "licence", "copying"}


def instance_files(paths: Iterable[Path]) -> list[Path]:
    """Return the files named, and the instances in and below the folders named, each once."""
    paths = [match for path in paths for match in expanded(path)]
    found = (file for path in paths for file in (_below(path) if path.is_dir() else [path]))
    files: dict[Path, Path] = {}
    for file in found:
        files.setdefault(file.resolve(), file)
    if not files:
        raise InputError("there is no instance file in what was named")
    return list(files.values())


def expanded(path: Path) -> list[Path]:
    """Return what a wildcard matches. Windows leaves that to each program, and so does Python."""
    matches = [] if os.path.lexists(path) else sorted(glob.glob(str(path)))  # noqa: PTH207
    return [Path(match) for match in matches] or [path]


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
                (path / name).exists() for name in (SETTINGS, RECORD)
            ):
                yield from _below(path)
        elif _JOB_LOG.fullmatch(plain.name):
            continue
        elif plain.suffix in SUFFIXES:
            if is_instance(path):
                yield path
        elif plain.suffix not in _OTHER_SUFFIXES and plain.stem not in _OTHER_NAMES:
            yield path
