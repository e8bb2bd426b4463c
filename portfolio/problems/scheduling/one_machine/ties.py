"""Looks for a shorter order among those of one cost. Only setups make orders differ in length.

The search for tardiness does the work. It is given one more job, which must come last and is late
by the makespan, and all other weights are so heavy that this job only decides ties.
"""

import numpy as np

from portfolio.kernels.jit import Ints, ints, new_rng
from portfolio.problems.scheduling import checker
from portfolio.problems.scheduling.one_machine.model import ROUNDING, Jobs, TardinessModel
from portfolio.problems.scheduling.one_machine.search import local_search
from portfolio.problems.scheduling.schedule import Schedule

#: So many searches follow one another, with this effort each, but with no more work than this.
_SEARCHES = 4
_EFFORT = 1.0
_MOST_WORK = 6_000_000


def shortened(model: TardinessModel, order: Ints) -> Ints:
    """Return an order of the same cost with a makespan that is no longer."""
    cost, makespan = _rank(model, order)
    jobs = _with_closing_job(model, makespan)
    closing = len(order)
    work = min(model.run_length.counted_work(_EFFORT), _MOST_WORK)
    for search in range(_SEARCHES):
        # The seed also sets which moves a search weighs, from all to those that save setups.
        rng = new_rng(25 * search)
        found = local_search(jobs, np.append(order, closing), work, work, rng, ints(1), weight=1)
        candidate = found.order[found.order != closing]
        new_cost, new_makespan = _rank(model, candidate)
        # The cost stays what the arms have found, so that they can be compared by it.
        if new_cost == cost and new_makespan < makespan:
            order = candidate
            makespan = new_makespan
    return order


def _rank(model: TardinessModel, order: Ints) -> tuple[int, int]:
    schedule = Schedule.from_solution(model.data, model.timed(order))
    return checker.objective_value(schedule), int(schedule.end.max())


def _with_closing_job(model: TardinessModel, makespan: int) -> Jobs:
    """Return the jobs with one more before the dummy, which takes no time and is due at once."""
    jobs = model.jobs
    size = model.data.num_jobs
    # A tick of tardiness outweighs all the setup time that could be saved.
    heavy = makespan - jobs.duration.sum() + 1
    # No job may end after the makespan. So even one without weight is late behind the closing job.
    has_weight = jobs.weight[:-1] > 0
    weight = heavy * np.where(has_weight, jobs.weight[:-1], 1)
    due = np.where(has_weight, np.minimum(jobs.due[:-1], makespan), makespan)
    setup = np.insert(jobs.setup.reshape(size + 1, size + 1), size, 0, axis=1)
    behind_closing = np.append(np.full(size + 1, 2.0 * makespan + 1), 0)
    most_cost = weight.sum() * (3 * makespan - min(due.min(), 0))
    return jobs._replace(
        duration=np.append(jobs.duration, 0.0),
        weight=np.append(weight, [1.0, 0.0]),
        due=np.append(due, [0.0, 0.0]),
        setup=np.insert(setup, size, behind_closing, axis=0).ravel(),
        stride=size + 2,
        noise=max(0.5, ROUNDING * most_cost),
        bound=float(heavy * jobs.bound + jobs.duration.sum()),
    )
