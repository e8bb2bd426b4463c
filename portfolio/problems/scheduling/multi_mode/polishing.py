"""Moves the activities of a schedule to the left, until none can start earlier by itself."""

from portfolio.core.arm import Solution
from portfolio.kernels.jit import ints, new_rng
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.multi_mode.annealing import Annealing, anneal
from portfolio.problems.scheduling.multi_mode.model import MultiModeModel, build_model


def polished(data: SchedulingData, solution: Solution) -> Solution:
    """Return the schedule with no activity that could start earlier by itself."""
    return left_shifted(build_model(data, with_prices=False), solution)


def left_shifted(model: MultiModeModel, solution: Solution) -> Solution:
    """Schedule the activities again in the order of their starts, which makes none later."""
    placed = anneal(model.modes, model.encode(solution), Annealing(), new_rng(0), ints(1))
    shifted = model.solution(placed)
    assert shifted is not None  # the modes keep within the stocks already
    return shifted
