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
from typing import Any, NamedTuple

import msgspec
import numpy as np

from portfolio.core.errors import InputError
from portfolio.core.result import RunRecord

FORMAT_VERSION = 2
_APPLICATION_ID = 0x504F5254
_SET_VERSION = f"PRAGMA user_version = {FORMAT_VERSION}"
#: Format 1 lacked this column. It holds JSON, or null for an arm without a space.
_ADD_PARAMETERS = "ALTER TABLE runs ADD COLUMN parameters TEXT"
#: Added with the first run that leaves something out, so that other records stay as they were.
_ADD_UNSERVED = "ALTER TABLE runs ADD COLUMN unserved INTEGER NOT NULL DEFAULT 0"
_INSERT_RUN = (
    "INSERT OR REPLACE INTO runs (number, arm, role, seed, cost, seconds, parameters)"
    " VALUES (?, ?, ?, ?, ?, ?, ?)"
)
_SCHEMA = (
    f"PRAGMA application_id = {_APPLICATION_ID}",
    _SET_VERSION,
    "CREATE TABLE documents (name TEXT PRIMARY KEY, json TEXT NOT NULL, crc32 INTEGER NOT NULL)",
    "CREATE TABLE blobs (sha1 TEXT PRIMARY KEY, data BLOB NOT NULL)",
    "CREATE TABLE runs"
    " (number INTEGER PRIMARY KEY, arm TEXT, role TEXT, seed INTEGER, cost, seconds REAL)",
    _ADD_PARAMETERS,
)
#: A large array is stored in pieces of so many bytes.
_PIECE = 2**26
_UNUSABLE = ("SQLITE_CANTOPEN", "SQLITE_READONLY", "SQLITE_IOERR", "SQLITE_FULL")


class EmptyRecord(InputError):
    """The process died before the first save."""


class _Packed(NamedTuple):
    array: np.ndarray  #: held, so that its ``id`` is not given to another
    reference: dict[str, Any]


