"""Files as text that knows its lines."""

import gzip
import math
import re
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path

from charset_normalizer import from_bytes

from portfolio.core.errors import InputError
from portfolio.io.workbook import Worksheet, as_csv, read_workbook

MAX_BYTES = 2**30
#: The first that decodes is taken. Tables of numbers have too few letters to guess by.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


@dataclass(frozen=True)
class Text:
    """A stretch of a file that knows where it came from."""

    content: str
    path: Path
    first_line: int = 1
    #: Those of a workbook, by name. ``content`` is then the first of them, as CSV.
    sheets: Mapping[str, Worksheet] = field(default_factory=dict)

    @property
    def stem(self) -> str:
        """The name of an instance that is read from this file."""
        return stem_of(self.path)

    def is_named(self, *endings: str) -> bool:
        return self.path.name.lower().removesuffix(".gz").endswith(endings)

    def error(self, message: str, line: int | None = None) -> InputError:
        return InputError(message, self.path, line)

    def line_at(self, offset: int) -> int:
        return self.first_line + self.content.count("\n", 0, offset)

    def part(self, start: int, end: int | None = None) -> "Text":
        return Text(self.content[start:end], self.path, self.line_at(start))


def stem_of(path: Path) -> str:
    """Return a file's name without its endings. A number, as in ``rc_205.3.txt``, is no ending."""
    return re.split(r"\.(?!\d)", path.name)[0] or "instance"


def read_text(path: Path) -> Text:
    """Read text, gzipped text or a workbook. Lines end in a line feed, whatever the file used."""
    found = read_file(path)
    if isinstance(found, Text):
        return found
    shown = {name: sheet for name, sheet in found.items() if sheet.rows}
    first = next(iter(shown.values()))
    return Text(as_csv(first.rows), path, sheets=shown)


def read_file(path: Path) -> Text | dict[str, Worksheet]:
    """Return a file's text, or its sheets if it is a workbook."""
    if path.is_dir():
        raise InputError("is a folder; name a file, or use batch", path)
    try:
        data = _bytes(path)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(
            f"cannot be read: {getattr(error, 'strerror', 0) or error}", path
        ) from None
    if data is None:
        raise InputError("holds more than 1 GiB, which is the limit", path)
    if data.startswith(b"PK\x03\x04"):
        return read_workbook(data, path)
    readings = from_bytes(
        data,
        steps=1,
        chunk_size=8,
        threshold=math.inf,
        cp_isolation=_ENCODINGS,
        preemptive_behaviour=False,
    )
    decoded = min(readings, key=lambda reading: _ENCODINGS.index(reading.encoding), default=None)
    if decoded is None:
        raise InputError("is neither xlsx nor text in UTF-8, UTF-16 or Windows-1252", path)
    content = str(decoded).replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")
    content = content.replace("\0", "")
    if not content.strip():
        raise InputError("is empty", path)
    return Text(content, path)


def _bytes(path: Path) -> bytes | None:
    """Return None for too many. They are counted first, without being kept, where that can be."""
    with path.open("rb") as file:
        stream = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
        if file.seekable():
            stream.seek(MAX_BYTES)
            if stream.read(1):
                return None
            stream.seek(0)
        data = b"".join(islice(iter(partial(stream.read, 2**20), b""), MAX_BYTES // 2**20))
        return None if stream.read(1) else data
