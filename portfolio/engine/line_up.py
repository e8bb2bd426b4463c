"""Finds the arms that the user has named."""

from collections.abc import Sequence

from portfolio.errors import InputError
from portfolio.protocols import Arm, Problem


def choose_arms(problem: Problem, names: Sequence[str], combine: bool) -> tuple[Arm, ...]:
    """Return the named arms. A family's name stands for those of its arms that suit."""
    everything = problem.arms()
    chosen: dict[str, Arm] = {}
    for name in (name.strip().lower() for name in names):
        named = [arm for arm in everything if name in (arm.name, arm.family)]
        if not named:
            known = dict.fromkeys(arm.name for arm in everything if arm.suits(problem))
            known |= dict.fromkeys(arm.family for arm in everything if arm.family)
            raise InputError(f"there is no arm {name!r}; choose from {', '.join(known)}")
        suited = [arm for arm in named if arm.suits(problem)]
        if not suited:
            raise InputError(f"{name} does not suit a {problem.description}")
        chosen |= {arm.name: arm for arm in suited if combine or arm.role != "seeded"}
    if not chosen:
        raise InputError("--arms must name an arm, and with --no-combine one that starts afresh")
    return tuple(chosen.values())
