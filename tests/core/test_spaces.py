import math
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from portfolio import InputError, between, one_of
from portfolio.core.spaces import Space
from portfolio.core.specs import Range, Spec


def test_values_along_a_range():
    assert [between(1.0, 3).value(x) for x in (0, 0.25, 1)] == [1.0, 1.5, 3.0]
    assert [between(0.01, 100, log=True).value(x) for x in (0, 0.5, 0.75, 1)] == [0.01, 1, 10, 100]


def test_a_range_of_whole_numbers_gives_each_an_equal_share():
    values = [between(2, 5).value((step + 0.5) / 400) for step in range(400)]
    assert Counter(values) == {2: 100, 3: 100, 4: 100, 5: 100}
    assert {type(value) for value in values} == {int}


@given(st.integers(0, 2**63), st.integers(1, 10**6), st.integers(0, 10**6), st.booleans())
def test_the_values_that_a_result_shows_lead_back_to_the_same_values(seed, low, width, log):
    space = Space(
        {
            "whole": between(low, low + width, log=log),
            "real": between(low / 7, low + width, log=log),
            "choice": one_of("a", 2, None, math.sin),
        }
    )
    shown = space.plain_values(space.random_position(seed))
    assert low <= shown["whole"] <= low + width
    assert shown["choice"] in ("a", 2, None, "sin")
    assert space.plain_values(space.position(shown)) == pytest.approx(shown)


def test_values_outside_a_space_have_no_position():
    space = Space({"heat": between(1, 2)})
    assert [space.position(values) for values in ({"heat": 3}, {"heat": "1"}, {})] == [None] * 3


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: between(5, 1), "low end 5 is above its high end 1"),
        (lambda: between(0, 1, log=True), "must start above 0"),
        (lambda: between(0, math.inf), "finite numbers"),
        (lambda: between("1", 2), "finite numbers"),
        (lambda: one_of(), "from 1 to 1000 choices"),
        (lambda: Spec.parse("tabu:tenure=9~2"), "above its high end"),
    ],
)
def test_a_bad_range_is_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()


def test_a_spec_is_read_as_it_is_written():
    values = {"a": 4.0, "b": Range(2, 12), "c": between(0.5, 8.0, log=True), "d": one_of(2.0, 4.0)}
    spec = Spec.of("tabu", values)
    assert (spec.text, spec.values) == ("tabu:a=4:b=2..12:c=0.5~8~log:d=2/4", values)
