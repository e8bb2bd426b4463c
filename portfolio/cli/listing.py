"""``portfolio list``."""

import json
from collections.abc import Mapping
from typing import Annotated

import typer

from portfolio.cli import terminal
from portfolio.cli.options import Json
from portfolio.core.errors import InputError
from portfolio.core.parameters import Parameter


def show(
    what: Annotated[str | None, typer.Argument(metavar="[arms|allocators|formats]")] = None,
    as_json: Json = False,
) -> None:
    """List the arms, allocators and file formats."""
    from portfolio.reports.summary import table

    topics = {"arms": _arms, "allocators": _allocators, "formats": _formats}
    if what is not None and what.lower() not in topics:
        raise InputError(f"cannot list {what!r}; choose from {', '.join(topics)}")
    chosen = list(topics) if what is None else [what.lower()]
    listed = {topic: topics[topic]() for topic in chosen}
    if as_json:
        terminal.show(json.dumps(listed))
        return
    blocks = []
    for topic, rows in listed.items():
        _, *other_titles = rows[0]
        lines = [[topic, *other_titles], *(list(row.values()) for row in rows)]
        blocks.append(table(lines, text_columns=len(rows[0])))
    terminal.show("\n\n".join(blocks))


def _defaults(parameters: Mapping[str, Parameter]) -> str:
    return " ".join(f"{key}={parameter.default:g}" for key, parameter in parameters.items())


def _arms() -> list[dict[str, str]]:
    from portfolio.problems.registry import families

    return [
        {
            "name": arm.name,
            "problem": title,
            "role": arm.role,
            "parameters": _defaults(arm.parameters),
            "summary": arm.summary,
        }
        for family in families().values()
        for title, arms in family.line_ups.items()
        for arm in arms()
    ]


def _allocators() -> list[dict[str, str]]:
    from portfolio.allocators import NAMES, definition

    return [
        {"name": name, "parameters": _defaults(each.parameters), "summary": each.summary}
        for name, each in zip(NAMES, map(definition, NAMES), strict=True)
    ]


def _formats() -> list[dict[str, str]]:
    from portfolio.problems.registry import families

    return [
        {
            "name": format.name,
            "summary": format.summary,
            "generate": " ".join(family.generators) if place == 0 else "",
        }
        for family in families().values()
        for place, format in enumerate(family.formats)
    ]
