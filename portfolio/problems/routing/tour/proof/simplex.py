"""The dual simplex method with bounded variables, on a dense tableau.

Nothing here needs to be exact; see ``Relaxation.bound``.

It is our own because a proof solves up to a thousand tiny programs, each a few pivots from a copy
of another, and should end within a second. In CPU seconds, pr76 takes 0.7 with this and 1.2 with
one warm model in OR-Tools' GLOP, and p43 takes 0.2 against 0.8. GLOP's ``pywraplp`` also gives no
ray for a program without a solution, so we would have to take its word for that. scipy's
``linprog`` cannot start from a basis.
"""

import math
from typing import NamedTuple

from portfolio.kernels.jit import Floats, Ints, halted, helper, kernel

#: A value may be so far outside its bounds.
TOLERANCE = 1e-6
_SMALLEST_PIVOT = 1e-5
#: Smaller entries are rounding errors.
_ZERO = 1e-9
#: Added to reduced costs in the ratio test, so that of nearly equal ratios the largest pivot wins.
_TIE_BREAK = 1e-10


class Tableau(NamedTuple):
    """A dual feasible basis. The last columns are the slacks, one for each row."""

    entries: Floats  # (rows, columns)
    basis: Ints  # (rows) the column that is basic in each
    reduced_costs: Floats  # (columns)
    values: Floats  # (columns) those that are not basic are at one of their bounds
    lower: Floats  # (columns)
    upper: Floats  # (columns)

    def copy(self) -> "Tableau":
        return Tableau._make(array.copy() for array in self)


@kernel
def optimise(tableau: Tableau, room: float, most_pivots: int, halt: Ints) -> tuple[float, int]:
    """Pivot in place until the basis is optimal, or the objective has risen by ``room``.

    Return the rise and the number of pivots. If the program has no solution, the reduced costs move
    along the ray that shows it until the rise is more than ``room``.
    """
    entries, basis, reduced_costs, values, lower, upper = tableau
    num_rows, num_columns = entries.shape
    rise = 0.0
    pivots = 0
    while pivots < most_pivots and rise < room and not halted(halt):
        # The leaving row is that of the steepest edge.
        row = -1
        excess = 0.0
        steepest = 0.0
        for i in range(num_rows):
            value = values[basis[i]]
            beyond = value - min(max(value, lower[basis[i]]), upper[basis[i]])
            if abs(beyond) > TOLERANCE:
                norm = _ZERO
                for slack in range(num_columns - num_rows, num_columns):
                    norm += entries[i, slack] * entries[i, slack]
                if beyond * beyond > steepest * norm:
                    steepest = beyond * beyond / norm
                    row = i
                    excess = beyond
        if row < 0:
            break

        pivot_row = entries[row]
        leaving = basis[row]
        sign = math.copysign(1.0, excess)
        entering = -1
        lowest_ratio = math.inf
        for j in range(num_columns):
            if abs(pivot_row[j]) > _SMALLEST_PIVOT and lower[j] < upper[j] and j != leaving:
                direction = 1.0 if values[j] == lower[j] else -1.0
                slope = sign * direction * pivot_row[j]
                price = max(direction * reduced_costs[j], 0.0) + _TIE_BREAK
                if slope > 0 and price < lowest_ratio * slope:
                    lowest_ratio = price / slope
                    entering = j

        step = 2 * room / excess if entering < 0 else reduced_costs[entering] / pivot_row[entering]
        for j in range(num_columns):
            reduced_costs[j] -= step * pivot_row[j]
        rise += step * excess
        if entering < 0:
            break

        change = excess / pivot_row[entering]
        for i in range(num_rows):
            values[basis[i]] -= entries[i, entering] * change
        values[entering] += change
        values[leaving] = upper[leaving] if excess > 0 else lower[leaving]
        basis[row] = entering
        _pivot(entries, row, entering)
        pivots += 1
    return rise, pivots


@kernel
def factorise(tableau: Tableau, columns: Ints, rests: Floats) -> bool:
    """Make the basis of these columns in place. Return False if they do not form one.

    The tableau comes with the costs as they are, and with the constraints or sums of them.
    ``rests`` is what the values leave of each constraint's limit.
    """
    entries, basis, reduced_costs, values, _, _ = tableau
    num_rows, num_columns = entries.shape
    for i in range(num_rows):
        basis[i] = -1
    for column in columns:
        row = -1
        largest = _SMALLEST_PIVOT
        for i in range(num_rows):
            if basis[i] < 0 and abs(entries[i, column]) > largest:
                largest = abs(entries[i, column])
                row = i
        if row < 0:
            return False
        basis[row] = column
        _pivot(entries, row, column)
    for i in range(num_rows):
        cost = reduced_costs[basis[i]]
        for j in range(num_columns):
            reduced_costs[j] -= cost * entries[i, j]
        # The slacks' columns hold the inverse of the basis.
        for k in range(num_rows):
            values[basis[i]] += entries[i, num_columns - num_rows + k] * rests[k]
    return True


@helper
def _pivot(entries: Floats, row: int, column: int) -> None:
    """Scale a row and subtract it from the others, until the column is 1 there and 0 elsewhere."""
    pivot_row = entries[row]
    inverse = 1.0 / pivot_row[column]
    for j in range(len(pivot_row)):
        pivot_row[j] *= inverse
    for i in range(len(entries)):
        other_row = entries[i]
        factor = other_row[column]
        if i != row and factor != 0:
            for j in range(len(pivot_row)):
                entry = other_row[j] - factor * pivot_row[j]
                other_row[j] = entry if abs(entry) > _ZERO else 0.0
