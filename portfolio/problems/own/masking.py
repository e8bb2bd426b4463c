"""Keeps a solver's secrets out of its errors, which are saved with the result."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

#: A value after a name such as ``api_key``, as in ``--token X``, ``KEY=X`` or ``'key': 'X'``.
_SECRET = re.compile(
    r"""(?:key|token|secret|passw(?:or)?d|credentials?|auth(?:orization)?)["']?[=: ]+["']?"""
    r"""(?:bearer |basic )?([^\s&"']{6,})""",
    re.IGNORECASE,
)


def masked(message: str, command: Sequence[str], keywords: Mapping[str, Any]) -> str:
    """Return a message without those of a solver's settings that are named like secrets."""
    settings = [" ".join(command)]
    settings += [f"{name}={x}" for name, x in keywords.items() if isinstance(x, str | dict)]
    for setting in settings:
        for secret in _SECRET.findall(setting):
            message = message.replace(secret, "***")
    return message
