"""How a compiled rule is defined: two helpers, from which its three kernels are made."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from portfolio.allocators.tally import (
    LAUNCHED,
    RUNS,
    Tally,
    record,
)
from portfolio.core.parameters import Parameter
from portfolio.kernels.jit import Flags, Floats, Ints, helper, kernel

Choose = Callable[[Tally, Flags, float], int]
Learn = Callable[[Tally, int, float], None]


class Rule(NamedTuple):
    """The kernels of one rule."""

    ask: Choose
    tell: Callable[[Tally, int, float, float], None]
    replay: Callable[[Tally, Flags, Floats, bool, int, Ints, Floats], None]


@dataclass(frozen=True, kw_only=True)
class Abilities:
    """What an allocator can do with experience. A user's class does nothing with it."""

    link: str | None = None  #: for a contextual rule: ``linear`` or ``logistic``
    uses_chances: bool = False  #: whether experience gives it each arm's chance of being best
    waits_for_tuning: bool = False  #: whether an arm with parameters is owed runs to tune them

    @property
    def learns(self) -> bool:
        """Whether it can start from experience."""
        return self.link is not None or self.uses_chances


@dataclass(frozen=True)
class Definition(Abilities):
    """A rule with its parameters, and the memory that it needs."""

    summary: str
    rule: Rule
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    constants: Sequence[float] = ()  #: follow the parameters in ``Tally.settings``
    layers: int = 0  #: of ``Tally.history``, which has room for every result of every arm
    scratch: Callable[[int, Mapping[str, float]], int] = lambda arms, parameters: 0
    weighs_work: bool = False  #: whether the rule itself judges per second


@helper
def _nothing_more(tally: Tally, arm: int, cost: float) -> None:
    pass


def compiled(choose: Choose, learn: Learn = _nothing_more) -> Rule:
    """Make kernels of two helpers. ``learn`` sees each cost after the tally, as it is stored."""

    def ask(tally: Tally, available: Flags, progress: float) -> int:
        return _launch(tally, choose(tally, available, progress))

    def tell(tally: Tally, arm: int, cost: float, work: float) -> None:
        learn(tally, arm, record(tally, arm, cost, work))

    def replay(
        tally: Tally,
        available: Flags,
        draws: Floats,
        by_time: bool,
        window: int,
        arms: Ints,
        costs: Floats,
    ) -> None:
        for run in range(len(arms)):
            if run >= window:
                arm = arms[run - window]
                learn(tally, arm, record(tally, arm, costs[run - window], 1.0))
            arm = _launch(tally, choose(tally, available, run / len(arms)))
            draw = run if by_time else int(tally.arms[arm, LAUNCHED]) - 1
            arms[run] = arm
            costs[run] = draws[arm, draw]

    home = choose.__module__
    return Rule(kernel(ask, home), kernel(tell, home), kernel(replay, home))


@helper
def _launch(tally: Tally, arm: int) -> int:
    tally.arms[arm, LAUNCHED] += 1
    tally.overall[RUNS] += 1
    return arm
