"""Prints text that may hold the user's names, which must not steer the terminal."""

import re
import sys


def show(text: str) -> None:
    print(_harmless(text))


def tell(line: str) -> None:
    print(_harmless(" ".join(line.splitlines())), file=sys.stderr)


def _harmless(text: str) -> str:
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda found: ascii(found[0])[1:-1], text)
