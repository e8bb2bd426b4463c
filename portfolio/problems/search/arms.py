"""Makes the two kinds of arm that every problem has: a search from a start, and a sampled rule."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Protocol, TypeVar

from portfolio.core.arm import Arm, ArmOutput, RunContext, Solution
from portfolio.core.parameters import Parameter

_Start = TypeVar("_Start")
_Encoded = TypeVar("_Encoded", covariant=True)

#: How many samples a rule's arm draws. With 0, it draws until the work of a run is spent.
SAMPLES = Parameter(0, 0, 10_000, whole=True)
#: A parameter that is on by default, and that 0 turns off.
SWITCH = Parameter(1, 0, 1, whole=True)


class Encoder(Protocol[_Encoded]):
    """A model whose searches work on another form of a solution, such as an order of jobs."""

    def encode(self, solution: Solution) -> _Encoded: ...


def from_member(model: Encoder[_Encoded], context: RunContext) -> _Encoded:
    """Start from the run's first parent, as it is."""
    return model.encode(context.parents[0])


def search_arm(
    name: str,
    summary: str,
    search: Callable[..., ArmOutput],
    starts: Sequence[_Start],
    **parameters: Parameter,
) -> Arm:
    """Return an arm that runs ``search(start, model, context, **parameters)``.

    ``starts[n]`` says how to begin from n members of the pool. The arm asks for as many as the last
    start needs, and falls back on an earlier one while the pool is short.
    """
    parents = len(starts) - 1
    run = partial(_search_from_parents, search, tuple(starts), **_defaults(parameters))
    return Arm(name, summary, run, "seeded" if parents else "fresh", parents, parameters=parameters)


def rule_arm(
    name: str,
    summary: str,
    sample: Callable[..., ArmOutput],
    degree: float,
    group: str | None = None,
    **parameters: Parameter,
) -> Arm:
    """Return an arm that runs ``sample(model, context, degree=degree, **parameters)``.

    It is for value-biased sampling, where a choice is drawn with a chance of its value by some
    rule to the power ``degree``.
    """
    parameters = {"degree": Parameter(degree, 0, 100), **parameters}
    run = partial(sample, **_defaults(parameters))
    return Arm(name, summary, run, group=group, parameters=parameters)


def _search_from_parents(
    search: Callable[..., ArmOutput],
    starts: Sequence[_Start],
    model: Any,
    context: RunContext,
    **parameters: float,
) -> ArmOutput:
    start = starts[min(len(context.parents), len(starts) - 1)]
    return search(start, model, context, **parameters)


def _defaults(parameters: dict[str, Parameter]) -> dict[str, Any]:
    return {name: parameter.default for name, parameter in parameters.items()}
