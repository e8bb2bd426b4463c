"""The length of a run on a shop."""

from portfolio.problems.scheduling.data import SchedulingData

_WORK_PER_OPERATION = {"jobshop": 90_000, "fjsp": 90_000, "flowshop": 25_000}
_MOST_WORK = 400_000_000


def standard_work(data: SchedulingData, effort: float = 1.0) -> int:
    return int(effort * min(_WORK_PER_OPERATION[data.kind] * data.num_tasks, _MOST_WORK))
