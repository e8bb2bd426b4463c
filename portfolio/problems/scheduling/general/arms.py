"""The arms for any instance."""

from collections.abc import Callable
from functools import partial

import numpy as np

from portfolio.core.arm import Arm, ArmOutput, RunContext, Solution
from portfolio.core.parameters import Parameter
from portfolio.kernels.jit import ints
from portfolio.problems.scheduling import features
from portfolio.problems.scheduling.general import cp_sat_arms, rules
from portfolio.problems.scheduling.general.course import Cooling
from portfolio.problems.scheduling.general.crossover import crossed
from portfolio.problems.scheduling.general.improving import JOB_MOVES, TASK_MOVES, Improver
from portfolio.problems.scheduling.general.model import PlantModel
from portfolio.problems.scheduling.general.polishing import tidied
from portfolio.problems.scheduling.general.proposals import Mix
from portfolio.problems.scheduling.general.rules import Dispatcher
from portfolio.problems.scheduling.general.timeline import Sequencing
from portfolio.problems.search.arms import from_member, rule_arm, search_arm

Start = Callable[[PlantModel, RunContext], Sequencing]

#: The share of a fresh run's work that goes into tuning a dispatch rule.
_DISPATCH_SHARE = 0.1
#: Beyond so many tasks, one run's search changes little, and the rule decides most.
_MANY_TASKS = 500
_LARGE_DISPATCH_SHARE = 0.7
#: The last temperature, as a share of the first.
_ANNEALING_FALL = 0.15
_REINSERTION_FALL = 0.15
_JOBS = Parameter(6, 1, 50, whole=True)
#: The work of a schedule that takes no search, which is enough to try each rule on a small plant.
_FIRST_WORK = 100_000


def first_output(model: PlantModel, seed: int = 0) -> ArmOutput:
    """Return a fair schedule that takes no search, if the rules find one."""
    return model.output(Dispatcher(model, seed).tune(_FIRST_WORK, ints(1)))


def _first_schedule(model: PlantModel, seed: int) -> Solution | None:
    output = first_output(model, seed)
    return output.near_miss if output.solution is None else output.solution


def _work(model: PlantModel, context: RunContext, share: float = 1.0) -> int:
    return model.run_length.counted_work(share * context.effort)


def _dispatch_share(model: PlantModel) -> float:
    is_large = model.is_large or model.data.num_tasks > _MANY_TASKS
    return _LARGE_DISPATCH_SHARE if is_large else _DISPATCH_SHARE


def _dispatched(model: PlantModel, context: RunContext) -> Sequencing:
    work = _work(model, context, _dispatch_share(model))
    return Dispatcher(model, context.seed).tune(work, context.halt)


def _crossed(model: PlantModel, context: RunContext) -> Sequencing:
    one, other = map(model.placing, context.parents)
    rng = np.random.default_rng(context.seed)
    return model.sequencing(*crossed(model.data, one, other, rng))


def _improver(start: Start, model: PlantModel, context: RunContext) -> Improver:
    work = _work(model, context, 1 - _dispatch_share(model) if start is _dispatched else 1)
    rng = np.random.default_rng(context.seed)
    return Improver(model, start(model, context), work, rng, context.halt)


def _annealing(
    mix: Mix, start: Start, model: PlantModel, context: RunContext, *, heat: float
) -> ArmOutput:
    cooling = Cooling(heat, _ANNEALING_FALL * heat)
    return model.output(_improver(start, model, context).by_annealing(cooling, mix))


def _reinsertion(
    start: Start, model: PlantModel, context: RunContext, *, heat: float, jobs: int
) -> ArmOutput:
    cooling = Cooling(heat, _REINSERTION_FALL * heat)
    return model.output(_improver(start, model, context).by_reinsertion(cooling, jobs))


def _sampling(
    rule: rules.Parameters, model: PlantModel, context: RunContext, *, degree: float
) -> ArmOutput:
    dispatcher = Dispatcher(model, context.seed)
    return model.output(dispatcher.sample(rule, degree, _work(model, context), context.halt))


def _tuning(model: PlantModel, context: RunContext) -> ArmOutput:
    return model.output(Dispatcher(model, context.seed).tune(_work(model, context), context.halt))


def _annealing_arm(name: str, summary: str, mix: Mix, heat: float, *starts: Start) -> Arm:
    return search_arm(name, summary, partial(_annealing, mix), starts, heat=Parameter(heat, 0, 100))


def _reinsertion_arm(name: str, origin: str, heat: float, *starts: Start) -> Arm:
    summary = f"ruin and recreate from {origin}"
    return search_arm(name, summary, _reinsertion, starts, heat=Parameter(heat, 0, 100), jobs=_JOBS)


def _rule_arm(name: str, title: str, rule: rules.Parameters, degree: float) -> Arm:
    return rule_arm(name, f"sampled dispatching by {title}", partial(_sampling, rule), degree)


_OF_MEMBER = (_dispatched, from_member)
_ARMS = (
    _reinsertion_arm("ruin-recreate", "a dispatched schedule", 2.0, _dispatched),
    _annealing_arm(
        "annealing", "annealing from a dispatched schedule", TASK_MOVES, 0.4, _dispatched
    ),
    Arm("tuned-rule", "dispatching by a rule whose parameters are tuned", _tuning),
    _rule_arm("atcs", "apparent tardiness cost with setups", rules.ATCS, 5.0),
    _rule_arm("edd", "earliest due date", rules.EDD, 1.0),
    _rule_arm("slack", "least slack", rules.SLACK, 1.0),
    _rule_arm("wspt", "weighted shortest work left", rules.WSPT, 5.0),
    _rule_arm("same-family", "shortest setup", rules.BATCHES, 3.0),
    _reinsertion_arm("crossover", "a cross of two members", 1.7, *_OF_MEMBER, _crossed),
    _reinsertion_arm("reinsert", "a member", 1.0, *_OF_MEMBER),
    _annealing_arm("continue", "annealing from a member", TASK_MOVES, 0.3, *_OF_MEMBER),
    _annealing_arm(
        "batches", "annealing of batches and whole jobs from a member", JOB_MOVES, 0.3, *_OF_MEMBER
    ),
)
ARMS = (*features.honouring(features.ALL, _ARMS), *cp_sat_arms.arms(_first_schedule, tidied))
