"""Jobs as the kernels see them. Costs are floats there, since they can outgrow 64 bits."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from portfolio.core.arm import Solution
from portfolio.kernels.jit import Floats
from portfolio.problems.scheduling.one_machine.instance import TardinessInstance

_WORK_PER_JOB, _MOST_WORK = 250_000, 400_000_000
_WORK_PER_STEP = 2.5


class Jobs(NamedTuple):
    """One more job, which takes no time, stands before the first and after the last."""

    duration: Floats
    weight: Floats
    due: Floats
    setup: Floats  # from * stride + to
    stride: int  # 0 without setups
    mean_setup: float
    noise: float  # a gain below this may be an error of rounding
    bound: float


@dataclass(frozen=True, eq=False)
class TardinessModel:
    instance: TardinessInstance
    jobs: Jobs
    bound: int

    def work(self, effort: float = 1.0) -> int:
        return int(effort * min(_WORK_PER_JOB * self.instance.size, _MOST_WORK))

    def steps(self, effort: float) -> int:
        """Return the work of a run as the kernels count it."""
        return int(self.work(effort) / _WORK_PER_STEP)

    def distance(self, a: Solution, b: Solution) -> float:
        """Add how differently the jobs share in the cost to the share of links that differ."""
        instance = self.instance
        late = [(x[instance.size :] + instance.duration - instance.due).clip(0) for x in (a, b)]
        shares = [each / max(each.sum(), 1.0) for each in late * self.jobs.weight[:-1]]
        links = np.diff(a[: instance.size].argsort()[b[: instance.size]]) != 1
        return float(np.abs(shares[0] - shares[1]).sum() + links.sum() / instance.size)


def build_model(instance: TardinessInstance) -> TardinessModel:
    size, has_setups = instance.size, instance.setup is not None
    setup, shortest, longest = np.zeros((size + 1 if has_setups else 1, size + 1)), 0, 0
    if instance.setup is not None:
        setup[:, :size] = instance.setup
        used = ~np.eye(size + 1, size, dtype=bool)
        shortest, longest = instance.setup.min(0, initial=2**62, where=used), instance.setup.max(0)
    late = np.maximum(shortest + instance.duration - instance.due, 0)
    bound = int((late.astype(object) * instance.weight).sum())
    most = float((instance.duration + longest).sum() - min(instance.due.min(), 0))
    columns = instance.duration, instance.weight, instance.due
    duration, weight, due = (np.append(column, 0.0) for column in columns)
    noise = max(0.5, 1e-14 * most * weight.sum())
    stride, mean = (size + 1) * has_setups, setup.sum() / size**2
    jobs = Jobs(duration, weight, due, setup.ravel(), stride, mean, noise, float(bound))
    return TardinessModel(instance, jobs, bound)