class Record:
    """A solve's documents and runs. Writing raises ``OSError``; all else, ``InputError``."""

    def __init__(self, path: Path, documents: dict[str, Any] | None = None) -> None:
        """Open a record, or with its first ``documents`` create one."""
        self.path = path
        self.version = FORMAT_VERSION
        #: For each document, the blobs that it uses.
        self._uses: dict[str, set[str]] = {}
        #: Arrays of signed integers (solutions, snapshots) never change: each is hashed once.
        self._packed: dict[int, _Packed] = {}
        with self.reading():
            self._db = sqlite3.connect(path, timeout=0.5, isolation_level=None)
        try:
            if documents is None:
                self._open()
            else:
                self._create(documents)
        except BaseException:
            self._db.close()
            raise

    def close(self) -> None:
        self._db.close()

    def get(self, name: str) -> Any:
        """Return a document, or None if there is none of that name."""
        self._uses[name] = set()
        with self.reading():
            query = "SELECT json, crc32 FROM documents WHERE name = ?"
            text, checksum = self._db.execute(query, (name,)).fetchone() or ("null", None)
            if checksum is not None and checksum != zlib.crc32(text.encode()):
                raise ValueError(f"the checksum of {name} is wrong")
            return json.loads(text, object_hook=lambda item: self._unpack(name, item))

    def runs(self) -> Iterator[RunRecord]:
        """Yield every run, in the order in which they were decided."""
        # Format 1 has no column of parameters.
        columns = "*, NULL" if self.version == 1 else "*"
        with self.reading():
            rows = self._db.execute(f"SELECT {columns} FROM runs ORDER BY number")
            for number, arm, role, seed, cost, seconds, parameters, *unserved in rows:
                cost = int(cost) if isinstance(cost, str) else cost
                values = json.loads(parameters) if parameters else {}
                yield RunRecord(number, arm, role, seed, cost, seconds, values, *unserved)

    def put(self, **documents: Any) -> None:
        """Replace documents. A record of an older format must be given all that differ.

        Without a state, the solve starts anew, so its runs go too.
        """
        with self._writing():
            for name, value in documents.items():
                self._put(name, value)
            if "state" in documents and documents["state"] is None:
                self._db.execute("DELETE FROM runs")
            if self.version == 1:
                self._db.execute(_ADD_PARAMETERS)
                self._db.execute(_SET_VERSION)
        self.version = FORMAT_VERSION

    def save(self, state: Any, runs: Sequence[RunRecord]) -> None:
        """Replace the state and add the runs."""
        rows = [_row(run) for run in runs]
        with self._writing():
            self._db.executemany(_INSERT_RUN, rows)
            self._mark_partial([run for run in runs if run.unserved])
            self._put("state", state)

    def _mark_partial(self, runs: Sequence[RunRecord]) -> None:
        if not runs:
            return
        query = "SELECT count(*) FROM pragma_table_info('runs') WHERE name = 'unserved'"
        if not self._value(query):
            self._db.execute(_ADD_UNSERVED)
        rows = [(run.unserved, run.number) for run in runs]
        self._db.executemany("UPDATE runs SET unserved = ? WHERE number = ?", rows)

    def _lock(self) -> bool:
        """Take the file until it is closed or the process dies. Return whether it has tables."""
        with self.reading():
            self._db.execute("PRAGMA locking_mode = EXCLUSIVE")
            self._db.execute("BEGIN EXCLUSIVE")
            has_tables = self._value("SELECT count(*) FROM sqlite_master") > 0
            self._db.execute("COMMIT" if has_tables else "ROLLBACK")
        return has_tables

    def _create(self, documents: dict[str, Any]) -> None:
        if self._lock():
            message = "already holds a result; resume it, or choose another --out"
            raise InputError(message, self.path.parent)
        with self._writing():
            for statement in _SCHEMA:
                self._db.execute(statement)
            for name, value in documents.items():
                self._put(name, value)

    def _open(self) -> None:
        if not self._lock():
            message = "is empty: the solve ended before it began, so start it again"
            raise EmptyRecord(message, self.path)
        with self.reading():
            if self._value("PRAGMA application_id") != _APPLICATION_ID:
                raise InputError("is not the record of a solve", self.path)
            self.version = self._value("PRAGMA user_version")
            if not 1 <= self.version <= FORMAT_VERSION:
                known = f"this portfolio reads up to {FORMAT_VERSION}"
                raise InputError(f"has format {self.version}, and {known}; upgrade it", self.path)
            if self._value("PRAGMA quick_check") != "ok":
                raise ValueError("its pages do not add up")

    def _value(self, query: str, *parameters: Any) -> Any:
        return self._db.execute(query, parameters).fetchone()[0]

    def _put(self, name: str, value: Any) -> None:
        """Write a document with its new arrays, and delete those that nothing uses any more."""
        stored = self._uses.get(name, set())
        self._uses[name] = set()
        packed: dict[int, _Packed] = {}

        def pack(item: Any) -> Any:
            """Return what stands in JSON for a range, a number of numpy's, or an array."""
            if isinstance(item, np.generic):
                return item.item()
            if isinstance(item, range):
                return list(item)
            known = packed.get(id(item)) or self._packed.get(id(item))
            reference = known.reference if known else self._pack(item, stored)
            if item.dtype.kind == "i":
                packed[id(item)] = _Packed(item, reference)
            self._uses[name].update(reference["blobs"])
            return reference

        text = json.dumps(msgspec.to_builtins(value, enc_hook=pack))
        self._packed = packed
        row = name, text, zlib.crc32(text.encode())
        self._db.execute("INSERT OR REPLACE INTO documents VALUES (?, ?, ?)", row)
        unused = stored.difference(*self._uses.values())
        self._db.executemany("DELETE FROM blobs WHERE sha1 = ?", [(digest,) for digest in unused])

    def _pack(self, array: np.ndarray, stored: set[str]) -> dict[str, Any]:
        """Write an array's pieces, but for those ``stored``, and return what refers to them."""
        narrow = _narrowest_type(array).newbyteorder("<")
        data = array.astype(narrow).tobytes()
        digests = []
        for start in range(0, len(data), _PIECE):
            piece = data[start : start + _PIECE]
            digest = _sha1(piece)
            if digest not in stored:
                self._db.execute("INSERT OR IGNORE INTO blobs VALUES (?, ?)", (digest, piece))
            digests.append(digest)
        return {
            "blobs": digests,
            "stored": narrow.str,
            "type": array.dtype.name,
            "shape": array.shape,
        }

    def _unpack(self, name: str, item: dict[str, Any]) -> Any:
        """Return the array that an object of JSON refers to, or any other object as it is."""
        if not isinstance(item.get("blobs"), list) or not isinstance(item.get("stored"), str):
            return item
        data = bytearray()
        for digest in item["blobs"]:
            piece = self._value("SELECT data FROM blobs WHERE sha1 = ?", digest)
            if _sha1(piece) != digest:
                raise ValueError("the checksum of an array is wrong")
            data += piece
        self._uses[name].update(item["blobs"])
        return np.frombuffer(data, item["stored"]).astype(item["type"]).reshape(item["shape"])

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Turn a failure to read or make sense of the record into ``InputError``."""
        try:
            yield
        except InputError:
            raise
        except (
            sqlite3.Error,
            zlib.error,
            ValueError,
            TypeError,
            LookupError,
            AttributeError,
        ) as error:
            code = getattr(error, "sqlite_errorname", "")
            if code == "SQLITE_BUSY":
                raise InputError("is in use by another process", self.path.parent) from None
            verdict = "cannot be used" if code.startswith(_UNUSABLE) else "is damaged"
            raise InputError(f"{verdict}: {error}", self.path) from None

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            with self._db:
                self._db.execute("BEGIN EXCLUSIVE")
                yield
        except sqlite3.Error as error:
            raise OSError(str(error)) from None


def _row(run: RunRecord) -> tuple[Any, ...]:
    # SQLite's integers end at 63 bits, and a sum of legs need not.
    is_huge = isinstance(run.cost, int) and abs(run.cost) >= 2**63
    cost = str(run.cost) if is_huge else run.cost
    parameters = json.dumps(run.parameters) if run.parameters else None
    return run.number, run.arm, run.role, run.seed, cost, run.seconds, parameters


def _narrowest_type(array: np.ndarray) -> np.dtype:
    """Return the smallest type that holds every value of an array exactly."""
    if array.dtype.kind == "i" and array.size and array.min() >= 0:
        return np.min_scalar_type(array.max())
    return array.dtype


def _sha1(data: bytes) -> str:
    return hashlib.sha1(data, usedforsecurity=False).hexdigest()
