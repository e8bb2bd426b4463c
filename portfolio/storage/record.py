"""The SQLite file. One process holds it at a time, and every save is all or nothing.

It uses a rollback journal, since write-ahead logging does not work on network file systems.
Documents are JSON with a checksum. Their arrays are stored apart, each once, under its digest.
"""

import hashlib
import json
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from portfolio.core.errors import InputError

FORMAT_VERSION = 2
_APPLICATION_ID = 0x504F5254
_SCHEMA = (
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
    "CREATE TABLE documents (name TEXT PRIMARY KEY, json TEXT NOT NULL, crc32 INTEGER NOT NULL)",
    "CREATE TABLE blobs (sha1 TEXT PRIMARY KEY, data BLOB NOT NULL)",
    "CREATE TABLE runs"
    " (number INTEGER PRIMARY KEY, arm TEXT, role TEXT, seed INTEGER, cost, seconds REAL)",
)
_PIECE = 2**26


class EmptyRecord(InputError):
    """The process died before the first save."""


class Record:
    """Writing raises ``OSError``. Opening and reading raise ``InputError``."""

    def __init__(self, path: Path, documents: dict[str, Any] | None = None) -> None:
        """Open a record, or with its first ``documents`` create one."""
        self.path = path
        #: For each document, the blobs that it uses.
        self._uses: dict[str, set[str]] = {}
        #: Arrays of signed integers (solutions, snapshots) never change: each is hashed once.
        self._known: dict[int, tuple[np.ndarray, dict[str, Any]]] = {}
        with self._reading():
            self._db = sqlite3.connect(path, timeout=0.5, isolation_level=None)
        try:
            self._lock(documents)
        except BaseException:
            self._db.close()
            raise

    def close(self) -> None:
        self._db.close()

    def get(self, name: str) -> Any:
        """Return a document, or None if there is none of that name."""
        self._uses[name] = set()
        with self._reading():
            query = "SELECT json, crc32 FROM documents WHERE name = ?"
            text, checksum = self._db.execute(query, (name,)).fetchone() or ("null", None)
            if checksum is not None and checksum != zlib.crc32(text.encode()):
                raise ValueError(f"the checksum of {name} is wrong")
            return json.loads(text, object_hook=lambda item: self._unpack(name, item))

    def runs(self) -> Iterator[tuple[Any, ...]]:
        """Yield number, arm, role, seed, cost and seconds of every run."""
        with self._reading():
            yield from self._db.execute("SELECT * FROM runs ORDER BY number")

    def put(self, **documents: Any) -> None:
        """Replace documents. Without a state, the solve starts anew, so its runs go too."""
        with self._writing():
            for name, value in documents.items():
                self._put(name, value)
            if "state" in documents and documents["state"] is None:
                self._db.execute("DELETE FROM runs")

    def save(self, state: dict[str, Any], runs: Sequence[Sequence[Any]]) -> None:
        # SQLite's integers end at 63 bits, and a sum of legs need not.
        rows = [
            [str(x) if isinstance(x, int) and abs(x) >= 2**63 else x for x in run] for run in runs
        ]
        with self._writing():
            self._db.executemany("INSERT OR REPLACE INTO runs VALUES (?, ?, ?, ?, ?, ?)", rows)
            self._put("state", state)

    def _lock(self, documents: dict[str, Any] | None) -> None:
        with self._reading():
            # The lock is then kept until the connection closes, or the process dies.
            self._db.execute("PRAGMA locking_mode = EXCLUSIVE")
            self._db.execute("BEGIN EXCLUSIVE")
            application, version, pages = (
                self._db.execute(f"SELECT {what}").fetchone()[0]
                for what in (
                    "* FROM pragma_application_id",
                    "* FROM pragma_user_version",
                    "count(*) FROM sqlite_master",
                )
            )
            self._db.execute("COMMIT" if pages else "ROLLBACK")
        self.version = version if pages else FORMAT_VERSION
        if documents is not None:
            if pages:
                raise InputError(
                    "already holds a result; resume it, or choose another --out", self.path.parent
                )
            with self._writing():
                for statement in _SCHEMA:
                    self._db.execute(statement)
                for name, value in documents.items():
                    self._put(name, value)
        elif not pages:
            raise EmptyRecord(
                "is empty: the solve ended before it began, so start it again", self.path
            )
        elif application != _APPLICATION_ID:
            raise InputError("is not the record of a solve", self.path)
        elif not 1 <= version <= FORMAT_VERSION:
            message = f"has format {version}, and this portfolio reads {FORMAT_VERSION}; upgrade it"
            raise InputError(message, self.path)
        else:
            with self._reading():
                (verdict,) = self._db.execute("PRAGMA quick_check").fetchone()
                if verdict != "ok":
                    raise ValueError("its pages do not add up")

    def _put(self, name: str, value: Any) -> None:
        before, self._uses[name] = self._uses.get(name, set()), set()
        known: dict[int, tuple[np.ndarray, dict[str, Any]]] = {}

        def pack(array: np.ndarray) -> dict[str, Any]:
            if isinstance(array, np.generic):
                return array.item()
            if isinstance(array, range):
                return list(array)
            entry = (
                known.get(id(array))
                or self._known.get(id(array))
                or (array, self._pack(array, before))
            )
            if array.dtype.kind == "i":
                known[id(array)] = entry
            self._uses[name].update(entry[1]["blobs"])
            return entry[1]

        text = json.dumps(msgspec.to_builtins(value, enc_hook=pack))
        self._known = known
        row = name, text, zlib.crc32(text.encode())
        self._db.execute("INSERT OR REPLACE INTO documents VALUES (?, ?, ?)", row)
        unused = before.difference(*self._uses.values())
        self._db.executemany("DELETE FROM blobs WHERE sha1 = ?", [(digest,) for digest in unused])

    def _pack(self, array: np.ndarray, stored: set[str]) -> dict[str, Any]:
        narrow = array.dtype
        if array.dtype.kind == "i" and array.size and array.min() >= 0:
            narrow = np.min_scalar_type(array.max())
        narrow = narrow.newbyteorder("<")
        data, digests = array.astype(narrow).tobytes(), []
        for start in range(0, len(data), _PIECE):
            piece = data[start : start + _PIECE]
            digests.append(hashlib.sha1(piece, usedforsecurity=False).hexdigest())
            if digests[-1] not in stored:
                self._db.execute("INSERT OR IGNORE INTO blobs VALUES (?, ?)", (digests[-1], piece))
        return {
            "blobs": digests,
            "stored": narrow.str,
            "type": array.dtype.name,
            "shape": array.shape,
        }

    def _unpack(self, name: str, item: dict[str, Any]) -> Any:
        if "blobs" not in item or not isinstance(item.get("stored"), str):
            return item
        data = bytearray()
        for digest in item["blobs"]:
            (piece,) = self._db.execute(
                "SELECT data FROM blobs WHERE sha1 = ?", (digest,)
            ).fetchone()
            if hashlib.sha1(piece, usedforsecurity=False).hexdigest() != digest:
                raise ValueError("the checksum of an array is wrong")
            data += piece
        self._uses[name].update(item["blobs"])
        return np.frombuffer(data, item["stored"]).astype(item["type"]).reshape(item["shape"])

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, ValueError, TypeError, AttributeError) as error:
            code = getattr(error, "sqlite_errorname", "")
            if code == "SQLITE_BUSY":
                raise InputError("is in use by another process", self.path.parent) from None
            unusable = code.startswith(
                ("SQLITE_CANTOPEN", "SQLITE_READONLY", "SQLITE_IOERR", "SQLITE_FULL")
            )
            raise InputError(
                f"{'cannot be used' if unusable else 'is damaged'}: {error}", self.path
            ) from None

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            with self._db:
                self._db.execute("BEGIN EXCLUSIVE")
                yield
        except sqlite3.Error as error:
            raise OSError(str(error)) from None
