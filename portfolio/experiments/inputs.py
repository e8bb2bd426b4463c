"""Finds the instance files of an experiment."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from portfolio.core.errors import InputError
from portfolio.io.tables.sources import BEST_KNOWN, tables_in
from portfolio.io.tables.splitting import SUFFIXES
from portfolio.problems.reading import is_instance, is_one_instance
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


def instance_files(paths: Iterable[Path], are_own: bool = False) -> list[Path]:
    """Return the files named, and the instances in and below the folders named, each once.

    Those of a user's own problem may be tables or JSON that we do not know.
    """
    files: dict[Path, Path] = {}  # as first named, by where each really is
    for pattern in paths:
        for path in expanded(pattern):
            for file in _instances_below(path, are_own) if path.is_dir() else [path]:
                files.setdefault(file.resolve(), file)
    if not files:
        raise InputError("there is no instance file in what was named")
    return list(files.values())


def expanded(path: Path) -> list[Path]:
    """Return what a wildcard matches. Windows leaves that to each program, and so does Python."""
    matches = [] if os.path.lexists(path) else sorted(glob.glob(str(path)))  # noqa: PTH207
    return [Path(match) for match in matches] or [path]


def _instances_below(folder: Path, are_own: bool) -> Iterator[Path]:
    parts = tables_in(folder) if not are_own and is_one_instance(folder) else []
    if parts:
        yield folder
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", folder) from None
    for path in paths:
        # These are hidden, or are the lock files of Excel.
        if path.name.startswith((".", "~$")):
            continue
        if path.is_dir():
            if path.name != "__pycache__" and not path.is_symlink() and not _holds_results(path):
                yield from _instances_below(path, are_own)
        elif path not in parts and _may_be_instance(path, are_own):
            yield path


def _holds_results(folder: Path) -> bool:
    return (folder / SETTINGS).exists() or (folder / RECORD).exists()


def _may_be_instance(file: Path, is_own: bool) -> bool:
    """Judge a table by its content, and any other file by its name."""
    unzipped = Path(file.name.lower().removesuffix(".gz"))
    if _JOB_LOG.fullmatch(unzipped.name):
        return False
    if is_own and unzipped.suffix in (*SUFFIXES, ".json", ".geojson"):
        return not BEST_KNOWN.fullmatch(unzipped.stem) and unzipped.stem not in _OTHER_NAMES
    if unzipped.suffix in SUFFIXES:
        return is_instance(file)
    return unzipped.suffix not in _OTHER_SUFFIXES and unzipped.stem not in _OTHER_NAMES
