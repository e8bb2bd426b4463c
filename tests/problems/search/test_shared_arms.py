import pickle

import pytest

from portfolio.core.arm import RunContext
from portfolio.core.parameters import Parameter
from portfolio.kernels.jit import ints
from portfolio.problems.search.arms import SAMPLES, rule_arm, search_arm


def context_with(parents):
    return RunContext(0, 1.0, ints(1), (ints(1),) * parents)


def echo_search(start, model, context, **parameters):
    return start, parameters


def echo_sample(model, context, **parameters):
    return parameters


@pytest.mark.parametrize(("parents", "start"), [(0, "built"), (1, "member"), (2, "crossed")])
def test_a_search_begins_from_as_many_parents_as_it_was_given(parents, start):
    arm = search_arm("cross", "", echo_search, ["built", "member", "crossed"])

    run = pickle.loads(pickle.dumps(arm.run))

    assert (arm.role, arm.parents) == ("seeded", 2)
    assert run(None, context_with(parents)) == (start, {})


def test_a_search_with_one_start_is_fresh_and_takes_its_parameters():
    arm = search_arm("tabu", "", echo_search, ["built"], tenure=Parameter(6, 0, 9))

    assert (arm.role, arm.parents) == ("fresh", 0)
    assert arm.run(None, context_with(0)) == ("built", {"tenure": 6})
    assert arm.run(None, context_with(2), tenure=2) == ("built", {"tenure": 2})


def test_a_rule_has_a_degree_beside_its_own_parameters():
    arm = rule_arm("edd", "", echo_sample, 4, samples=SAMPLES)

    assert list(arm.parameters) == ["degree", "samples"]
    assert arm.run(None, context_with(0), samples=3) == {"degree": 4, "samples": 3}
