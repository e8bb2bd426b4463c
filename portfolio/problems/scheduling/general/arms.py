"""The arms for any instance."""

import math

import numpy as np

from portfolio.core.arm import ArmOutput, RunContext
from portfolio.problems.scheduling import features
from portfolio.problems.scheduling.general.annealing import anneal
from portfolio.problems.scheduling.general.model import PlantModel
from portfolio.problems.scheduling.general.proposals import Mix
from portfolio.problems.scheduling.general.timeline import Sequencing
from portfolio.problems.search.arms import from_member, search_arm


def first_sequencing(model: PlantModel, context: RunContext | None = None) -> Sequencing:
    """Return the jobs by their due dates."""
    data = model.data
    due = np.minimum(data.jobs.due, data.jobs.deadline).argsort(kind="stable").argsort()
    return model.sequencing(due[data.job_of], model.plant.tasks["first_mode"][:-1].copy())


def _annealing(start, model: PlantModel, context: RunContext) -> ArmOutput:  # type: ignore[no-untyped-def]
    line = model.timeline(start(model, context))
    work = model.run_length.counted_work(context.effort)
    heat = 0.2 if context.parents else 1.0
    mix = Mix(0.3, 0.15, 0.05, 0.03, 0.03)
    best = anneal(model.plant, line, mix, heat, 0.02, work, -math.inf, context.seed, context.halt)
    return model.output(best)


_ARMS = (
    search_arm("annealing", "annealing from a dispatched schedule", _annealing, [first_sequencing]),
    search_arm("continue", "annealing from a member", _annealing, [first_sequencing, from_member]),
)
ARMS = features.honouring(features.ALL, _ARMS)
