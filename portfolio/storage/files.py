"""Writing result files, without ever losing a file that the user has edited."""

import hashlib
import io
import json
import os
import uuid
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from portfolio.core.errors import InputError
from portfolio.io.tables.writing import write_rows

#: Lists the digest of each file that we wrote in its folder.
_WRITTEN = ".written.json"
#: A name from the user is cut to so many bytes. File systems allow 255, and we add endings.
_NAME_BYTES = 100


def make_folder(path: Path, remedy: str = "choose another --out") -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise unwritable(path, error, remedy) from None
    if not os.access(path, os.W_OK | os.X_OK):
        raise unwritable(path, PermissionError("permission denied"), remedy)


def unwritable(path: Path, error: OSError, remedy: str = "choose another --out") -> InputError:
    reason = "it is a file" if isinstance(error, FileExistsError) else error.strerror or error
    return InputError(f"cannot be written to ({reason}); {remedy}", path)


def shortened(name: str, most_bytes: int = _NAME_BYTES) -> str:
    """Cut a name short enough to be part of a file's name."""
    name = name[:most_bytes]
    while len(os.fsencode(name)) > most_bytes:
        name = name[:-1]
    return name


def write_bytes(path: Path, data: bytes) -> None:
    """Write a file so that readers see the old one or the new one, never a part."""
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        draft.write_bytes(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def encoded(name: str, text: str) -> bytes:
    """Return the bytes of a file. Excel takes a CSV for UTF-8 only if it has a byte order mark."""
    needs_mark = name.endswith(".csv") and not text.isascii()
    return text.encode("utf-8-sig" if needs_mark else "utf-8", errors="replace")


def write_text(path: Path, text: str) -> None:
    write_bytes(path, encoded(path.name, text))


def csv_text(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    text = io.StringIO()
    write_rows(text, header, rows)
    return text.getvalue()


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    write_text(path, csv_text(header, rows))


def stored(path: Path) -> Any:
    """Return the JSON that we left in a file, or None if it is missing or damaged."""
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError):
        return None


def write_keeping_edits(path: Path, content: str | bytes) -> str | None:
    """Write a file. If the user has changed it, first rename theirs, and return a note on that."""
    data = encoded(path.name, content) if isinstance(content, str) else content
    note = None
    if _is_users(path, data):
        kept = next(other for other in _numbered(path, "-edited") if not other.exists())
        path.rename(kept)
        note = f"{path.name} was not as we had written it, so that one is kept as {kept.name}."
    _write_as_ours(path, data)
    return note


def write_beside_edits(path: Path, data: bytes) -> None:
    """Write a file, with a number added to its name if the user has a file of that name."""
    _write_as_ours(next(other for other in _numbered(path) if not _is_users(other, data)), data)


def _numbered(path: Path, ending: str = "") -> Iterator[Path]:
    """Yield ``a.csv``, ``a-2.csv``, ``a-3.csv`` and so on, with the ending before the number."""
    yield path.with_stem(path.stem + ending)
    for number in count(2):
        yield path.with_stem(f"{path.stem}{ending}-{number}")


def _is_users(path: Path, data: bytes) -> bool:
    """Tell whether writing these bytes would lose anything but our own earlier ones."""
    if not path.is_file():
        return False
    present = path.read_bytes()
    return present != data and _written_in(path.parent).get(path.name) != _checksum(present)


def _write_as_ours(path: Path, data: bytes) -> None:
    write_bytes(path, data)
    written = _written_in(path.parent) | {path.name: _checksum(data)}
    write_text(path.with_name(_WRITTEN), json.dumps(written))


def _written_in(folder: Path) -> dict[str, str]:
    written = stored(folder / _WRITTEN)
    return written if isinstance(written, dict) else {}


def _checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
