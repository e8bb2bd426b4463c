"""Keeps compiled kernels on disk, a file each.

Many processes, and several versions of this package, may use one cache at once. An entry is named
after all that went into it, appears whole or not at all, and is never changed. The cache is never
needed: an entry that is missing, damaged or out of reach is compiled again.

    <cache folder>/<16 digits, for the toolchain>/<24 digits, for the kernel>.kernel
"""

import hashlib
import os
import re
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

import numba
import platformdirs

from portfolio.kernels.compiling_events import waiting_for_compiler

#: Raise this when what an entry holds changes.
_FORMAT = 2
_CHECKSUM_BYTES = 32
#: The longest wait for another process, which may have been suspended.
_LOCK_SECONDS = 40

#: The size that pruning aims at.
_MAX_BYTES = 100 * 2**20
_DAY = 24 * 3600
#: Pruning spares every file that was used within so many seconds, whatever the cache's size.
_RECENT_SECONDS = 7 * _DAY
#: The folder may be shared with other programs. Only names of these forms are ours.
_OUR_FOLDER = re.compile(r"[0-9a-f]{16}")
_OUR_FILE = re.compile(r"[0-9a-f]{24}\.(kernel|lock|[0-9]{19})")

#: Why entries could not be saved. A solve does without them, but ``compile`` has to say so.
save_errors: list[str] = []


def cache_folder() -> Path:
    """Return the folder of the cache. Raise ``RuntimeError`` for a user without a home."""
    return Path(numba.config.CACHE_DIR or platformdirs.user_cache_dir("portfolio"))


def entry_path(key: str) -> Path | None:
    """Return the file for the kernel that ``key`` describes, or None if there is no cache."""
    toolchain = (_FORMAT, numba.__version__, numba.config.BOUNDSCHECK, sys.implementation.cache_tag)
    try:
        folder = cache_folder() / _digest(repr(toolchain))[:16]
    except RuntimeError:
        return None
    return folder / f"{_digest(key)[:24]}.kernel"


def read_entry(path: Path) -> bytes | None:
    """Return what an entry holds, or None if it is missing or damaged."""
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    checksum = stored[:_CHECKSUM_BYTES]
    content = stored[_CHECKSUM_BYTES:]
    if hashlib.sha256(content).digest() != checksum:
        return None
    _mark_as_used(path)
    return content


def write_entry(path: Path, content: bytes) -> None:
    """Save an entry, or else add the reason to ``save_errors``."""
    draft = path.with_suffix(f".{time.time_ns()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(hashlib.sha256(content).digest() + content)
        draft.replace(path)
    except OSError as error:
        save_errors.append(error.strerror or str(error))
        with suppress(OSError):
            draft.unlink()
    _prune_once(path.parents[1])


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Wait until no other process is compiling this entry, and make the others wait in turn.

    The lock only saves work, so if it cannot be had we go on without it.
    """
    from filelock import FileLock  # a solve that finds all its kernels need not import it

    with ExitStack() as stack:
        with suppress(OSError, NotImplementedError), waiting_for_compiler():
            stack.enter_context(FileLock(path.with_suffix(".lock"), _LOCK_SECONDS))
        yield


def prune(folder: Path, max_bytes: int = _MAX_BYTES) -> None:
    """Delete the entries that have gone unused longest, until the rest fit into ``max_bytes``.

    Old locks and drafts go too. No other process can be harmed: it reads an entry in one go,
    and compiles one that it does not find.
    """
    newest_first = sorted(_our_files(folder), key=lambda file: file[1].st_mtime, reverse=True)
    recent = time.time() - _RECENT_SECONDS
    total_bytes = 0
    for path, status in newest_first:
        is_entry = path.suffix == ".kernel"
        if is_entry:
            total_bytes += status.st_size
        if status.st_mtime > recent or (is_entry and total_bytes <= max_bytes):
            continue
        with suppress(OSError):
            path.unlink()
            path.parent.rmdir()  # fails unless that was its last file


@cache
def _prune_once(folder: Path) -> None:
    """Prune at a process's first save, so that one that only loads pays nothing."""
    prune(folder)


def _our_files(folder: Path) -> Iterator[tuple[Path, os.stat_result]]:
    """Yield each file of the cache with its status. Links are not followed."""
    for subfolder, subfolder_status in _children(folder, _OUR_FOLDER):
        if stat.S_ISDIR(subfolder_status.st_mode):
            for path, status in _children(subfolder, _OUR_FILE):
                if stat.S_ISREG(status.st_mode):
                    yield path, status


def _children(folder: Path, name: re.Pattern[str]) -> list[tuple[Path, os.stat_result]]:
    children = []
    with suppress(OSError):
        for path in folder.iterdir():
            if name.fullmatch(path.name):
                with suppress(OSError):  # another process may be pruning too
                    children.append((path, path.lstat()))
    return children


def _mark_as_used(path: Path) -> None:
    """Move a file's time of change to now, at most once a day. Many disks keep no time of use."""
    with suppress(OSError):  # the cache may be read-only
        if time.time() - path.stat().st_mtime > _DAY:
            os.utime(path)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
