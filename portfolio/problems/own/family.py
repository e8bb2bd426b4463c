"""Users' own problems, as the registry knows them."""

from dataclasses import replace

from portfolio.io.text import Text
from portfolio.problems.family import CERTAIN, UNLIKE, Family, Format, ReadOptions
from portfolio.problems.own.definition import runnable_definition
from portfolio.problems.own.problem import OwnData, OwnProblem


def _recognises(text: Text, options: ReadOptions) -> int:
    return CERTAIN if text.is_named(".toml") else UNLIKE


def _read(text: Text, options: ReadOptions) -> OwnProblem:
    """Read a line-up whose ``[problem]`` needs no instance."""
    definition = runnable_definition(text)
    if definition is None:
        raise text.error("has no [problem] table; to use it as a line-up, pass it to --arms")
    problem = definition.of_object(None)
    return replace(problem, data=replace(problem.data, name=instance_name(text, definition.name)))


def instance_name(text: Text, kind: str) -> str:
    """Return what results call the only instance of a line-up's problem."""
    file_name = text.path.name
    return file_name[: file_name.lower().rindex(".toml")] if text.is_named(".toml") else kind


def _problem(data: OwnData | OwnProblem) -> OwnProblem:
    """A record gives only data. Reading gives the problem whole, with the user's code."""
    return data if isinstance(data, OwnProblem) else OwnProblem(data)


FAMILY = Family(
    name=OwnProblem.family,
    data_type=OwnData,
    problem=_problem,
    formats=[
        Format(
            "custom",
            "a TOML line-up with a [problem] table",
            _recognises,
            _read,
            states="a problem of your own",
        )
    ],
    line_ups={},
    generators={},
)
