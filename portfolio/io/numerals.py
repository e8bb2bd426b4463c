"""Text as numbers, with errors that name the line."""

import re

import msgspec
import numpy as np
from numpy.typing import NDArray

from portfolio.core.errors import InputError
from portfolio.io.text import Text

#: Whole numbers up to this size pass through a float unchanged.
MAX_NUMBER = 1e15
_FLOATS = msgspec.json.Decoder(list[float | None])


class Numbers(msgspec.Struct, frozen=True):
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


def quick_floats(listed: str) -> NDArray[np.float64] | None:
    """Parse numbers that are written as in a JSON list, five times as fast as numpy does."""
    try:
        values = _FLOATS.decode(f"[{listed}]")
        return np.fromiter(values, np.float64, len(values))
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
