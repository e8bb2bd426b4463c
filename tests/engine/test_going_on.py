"""Time and runs are not lost: to a combiner that is soon done, or to an arm that is stuck."""

from dataclasses import dataclass, replace

from toy.problem import Toy

import portfolio


class DoneAtOnce:
    cut_short = False

    def __init__(self, pool, saved):
        pass

    def step(self, on_every_thread, time_used):
        return False

    def take_improvement(self):
        return None


@dataclass(frozen=True, eq=False)
class Combined(Toy):
    def plan(self, request):
        # The runs have a tenth of a second of the limit below at a time.
        return replace(super().plan(request), combiner=DoneAtOnce, runs_share=1e-4)


def test_a_budget_gets_the_time_that_combining_did_not_need():
    result = portfolio.solve(Combined(), 1000, time_limit=1000, arms="draw", workers=1)
    assert (result.runs, result.stopped_by) == (1000, "time-limit")


def runs_of_seeded(seeded):
    def explore(seed):
        cost = 1000 + seed % 100
        return cost, cost

    arms = {"explore": explore, "seeded": portfolio.arm(seeded, parents=1)}
    result = portfolio.optimise(arms, 400, backend="threading")
    return result.arms[1].runs


def test_a_stuck_arm_gets_about_an_equal_share():
    def descend_once(seed, parents):
        return 990, 990

    assert runs_of_seeded(descend_once) < 230


def test_an_arm_that_goes_on_improving_keeps_the_budget():
    def descend_at_times(seed, parents):
        cost = parents[0] - (seed % 4 == 0)
        return cost, cost

    assert runs_of_seeded(descend_at_times) > 320
