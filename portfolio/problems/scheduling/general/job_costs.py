"""What one job costs, by when it ends."""

from portfolio.kernels.jit import HUGE, inline
from portfolio.problems.scheduling.general.plant import Job


@inline
def job_value(job: Job, end: int) -> float:
    """Return what a job that ends at this time adds to the objective."""
    tardiness = max(end - job.due, 0)
    value = job.flow_rate * (end - job.release) + job.tardiness_rate * tardiness
    return value + job.late_cost * min(tardiness, 1)


@inline
def job_score(job: Job, end: int, penalty: float) -> float:
    """Return its value, plus the penalty for each tick past its deadline."""
    return job_value(job, end) + penalty * max(end - job.deadline, 0)


@inline
def job_slope(job: Job, end: int, penalty: float) -> float:
    """Return by how much a job's score grows per tick. Being late is spread over the lateness."""
    slope = job.flow_rate
    if end > job.due:
        slope += job.tardiness_rate
        if job.late_cost:
            slope += job.late_cost / (end - job.due)
    return slope + penalty if end > job.deadline else slope


@inline
def calm_span(job: Job, end: int) -> tuple[int, int]:
    """Return the first and last end at which a job has the slope that it has at this one."""
    if job.late_cost and end > job.due:
        return end, end
    first = 0
    last = HUGE
    for date in job.due, job.deadline:
        if end > date:
            first = max(first, date + 1)
        else:
            last = min(last, date)
    return first, last
