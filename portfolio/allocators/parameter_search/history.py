"""The runs that a search remembers, in groups of neighbours, so that its work has a limit."""

from dataclasses import dataclass, fields

import numpy as np

from portfolio.kernels.jit import Flags, Floats, Ints

_MOST_GROUPS = 48
#: Groups whose distance is above this, in squared length scales, are too unlike to become one.
_FARTHEST_MERGE = 1.0


@dataclass
class History:
    """Runs, oldest first. Each array has a row per run.

    A run starts a group of its own. When there are too many groups, the two closest become one.
    """

    positions: Floats
    costs: Floats  #: infinite for a failed run
    work: Floats
    log_noise: Floats  #: the latest estimate of the log of its score's variance
    groups: Ints  #: numbered from 0, without gaps

    @classmethod
    def empty(cls, parameters: int) -> "History":
        nothing = np.zeros(0)
        return cls(np.zeros((0, parameters)), nothing, nothing, nothing, np.zeros(0, np.int64))

    def __len__(self) -> int:
        return len(self.groups)

    def arrays(self) -> dict[str, np.ndarray]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def add(self, position: Floats, cost: float, work: float, log_noise: float) -> None:
        self.positions = np.concatenate([self.positions, position[None]])
        self.costs = np.append(self.costs, cost)
        self.work = np.append(self.work, work)
        self.log_noise = np.append(self.log_noise, log_noise)
        self.groups = np.append(self.groups, self.groups.max(initial=-1) + 1)

    def counts(self) -> Ints:
        """Return the number of runs in each group."""
        return np.bincount(self.groups)

    def means(self, values: Floats) -> Floats:
        """Return each group's mean of values that are given by run."""
        return np.bincount(self.groups, values) / self.counts()

    def centres(self) -> Floats:
        """Return each group's mean position. The runs of a group have the same choices."""
        return np.column_stack([self.means(column) for column in self.positions.T])

    def limit_groups(self, is_choice: Flags, relevance: Floats) -> None:
        """If there are too many, merge the closest two, or else forget the worst."""
        counts = self.counts()
        if len(counts) <= _MOST_GROUPS:
            return
        distances = np.zeros((len(counts), len(counts)))
        for parameter, column in enumerate(self.centres().T):
            squares = (column[:, None] - column) ** 2
            if is_choice[parameter]:
                distances[squares > 0] = np.inf
            else:
                distances += relevance[parameter] * squares
        # Ward's criterion, by which large groups merge less readily.
        distances /= 1 / counts[:, None] + 1 / counts
        np.fill_diagonal(distances, np.inf)
        one, other = np.unravel_index(distances.argmin(), distances.shape)
        if distances[one, other] <= _FARTHEST_MERGE:
            self._renumber(np.where(self.groups == other, one, self.groups))
            return
        lowest_costs = np.full(len(counts), np.inf)
        np.minimum.at(lowest_costs, self.groups, self.costs)
        self.forget(self.groups == lowest_costs.argmax())

    def oldest_of_largest_group(self) -> int:
        return int(np.argmax(self.groups == self.counts().argmax()))

    def forget(self, runs: int | Flags) -> None:
        for name, array in self.arrays().items():
            setattr(self, name, np.delete(array, runs, axis=0))
        self._renumber(self.groups)

    def _renumber(self, groups: Ints) -> None:
        numbers = np.cumsum(np.bincount(groups) > 0) - 1
        self.groups = numbers[groups]
