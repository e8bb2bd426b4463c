"""The layout that TSPLIB instances and tours share: ``KEY : value`` lines, then data sections."""

import re
from collections.abc import Collection, Sequence

from portfolio.core.errors import InputError
from portfolio.io.numerals import Numbers, read_numbers
from portfolio.io.text import Text

#: What ends a list of cities.
END_OF_LIST = -1

_KEYS = (
    "NAME|TYPE|COMMENT|DIMENSION|CAPACITY|EDGE_WEIGHT_TYPE|EDGE_WEIGHT_FORMAT|EDGE_DATA_FORMAT"
    "|NODE_COORD_TYPE|DISPLAY_DATA_TYPE|EOF|[A-Z_]{1,40}_SECTION"
)
# Without a colon, at most one word or some numbers may follow: anything else is part of a title.
_KEYWORD = re.compile(
    rf'\n[ \t"]*(?=[A-Z])({_KEYS})\b(?:[ \t"]*[:=]|(?=[ \t;,"]*(?:[-\d]|\S*[ \t;,"]*$)))[ \t;,"]*',
    re.IGNORECASE | re.MULTILINE,
)


class Sections:
    """A file's keywords, each with the text up to the next. Text above the first is a title."""

    def __init__(self, text: Text) -> None:
        self._text = text
        self._parts: dict[str, Text] = {}
        content, line, start = "\n" + text.content, 0, 0
        found = _KEYWORD.search(content)
        ended = False
        while found:
            following = _KEYWORD.search(content, found.end())
            line += content.count("\n", start, found.end())
            key, start = found[1].upper(), found.end()
            body = content[start : following.start() if following else None]
            if key in self._parts and key not in ("COMMENT", "NAME", "EOF"):
                raise text.error(f"{key} is given twice", line)
            if ended and key != "EOF":
                raise text.error(f"{key} comes after EOF", line)
            self._parts[key] = Text(body, text.path, line)
            if not key.endswith(("_SECTION", "EOF")):
                self._refuse_stray_lines(key)
            ended |= key == "EOF"
            found = following

    def __contains__(self, key: str) -> bool:
        return key in self._parts

    def error(self, key: str, message: str) -> InputError:
        return self._text.error(message, self._parts[key].first_line)

    def allow_only(self, sections: Collection[str]) -> None:
        """Refuse a file that states something that we would not honour."""
        for key in self._parts:
            if key == "CAPACITY" or (key.endswith("_SECTION") and key not in sections):
                raise self.error(key, f"{key} belongs to a kind of problem that is not supported")

    def numbers(self, key: str) -> Numbers:
        return read_numbers(self._part(key))

    def choice(self, key: str, choices: Sequence[str], default: str | None = None) -> str:
        if default and key not in self:
            return default
        word = self._word(key).upper()
        if word not in choices:
            raise self.error(key, f"{key} {word!r} is not supported; use {', '.join(choices)}")
        return word

    def count(self, key: str, limit: int) -> int:
        word = self._word(key)
        if not re.fullmatch(r"[0-9]+", word) or not 1 <= int(word) <= limit:
            raise self.error(key, f"{key} must be a whole number from 1 to {limit}, not {word!r}")
        return int(word)

    def _refuse_stray_lines(self, key: str) -> None:
        """A keyword that we do not know may state a rule. Only a name or a comment may run on."""
        part = self._parts[key]
        pattern = r"[A-Z_]{3,}[ \t]*:.*" if key in ("NAME", "COMMENT") else r"[^\s#;,].*"
        if stray := re.search(rf"\n[ \t]*({pattern})", part.content):
            raise part.error(f"{stray[1][:30]!r} is no TSPLIB keyword", part.line_at(stray.end()))

    def _word(self, key: str) -> str:
        words = self._part(key).content[:200].partition("\n")[0].split()
        return words[0].rstrip(';,"')[:40] if words else ""

    def _part(self, key: str) -> Text:
        if key not in self:
            raise self._text.error(f"{key} is missing", self._text.content.rstrip().count("\n") + 1)
        return self._parts[key]
