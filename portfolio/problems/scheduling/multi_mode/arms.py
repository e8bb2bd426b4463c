"""The arms for projects with modes."""

from collections.abc import Callable
from dataclasses import replace

from portfolio.core.arm import Arm, ArmOutput, RunContext
from portfolio.core.problem import Problem
from portfolio.kernels.jit import Ints, new_rng
from portfolio.problems.scheduling import features
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.multi_mode.annealing import Annealing, anneal
from portfolio.problems.scheduling.multi_mode.cp_sat_arms import cp_sat_arms
from portfolio.problems.scheduling.multi_mode.model import Modes, MultiModeModel
from portfolio.problems.scheduling.multi_mode.squeezing import squeeze
from portfolio.problems.scheduling.multi_mode.starts import crossed, sampled
from portfolio.problems.search.arms import from_member, search_arm

Start = Callable[[MultiModeModel, RunContext], Ints]

#: Annealing's first temperature and its slack, as shares of the mean duration.
_HEAT = 0.06
_SLACK = 0.3
_LOAD_WEIGHT = 0.4
_SWITCH_SHARE = 0.85
#: Squeezing spends this share of a run on annealing before it, and as much after it.
_ANNEALED_SHARE = 0.04
#: Squeezing keeps a number for each resource and tick, and there are a few ticks per mode.
_MOST_SQUEEZED_DEMANDS = 100_000


def _settings(modes: Modes, work: int) -> Annealing:
    return Annealing(
        work,
        plain_passes=2,
        heat=_HEAT * modes.mean_duration,
        slack=int(_SLACK * modes.mean_duration),
        load_weight=_LOAD_WEIGHT,
        switch_share=_SWITCH_SHARE,
    )


def _annealing(start: Start, model: MultiModeModel, context: RunContext) -> ArmOutput:
    settings = _settings(model.modes, model.run_length.counted_work(context.effort))
    best = anneal(model.modes, start(model, context), settings, new_rng(context.seed), context.halt)
    return ArmOutput(model.solution(best))


def _squeezing(start: Start, model: MultiModeModel, context: RunContext) -> ArmOutput:
    """Squeeze a schedule in coarse ticks, and then build it again with the true durations."""
    rng = new_rng(context.seed)
    work = model.run_length.counted_work(context.effort)
    brief = int(_ANNEALED_SHARE * work)
    coarse = model.coarse
    first = anneal(coarse, start(model, context), _settings(coarse, brief), rng, context.halt)
    if first is None:
        return ArmOutput()
    squeezed = model.list_of(*squeeze(coarse, first, work - 2 * brief, rng, context.halt))
    best = anneal(model.modes, squeezed, _settings(model.modes, brief), rng, context.halt)
    return ArmOutput(model.solution(best))


def _suits_squeezing(problem: Problem[SchedulingData]) -> bool:
    return problem.data.resources.demand.size <= _MOST_SQUEEZED_DEMANDS


def _squeezing_arm(name: str, summary: str, starts: list[Start]) -> Arm:
    return replace(search_arm(name, summary, _squeezing, starts), suits=_suits_squeezing)


_HONOURS = (
    features.ALTERNATIVES,
    features.RESOURCES,
    features.STOCKS,
    features.LINKS,
    features.RELEASE_DATE,
    features.MAKESPAN_OBJECTIVE,
)
_ARMS = (
    search_arm(
        "mode-annealing",
        "annealing of the list and the modes, from a sampled schedule",
        _annealing,
        [sampled],
    ),
    search_arm(
        "mode-crossover",
        "crossover of members' lists and modes, then annealing",
        _annealing,
        [sampled, from_member, crossed],
    ),
    _squeezing_arm(
        "squeezing",
        "works off the conflicts of a tighter deadline, from a sampled schedule",
        [sampled],
    ),
    _squeezing_arm(
        "squeeze-crossover",
        "crossover of members, then squeezing",
        [sampled, from_member, crossed],
    ),
    _squeezing_arm("squeeze-again", "squeezing, from a member", [sampled, from_member]),
    *cp_sat_arms(),
)
ARMS = features.honouring(_HONOURS, _ARMS)
