"""What the allocators of a replay know beforehand. No instance ever learns from itself."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from portfolio.allocators import parsed
from portfolio.allocators.experience import Experience
from portfolio.core.errors import InputError
from portfolio.core.specs import AllocatorSpec
from portfolio.experiments.compare.cases import Case
from portfolio.storage.past_solves import experience_of_kind, family_of


def experience_by_case(
    cases: Sequence[Case],
    allocators: Sequence[AllocatorSpec],
    given: Mapping[str, Experience] | None,
) -> list[Experience]:
    """Return the experience with which each case is met.

    That is what the user has ``given``, by kind of problem, less the case itself. With None,
    contextual allocators learn from the cases before, and the others start with nothing.
    """
    if given is not None:
        return [_of_others(case, given) for case in cases]
    if any(parsed(spec).link for spec in allocators):
        return list(_of_earlier_cases(cases))
    return [Experience() for _ in cases]


def require_use(cases: Sequence[Case], experience: Sequence[Experience]) -> None:
    """Refuse experience from which no case can learn anything."""
    if not any(each.knows_any(case.costs) for case, each in zip(cases, experience, strict=True)):
        raise InputError("--experience has learnt nothing of these arms on any other instance")


def _of_others(case: Case, given: Mapping[str, Experience]) -> Experience:
    family = family_of(case.name)
    kind = case.kind or (family if family in given else "")
    return experience_of_kind(given, kind).without([case.name, *case.aliases], case.fingerprint)


def _of_earlier_cases(cases: Sequence[Case]) -> Iterator[Experience]:
    by_kind: dict[str, Experience] = defaultdict(Experience)
    for case in cases:
        so_far = by_kind[case.kind]
        yield Experience(list(so_far.instances))
        # No arm is named as fresh, so the default allocator learns nothing from this.
        so_far.add(case.features, case.costs)
