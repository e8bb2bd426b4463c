"""The layout that TSPLIB instances and tours share: ``KEY : value`` lines, then data sections."""

import re
from collections.abc import Collection, Iterator, Sequence

from portfolio.core.errors import InputError
from portfolio.io.numerals import Numbers, read_numbers
from portfolio.io.text import Text

#: What ends a list of cities.
END_OF_LIST = -1

_KEYS = (
    "NAME|TYPE|COMMENT|DIMENSION|CAPACITY|EDGE_WEIGHT_TYPE|EDGE_WEIGHT_FORMAT|EDGE_DATA_FORMAT"
    "|NODE_COORD_TYPE|DISPLAY_DATA_TYPE|EOF|[A-Z_]{1,40}_SECTION"
)
_REPEATABLE = ("COMMENT", "NAME", "EOF")


def keyword_pattern(*more_keys: str) -> re.Pattern[str]:
    """Return the pattern of TSPLIB's keywords and some more, each at the start of a line."""
    keys = "|".join([_KEYS, *more_keys])
    # Without a colon, at most one word or some numbers may follow: all else is part of a title.
    value = r'(?:[ \t;,"]*[:=]|(?=[ \t;,"]*(?:[-\d]|\S*[ \t;,"]*$)))[ \t;,"]*'
    return re.compile(rf'\n[ \t"]*(?=[A-Z])({keys})\b{value}', re.IGNORECASE | re.MULTILINE)


_KEYWORD = keyword_pattern()


class Sections:
    """A file's keywords, each with the text up to the next. Text above the first is a title."""

    def __init__(self, text: Text, keyword: re.Pattern[str] = _KEYWORD) -> None:
        self._text = text
        self._parts: dict[str, Text] = {}
        for key, part in _split_at_keywords(text, keyword):
            if key in self._parts and key not in _REPEATABLE:
                raise text.error(f"{key} is given twice", part.first_line)
            if "EOF" in self._parts and key != "EOF":
                raise text.error(f"{key} comes after EOF", part.first_line)
            if not key.endswith(("_SECTION", "EOF")):
                _refuse_stray_lines(key, part)
            self._parts[key] = part

    def __contains__(self, key: str) -> bool:
        return key in self._parts

    def __iter__(self) -> Iterator[str]:
        return iter(self._parts)

    def error(self, key: str, message: str) -> InputError:
        """Return an error on the line of a keyword."""
        return self._text.error(message, self._parts[key].first_line)

    def allow_only(self, sections: Collection[str]) -> None:
        """Refuse a file that states something that we would not honour."""
        for key in self._parts:
            if key == "CAPACITY" or (key.endswith("_SECTION") and key not in sections):
                raise self.error(key, f"{key} belongs to a kind of problem that is not supported")

    def numbers(self, key: str) -> Numbers:
        """Return the numbers of a section."""
        return read_numbers(self._part(key))

    def choice(self, key: str, choices: Sequence[str], default: str | None = None) -> str:
        """Return a keyword's value in upper case, which must be one of the choices."""
        if default is not None and key not in self:
            return default
        word = self._word(key).upper()
        if word not in choices:
            raise self.error(key, f"{key} {word!r} is not supported; use {', '.join(choices)}")
        return word

    def count(self, key: str, limit: int) -> int:
        """Return a keyword's value, which must be a whole number from 1 to the limit."""
        word = self._word(key)
        if not re.fullmatch(r"[0-9]+", word) or not 1 <= int(word) <= limit:
            raise self.error(key, f"{key} must be a whole number from 1 to {limit}, not {word!r}")
        return int(word)

    def _word(self, key: str) -> str:
        """Return the first word after a keyword, without what a spreadsheet may have added."""
        first_line, _, _ = self._part(key).content[:200].partition("\n")
        words = first_line.split()
        return words[0].rstrip(';,"')[:40] if words else ""

    def _part(self, key: str) -> Text:
        if key not in self:
            last_line = self._text.content.rstrip().count("\n") + 1
            raise self._text.error(f"{key} is missing", last_line)
        return self._parts[key]


def _split_at_keywords(text: Text, keyword: re.Pattern[str]) -> Iterator[tuple[str, Text]]:
    """Yield each keyword in upper case, with the text up to the next."""
    content = "\n" + text.content  # so that the first line starts like any other
    line = 0
    start = 0
    found = keyword.search(content)
    while found:
        line += content.count("\n", start, found.end())
        start = found.end()
        following = keyword.search(content, start)
        stop = following.start() if following else len(content)
        yield found[1].upper(), Text(content[start:stop], text.path, line)
        found = following


def _refuse_stray_lines(key: str, part: Text) -> None:
    """Refuse further lines after a keyword's value, since they may state a rule unknown to us.

    A name or a comment may run on, as long as no line looks like a keyword.
    """
    pattern = r"[A-Z_]{3,}[ \t]*:.*" if key in ("NAME", "COMMENT") else r"[^\s#;,].*"
    stray = re.search(rf"\n[ \t]*({pattern})", part.content)
    if stray:
        raise part.error(f"{stray[1][:30]!r} is no TSPLIB keyword", part.line_at(stray.end()))
