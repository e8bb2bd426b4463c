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
    listed = {topic: topics[topic]() for topic in ([what.lower()] if what else topics)}
    if as_json:
        terminal.show(json.dumps(listed))
        return
    blocks = [
        table([[topic, *list(rows[0])[1:]], *(list(row.values()) for row in rows)], len(rows[0]))
        for topic, rows in listed.items()
    ]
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
            "generate": " ".join(family.generators) * (not i),
        }
        for family in families().values()
        for i, format in enumerate(family.formats)
    ]
