"""Options that a problem declares for itself. The command and the API both follow them."""

from typing import Literal

import msgspec

#: ``names`` is a list, written with commas in the command. A ``file`` is read before it is used.
#: ``pairs`` is a mapping. In the command, the option is repeated with one ``KEY=VALUE`` each time.
#: A ``solution`` is a file or, in Python, a result or a data frame.
OptionKind = Literal["flag", "text", "whole", "number", "names", "pairs", "file", "solution"]


class Option(msgspec.Struct, frozen=True):
    """A keyword in Python. In the command it is ``--name``, with dashes for underscores."""

    name: str
    kind: OptionKind
    help: str
    metavar: str = ""  #: what ``--help`` shows in place of the value

    @property
    def flag(self) -> str:
        return as_flag(self.name)


def as_flag(keyword: str) -> str:
    """Return how the command spells a keyword: ``--time-limit`` for ``time_limit``."""
    return "--" + keyword.replace("_", "-")
