from itertools import permutations, product

import numpy as np
import pytest
from scipy import stats

from portfolio.experiments.compare.friedman import friedman_test

#: The areas under the curve in table 6 of Demšar (2006), in thousandths. On "voting", the second
#: to last, the paper ranks two values apart that it prints alike.
AREAS = [
    (763, 768, 771, 798), (599, 591, 590, 569), (954, 971, 968, 967), (628, 661, 654, 657),
    (882, 888, 886, 898), (936, 931, 916, 931), (661, 668, 609, 685), (583, 583, 563, 625),
    (775, 838, 866, 875), (1000, 1000, 1000, 1000), (940, 962, 965, 962), (619, 666, 614, 669),
    (972, 981, 975.1, 975), (957, 978, 946, 970),
]  # fmt: skip


def test_demsars_worked_example():
    test = friedman_test(-np.array(AREAS), ["C4.5", "m", "cf", "m+cf"])
    published = {"m+cf": 1.964, "m": 2.000, "cf": 2.893, "C4.5": 3.143}
    assert test.mean_ranks == pytest.approx(published, abs=5e-4)
    found = test.chi_square, test.f, test.critical_difference
    assert found == pytest.approx((9.28, 3.69, 1.25), abs=5e-3)
    # The rivals differ, but Nemenyi's test cannot say which.
    assert test.p < 0.05 and test.groups == [list(published)]


def test_a_small_table_gets_the_p_of_all_its_orders():
    ranks = np.array([[1, 2, 3], [1, 3, 2], [1, 2, 3], [2, 1, 3]])
    spreads = [(np.sum(each, axis=0) ** 2).sum() for each in product(*map(permutations, ranks))]
    exact = np.mean(np.array(spreads) >= (ranks.sum(axis=0) ** 2).sum())
    assert friedman_test(ranks, "abc").p == pytest.approx(exact, abs=0.01)


def test_a_large_table_agrees_with_scipy():
    costs = np.random.default_rng(0).normal([0, 0.1, 0.2, 0.3], size=(100, 4))
    test, theirs = friedman_test(costs, "abcd"), stats.friedmanchisquare(*costs.T)
    assert test.chi_square == pytest.approx(theirs.statistic)
    assert test.p == pytest.approx(theirs.pvalue, abs=0.005)


def test_two_rivals_need_six_instances():
    # One wins every time with a chance of 2 / 2**n, which is below 5% from n = 6 on.
    five, six = (friedman_test(np.tile([1, 2], (count, 1)), "ab") for count in (5, 6))
    assert (five.instances_needed, five.groups, six.groups) == (6, [["a", "b"]], [["a"], ["b"]])
    assert friedman_test(np.ones((1, 2)), "ab") is None


def test_rivals_that_always_tie_do_not_differ():
    test = friedman_test(np.ones((9, 3)), "abc")
    assert (test.chi_square, test.p, test.groups) == (0, 1, [["a", "b", "c"]])
