"""Value-biased sampling: the next job is drawn with a chance of its value to a power."""

import math

import numpy as np

from portfolio.core.arm import Halt
from portfolio.kernels.jit import Floats, Ints, Rng, halted, inline, kernel, roulette
from portfolio.problems.scheduling.one_machine.model import Jobs
from portfolio.problems.scheduling.one_machine.sequence import setup_time

#: The dispatch rules.
WSPT = 0  # the most weight per time
EDD = 1  # the earliest due date
COVERT = 2  # cost over time
RM = 3  # Rachamadugu and Morton's apparent cost; with setups, ATCS

#: Slack counts in so many durations.
_LOOK_AHEAD = 3.0
#: In ATCS, a setup of this share of the mean divides the value by e.
_SETUP_SCALE = 0.2
#: Keeps values and divisors above zero.
_TINY = 1e-6


def sample(jobs: Jobs, rule: int, degree: float, order: Ints, rng: Rng, halt: Halt) -> Ints:
    """Draw an order by a rule's values to the power ``degree``.

    ``order`` holds every job. When halted, the jobs not yet drawn stay much as they are there.
    """
    drawn = order.copy()
    _sample(jobs, rule, float(degree), drawn, np.empty(len(order)), rng, halt)
    return drawn


@kernel
def _sample(
    jobs: Jobs, rule: int, degree: float, order: Ints, logs: Floats, rng: Rng, halt: Halt
) -> None:
    """Rearrange ``order`` in place. ``logs`` is scratch, with a cell per job."""
    size = len(order)
    last = size  # the dummy job
    now = 0.0
    duration_left = 0.0
    for job in order:
        duration_left += jobs.duration[job]
    for position in range(size):
        if halted(halt):
            return
        jobs_left = size - position
        mean_duration = max(duration_left / jobs_left, _TINY)
        for i in range(jobs_left):
            logs[i] = _log_value(jobs, rule, last, order[position + i], now, mean_duration)
        drawn = position + roulette(rng, logs, jobs_left, degree)
        order[position], order[drawn] = order[drawn], order[position]
        job = order[position]
        now += setup_time(jobs, last, job) + jobs.duration[job]
        duration_left -= jobs.duration[job]
        last = job


@inline
def _log_value(
    jobs: Jobs, rule: int, last: int, job: int, now: float, mean_duration: float
) -> float:
    """Return the logarithm of a rule's value for starting a job ``now``, after the job ``last``."""
    if rule == EDD:
        return math.log(1 / max(jobs.due[job], 1.0))
    setup = setup_time(jobs, last, job)
    # ATCS has a term of its own for the setup. The other rules count it as part of the job.
    length = max(jobs.duration[job] if rule == RM else jobs.duration[job] + setup, _TINY)
    weight_per_time = max(jobs.weight[job], _TINY) / length
    if rule == WSPT:
        return math.log(weight_per_time)
    slack = max(0.0, jobs.due[job] - length - now)
    if rule == COVERT:
        return math.log(weight_per_time * max(1 - slack / (_LOOK_AHEAD * length), _TINY))
    slack_term = slack / (_LOOK_AHEAD * mean_duration)
    setup_term = setup / max(_SETUP_SCALE * jobs.mean_setup, _TINY)
    return math.log(weight_per_time) - slack_term - setup_term
