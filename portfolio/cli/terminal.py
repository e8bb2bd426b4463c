"""Prints text that may hold the user's names, which must not steer the terminal."""

import os
import re
import sys
from typing import TextIO

_reserved: list[TextIO] = []


def reserve_stdout() -> None:
    """Keep it for ``show``. What the user's solvers print, here or in workers, goes to stderr."""
    _reserved.append(os.fdopen(os.dup(1), "w", encoding="utf-8"))
    os.dup2(2, 1)


def show(text: str) -> None:
    print(_harmless(text), file=_reserved[0] if _reserved else sys.stdout, flush=True)


def tell(line: str) -> None:
    print(_harmless(" ".join(line.splitlines())), file=sys.stderr)


def _harmless(text: str) -> str:
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda found: ascii(found[0])[1:-1], text)
