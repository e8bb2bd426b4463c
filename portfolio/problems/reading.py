"""Tells what format a file is in, and reads it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from portfolio.core.arm import Solution
from portfolio.core.errors import InputError, InvalidSolution
from portfolio.core.options import as_flag
from portfolio.core.problem import InstanceFile, Problem
from portfolio.io.names import Names
from portfolio.io.text import Text, read_text
from portfolio.problems.family import CERTAIN, FITTING, HEADED, ReadOptions
from portfolio.problems.registry import formats


def read_problem(path: Path, options: ReadOptions) -> Problem:
    return parse_problem(read_text(path), options)


def parse_problem(text: Text, options: ReadOptions) -> Problem:
    if text.sheets:
        text, options = _sheet(text, options), replace(options, instance=None)
    if options.format is None:
        name, sureness = _recognised(text, options)
    else:
        name, sureness = options.format.lower(), CERTAIN
    if name not in formats():
        known = ", ".join(formats())
        raise InputError(f"there is no format {options.format!r}; choose from {known}")
    family, format = formats()[name]
    try:
        refuse_other_options(options, format.options, format.states)
        problem = family.problem(format.read(text, options))
    except InputError as error:
        if sureness >= HEADED:
            raise
        raise InputError(f"{error} (read as {name}; --format names another)") from None
    return replace(problem, file=InstanceFile(text.path, text.content))


def refuse_other_options(options: ReadOptions, allowed: Sequence[str], subject: str) -> None:
    """Raise ``InputError`` if an option was given that does not apply to the subject."""
    given = list(options.declared)
    if options.instance is not None:
        given.append("instance")
    for name in given:
        if name not in allowed:
            raise InputError(f"{as_flag(name)} does not apply to {subject}")


def is_instance(path: Path) -> bool:
    """Tell a table that states a problem from one of results. One that cannot be read may be."""
    try:
        text = read_text(path)
    except InputError:
        return True
    return any(
        _fits(Text(content, path), ReadOptions())
        for content in text.sheets.values() or [text.content]
    )


def _fits(text: Text, options: ReadOptions) -> bool:
    return any(format.recognises(text, options) >= FITTING for _, format in formats().values())


def _sheet(book: Text, options: ReadOptions) -> Text:
    """Return the sheet that ``--instance`` names, or the only one that states a problem."""
    taken = [each.content for each in options.declared.values() if isinstance(each, Text)]
    names = [name for name, content in book.sheets.items() if content not in taken] or list(
        book.sheets
    )
    if options.instance is not None:
        place = Names(names).find(options.instance)
        chosen = [] if place is None else [names[place]]
    else:
        chosen = [name for name in names if _fits(Text(book.sheets[name], book.path), options)]
        chosen = chosen or names[:1]
    if len(chosen) != 1:
        raise book.error(f"pick a sheet with --instance: {', '.join(chosen or names)}")
    return Text(book.sheets[chosen[0]], book.path)


def parse_initial(problem: Problem, text: Text) -> Solution:
    try:
        solution = problem.read_solution(text)
        problem.cost(solution)
    except InvalidSolution as error:
        raise text.error(f"is no solution to start from: {error}") from None
    return solution


def _recognised(text: Text, options: ReadOptions) -> tuple[str, int]:
    sureness = {}
    for name, (_, format) in formats().items():
        sureness[name] = format.recognises(text, options)
        if sureness[name] == CERTAIN:
            return name, CERTAIN
    surest = [name for name in sureness if sureness[name] == max(sureness.values())]
    if not sureness[surest[0]]:
        raise text.error(
            "this is in no format that we know. A table needs the columns x,y or lat,lon or "
            "job,machine,duration or task,duration,predecessors or job,duration,due; "
            "else name a --format from 'portfolio list formats'",
            1,
        )
    if len(surest) > 1:
        raise text.error(f"this could be read as {' or as '.join(surest)}; say which with --format")
    return surest[0], sureness[surest[0]]
