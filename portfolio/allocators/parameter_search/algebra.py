"""The linear algebra of a small Gaussian process.

BLAS would do as well, but its sums depend on the processor and on the number of its threads, and
those threads would compete with the workers.
"""

import math

from portfolio.kernels.jit import Flags, Floats, kernel


@kernel
def fill_similarities(
    rows: Floats,
    columns: Floats,
    is_choice: Flags,
    relevance: Floats,
    additive_share: float,
    sums: Floats,
    out: Floats,
) -> None:
    """Write how alike each pair of positions is, from 0 to 1.

    In one parameter that is 1 / (1 + relevance × distance²), where different choices are 1 apart.
    The result mixes the product of these with their mean. The mean lets a run teach something
    about all positions that share one of its values.

    Args:
        rows: Positions, a row each.
        columns: Positions, a column each.
        is_choice: By parameter.
        relevance: By parameter.
        additive_share: The weight of the mean.
        sums: Scratch, with a cell per column.
        out: A cell per row and column.
    """
    parameters, count = columns.shape
    for row in range(len(rows)):
        products = out[row]
        for column in range(count):
            products[column] = 1.0 - additive_share
            sums[column] = 0.0
        for parameter in range(parameters):
            here = rows[row, parameter]
            there = columns[parameter]
            weight = relevance[parameter]
            farthest = 1.0 if is_choice[parameter] else math.inf
            for column in range(count):
                square = min((here - there[column]) ** 2, farthest)
                similarity = 1.0 / (1.0 + weight * square)
                products[column] *= similarity
                sums[column] += similarity
        for column in range(count):
            products[column] += additive_share / parameters * sums[column]


@kernel
def factorise(matrix: Floats) -> None:
    """Overwrite the upper half of a positive definite matrix with U, where it was UᵀU."""
    size = len(matrix)
    for pivot in range(size):
        root = math.sqrt(matrix[pivot, pivot])
        for column in range(pivot, size):
            matrix[pivot, column] /= root
        for row in range(pivot + 1, size):
            source = matrix[pivot, row:]
            target = matrix[row, row:]
            factor = source[0]
            for column in range(len(target)):
                target[column] -= factor * source[column]


@kernel
def whiten(upper: Floats, columns: Floats) -> None:
    """Overwrite ``columns`` with X, where UᵀX was ``columns``."""
    for row in range(len(columns)):
        target = columns[row]
        for earlier in range(row):
            source = columns[earlier]
            factor = upper[earlier, row]
            for column in range(len(target)):
                target[column] -= factor * source[column]
        for column in range(len(target)):
            target[column] /= upper[row, row]
