"""Files as text, and text as numbers, with errors that name the line."""

import gzip
import re
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import numpy as np
from charset_normalizer import from_bytes
from numpy.typing import NDArray

from portfolio.errors import InputError
from portfolio.workbook import read_sheets

MAX_BYTES = 2**30
#: The first that decodes is taken. Tables of numbers have too few letters to guess by.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
#: Whole numbers up to this size pass through a float unchanged.
MAX_NUMBER = 1e15
_FLOATS = msgspec.json.Decoder(list[float | None])


@dataclass(frozen=True)
class Text:
    """A stretch of a file that knows where it came from."""

    content: str
    path: Path
    first_line: int = 1
    sheets: Mapping[str, str] = field(
        default_factory=dict
    )  #: of a workbook; ``content`` is the first

    @property
    def stem(self) -> str:
        """The name of an instance that is read from this file."""
        return self.path.name.partition(".")[0] or "instance"

    def is_named(self, *endings: str) -> bool:
        return self.path.name.lower().removesuffix(".gz").endswith(endings)

    def error(self, message: str, line: int | None = None) -> InputError:
        return InputError(message, self.path, line)

    def line_at(self, offset: int) -> int:
        return self.first_line + self.content.count("\n", 0, offset)

    def part(self, start: int, end: int | None = None) -> "Text":
        return Text(self.content[start:end], self.path, self.line_at(start))


@dataclass(frozen=True)
class Numbers:
    """Every number in a text, in order, and the lines that they stand on."""

    values: NDArray[np.float64]
    text: Text

    def __len__(self) -> int:
        return len(self.values)

    def rows(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Return the number of each line that is not blank, and how many values it holds."""
        counts = np.array([len(line.split()) for line in self.text.content.split("\n")])
        filled = np.flatnonzero(counts)
        return filled + self.text.first_line, counts[filled]

    def error(self, message: str, index: int) -> InputError:
        """Return an error on the line of value ``index``, or on the last line when past the end."""
        lines, counts = self.rows()
        if not len(lines):
            return self.text.error(message, self.text.first_line)
        row = min(int(np.searchsorted(counts.cumsum(), index, "right")), len(lines) - 1)
        return self.text.error(message, int(lines[row]))

    def refuse(self, wrong: NDArray[np.bool_], message: str) -> None:
        """Raise for the first value that is marked wrong. It takes the place of ``{}``."""
        if wrong.any():
            index = int(wrong.argmax())
            raise self.error(message.format(f"{self.values[index]:.15g}"), index)

    def whole(self) -> NDArray[np.int64]:
        """Return the values as integers, refusing any that is not one."""
        self.refuse(self.values != np.floor(self.values), "expected a whole number, found {}")
        self.refuse(np.abs(self.values) > MAX_NUMBER, "{} is too large; the limit is 1e15")
        return self.values.astype(np.int64)


def read_text(path: Path) -> Text:
    """Read text, gzipped text or a workbook. Lines end in a line feed, whatever the file used."""
    if path.is_dir():
        raise InputError("is a folder; name a file, or use batch", path)
    try:
        with path.open("rb") as file:
            packed = file.peek(2)[:2] == b"\x1f\x8b"
            data = (gzip.GzipFile(fileobj=file) if packed else file).read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(
            f"cannot be read: {getattr(error, 'strerror', 0) or error}", path
        ) from None
    if len(data) > MAX_BYTES:
        raise InputError("holds more than 1 GiB, which is the limit", path)
    if data.startswith(b"PK\x03\x04"):
        if not (sheets := read_sheets(data, path)):
            raise InputError("is empty", path)
        return Text(next(iter(sheets.values())), path, sheets=sheets)
    decoded = from_bytes(data, steps=1, chunk_size=8, threshold=9, cp_isolation=_ENCODINGS).best()
    if decoded is None:
        raise InputError("is neither xlsx nor text in UTF-8, UTF-16 or Windows-1252", path)
    content = str(decoded).replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")
    content = content.replace("\0", "")
    if not content.strip():
        raise InputError("is empty", path)
    return Text(content, path)


def quick_floats(listed: str) -> NDArray[np.float64] | None:
    """Parse numbers that are written as in a JSON list, five times as fast as numpy does."""
    try:
        return np.array(_FLOATS.decode(f"[{listed}]"), np.float64)
    except (msgspec.DecodeError, UnicodeError):
        return None


def read_numbers(text: Text) -> Numbers:
    """Parse numbers divided by white space, commas or semicolons. ``#`` starts a comment."""
    content = re.sub(r"#.*", "", text.content).replace(";", " ").replace("−", "-")
    text = _without_commas(Text(content.replace('"', " "), text.path, text.first_line))
    try:
        pieces = (found[0].split() for found in re.finditer(r"(?s).{1,500000}\S*", text.content))
        values = np.concatenate([np.zeros(0), *map(_floats, pieces)])
    except ValueError:
        raise _first_non_number(text) from None
    numbers = Numbers(values, text)
    numbers.refuse(np.isnan(values), "expected a number, found {}")
    return numbers


def _floats(words: list[str]) -> NDArray[np.float64]:
    values = quick_floats(",".join(words))
    return np.fromstring(" ".join(words), sep=" ") if values is None else values


def _without_commas(text: Text) -> Text:
    """Turn each comma into the separator or the decimal point that it stands for."""
    if "," not in text.content:
        return text
    content = re.sub(r",+(?=\s|$)|(?<!\S),+", " ", text.content)
    if "," in content:
        if not re.search(r"\S[ \t]+\S", content):
            if gap := re.search(r",,", content):
                raise text.error("a value is missing between commas", text.line_at(gap.start()))
            content = content.replace(",", " ")
        elif "." not in content and re.search(r",(?!\d{3}(?![\deE]))|(?<!\d)0,|\d{4},", content):
            content = content.replace(",", ".")
        else:
            first = next(re.finditer(r"(?<!\S)[^\s,]*,\S*", content))
            raise text.error(
                f"the comma in {first[0][:30]!r} is ambiguous; write numbers as in 1234.5",
                text.first_line + content.count("\n", 0, first.start()),
            )
    return Text(content, text.path, text.first_line)


def _first_non_number(text: Text) -> InputError:
    number = r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|inf|infinity)(?!\S)"
    word = re.search(rf"(?<!\S)(?!{number})\S+", text.content, re.IGNORECASE | re.ASCII)
    if word is None:
        return text.error("expected numbers", text.first_line)
    return text.error(f"expected a number, found {word[0][:30]!r}", text.line_at(word.start()))
