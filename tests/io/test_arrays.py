import datetime

import numpy as np
import pandas as pd
import pytest

from portfolio import InputError
from portfolio.io.arrays import aligned, as_numbers, column_labels, distinct_names, row_labels

HOURS = np.array([1, 2], "timedelta64[h]")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ([1, -2], "due[1] is -2; expected at least 0"),
        ([1, np.inf], "due[1] is inf; expected at most 1e+15"),
        ([1, None], "due[1] is nan; expected a number"),
        (pd.Series([1, pd.NA], dtype="Int64"), "due[1] is nan; expected a number"),
        (np.ma.array([1, 2], mask=[False, True]), "due[1] is nan; expected a number"),
        ([1, "soon"], "due[1] is 'soon'; expected a number"),
        ([1j, 2], "due[0] is 1j; expected a number"),
        ([1, 2, 3], "due must have the shape (2), not (3,)"),
        ([[1], [2, 3]], "due must be an array whose rows are equally long"),
        (HOURS, "due[0] is a timedelta"),
        (pd.Series(HOURS), "due[0] is a timedelta"),
        ([1, datetime.timedelta(hours=1)], "due[1] is a timedelta"),
        (pd.Series(pd.to_datetime(["2027-01-04", "2027-01-05"])), "due[0] is a date"),
    ],
)
def test_a_bad_value_is_refused_with_its_parameter_and_place(given, message):
    with pytest.raises(InputError) as caught:
        as_numbers("due", given, (2,), lowest=0)
    assert str(caught.value).startswith(message)


def test_the_users_array_is_copied():
    given = np.ones(2)
    as_numbers("due", given, (2,))[0] = 5
    assert given.tolist() == [1, 1]


def test_names_stay_as_given():
    names = ["# depot", "Total", "A", "a", "007", "7", " x ", 8]
    assert distinct_names("names", names, 8) == names
    assert [type(name) for name in distinct_names("names", np.array([3.0, 4.0]), 2)] == [int, int]


@pytest.mark.parametrize("names", [["a", "a"], [1, "1"], ["a", ""], ["a", None], ["a"], {1, 2}, 2])
def test_names_that_do_not_tell_two_things_apart_are_refused(names):
    with pytest.raises(InputError, match=r"^names"):
        distinct_names("names", names, 2)


def test_a_frame_is_put_in_the_order_of_the_names():
    frame = pd.DataFrame([[1, 2], [3, 4]], index=["b", "a"], columns=["2", "1"])
    assert row_labels("setups", frame) == ["b", "a"]
    assert column_labels("setups", frame) == ["2", "1"]
    assert aligned("setups", frame, ["a", "b"], [1, 2]).to_numpy().tolist() == [[4, 3], [2, 1]]
    with pytest.raises(InputError, match="index lacks the label 'c'"):
        aligned("setups", frame, ["a", "c"])


def test_an_index_that_only_counts_gives_way_to_names():
    series = pd.Series([5, 6])
    assert row_labels("due", series) is None
    assert aligned("due", series, ["b", "a"]).tolist() == [5, 6]
    assert aligned("due", series, [1, 0]).tolist() == [6, 5]
