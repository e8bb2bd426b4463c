"""Tells what format a file is in, and reads it."""

import re
from dataclasses import replace
from pathlib import Path

from portfolio.core.errors import InputError, InvalidSolution
from portfolio.core.problem import Problem, Solution, Source
from portfolio.io.names import Names
from portfolio.io.text import Text, read_text
from portfolio.problems.formats import CERTAIN, FITTING, HEADED, ReadOptions
from portfolio.problems.registry import FORMATS


def read_problem(path: Path, options: ReadOptions) -> Problem:
    return parse_problem(read_text(path), options)


def reread(source: Source) -> Problem:
    text = Text(source.content, Path(source.file_name))
    return parse_problem(text, ReadOptions(**source.options))


def parse_problem(text: Text, options: ReadOptions) -> Problem:
    if text.sheets:
        text, options = _sheet(text, options), replace(options, instance=None)
    format = options.format
    name, sureness = _recognised(text, options) if format is None else (format.lower(), CERTAIN)
    if name not in FORMATS:
        raise InputError(f"there is no format {format!r}; choose from {', '.join(FORMATS)}")
    source = Source(text.path.name, text.content, vars(replace(options, format=name)))
    try:
        return FORMATS[name].read(text, options, source)
    except InputError as error:
        if sureness >= HEADED:
            raise
        raise InputError(f"{error} (read as {name}; --format names another)") from None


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


def setups_in(text: Text) -> str:
    """Return the text of a file of setups. Of several sheets, its name must tell which."""
    named = [name for name in text.sheets if re.search(r"(?i)set.?up|change.?over", name)]
    if len(text.sheets) > 1 and len(named) != 1:
        raise text.error("has several sheets; name the one with the setup times Setups")
    return text.sheets[named[0]] if named else text.content


def _fits(text: Text, options: ReadOptions) -> bool:
    return any(format.recognises(text, options) >= FITTING for format in FORMATS.values())


def _sheet(book: Text, options: ReadOptions) -> Text:
    """Return the sheet that ``--instance`` names, or the only one that states a problem."""
    taken = options.setups and options.setups[1]
    names = [name for name, content in book.sheets.items() if content != taken] or list(book.sheets)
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
    for name, format in FORMATS.items():
        sureness[name] = format.recognises(text, options)
        if sureness[name] == CERTAIN:
            return name, CERTAIN
    surest = [name for name in FORMATS if sureness[name] == max(sureness.values())]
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
