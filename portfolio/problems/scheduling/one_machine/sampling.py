"""Value-biased sampling: the next job is drawn with a chance of its value to a power."""

import math

from portfolio.kernels.jit import Floats, Ints, Rng, halted, kernel, roulette
from portfolio.problems.scheduling.one_machine.model import Jobs
from portfolio.problems.scheduling.one_machine.sequence import setup

#: Weight per time, due date, cost over time, and Rachamadugu and Morton's apparent cost.
WSPT, EDD, COVERT, RM = range(4)
#: Slack counts in so many durations.
_LOOK_AHEAD = 3.0
#: With setups, R&M becomes ATCS: a setup of this share of the mean divides the value by e.
_SETUP_SCALE = 0.2
_FLOOR = 1e-6


@kernel
def sample(
    jobs: Jobs, rule: int, degree: float, order: Ints, values: Floats, rng: Rng, halt: Ints
) -> None:
    """Rearrange ``order``, which holds every job."""
    size, now, last, left = len(order), 0.0, len(order), 0.0
    for job in order:
        left += jobs.duration[job]
    for position in range(size):
        if halted(halt):
            return
        for i in range(size - position):
            job = order[position + i]
            into = setup(jobs, last, job)
            length = max(jobs.duration[job] + into * (rule != RM), _FLOOR)
            slack = max(0.0, jobs.due[job] - length - now)
            value = max(jobs.weight[job], _FLOOR) / length
            if rule == EDD:
                value = 1 / max(jobs.due[job], 1.0)
            elif rule == COVERT:
                value *= max(1 - slack / (_LOOK_AHEAD * length), _FLOOR)
            values[i] = math.log(value)
            if rule == RM:
                values[i] -= slack / (_LOOK_AHEAD * max(left / (size - position), _FLOOR))
                values[i] -= into / max(_SETUP_SCALE * jobs.mean_setup, _FLOOR)
        chosen = position + roulette(rng, values, size - position, degree)
        job = order[chosen]
        order[chosen], order[position] = order[position], job
        now += setup(jobs, last, job) + jobs.duration[job]
        last, left = job, left - jobs.duration[job]
