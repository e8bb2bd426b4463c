"""A line-up as TOML: an ``[[arms]]`` table per arm, with its ``name`` and any parameters."""

import tomllib
from pathlib import Path

from portfolio.text import read_text


def read_line_up(path: Path) -> list[str]:
    """Return the arms as ``--arms`` would name them. A pair of numbers is a range."""
    text = read_text(path)
    try:
        tables = tomllib.loads(text.content).get("arms")
    except tomllib.TOMLDecodeError as error:
        raise text.error(str(error)) from None
    if not isinstance(tables, list) or not all(
        isinstance(arm, dict) and "name" in arm for arm in tables
    ):
        raise text.error("expected an [[arms]] table with a name for each arm")
    specs = []
    for arm in tables:
        parts = [str(arm.pop("name"))]
        for key, value in arm.items():
            values = value if isinstance(value, list) and len(value) == 2 else [value]
            if not all(type(number) in (int, float) for number in values):
                raise text.error(f"{key} of {parts[0]} must be a number, or a range as in [2, 12]")
            parts.append(f"{key}={'..'.join(map(str, values))}")
        specs.append(":".join(parts))
    return specs
