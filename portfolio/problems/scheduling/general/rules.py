"""Dispatch rules as points in one space of parameters, and the sampling of them."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from portfolio.core.arm import Halt
from portfolio.kernels.jit import Floats
from portfolio.problems.scheduling.general.dispatch import Rule, dispatch, new_queues
from portfolio.problems.scheduling.general.model import PlantModel
from portfolio.problems.scheduling.general.timeline import (
    Sequencing,
    decode,
    load,
    rank,
    sequencing_of,
)
from portfolio.problems.scheduling.triage import backward_order, on_time_first

#: The share of the parameters that a step of tuning changes.
_TUNED_SHARE = 0.35
#: What Python does for each draw takes as long as placing so many tasks.
_WORK_PER_DRAW = 8000
#: The same for each job that it gives a new date.
_WORK_PER_DATE = 30


class Parameters(NamedTuple):
    """How much each trait of a task counts. Times are in mean durations."""

    weight: float = 0.0  #: as a power, like the next two
    brevity: float = 0.0  #: of the task
    little_left: float = 0.0  #: of the work in its job
    due: float = 0.0  #: its date: its job's due date, less the work after it times ``stretch``
    slack: float = 0.0  #: the time until that date, if it is still to come
    stretch: float = 0.0
    idle: float = 2.0  #: the time until it could start
    setup: float = 0.0  #: on top of that
    slowness: float = 0.0  #: of its mode, against its fastest
    foresight: float = 0.0  #: how long before it is ready it may be chosen
    #: Above 0, jobs are due when they would end in the ``backward_order`` of the bottleneck, if
    #: all its work took so many mean durations.
    postpone: float = 0.0
    give_up: float = 0.0  #: the same for ``on_time_first``


#: Apparent tardiness cost with setups (Lee, Bhaskaran and Pinedo).
ATCS = Parameters(1, 0.4, 0.5, 0.002, 0.3, 1.3, 2.5, 1.6, 1.5, 0.25)
#: Earliest due date of the job. Without due dates, first come, first served.
EDD = Parameters(due=1, setup=1, slowness=1)
#: Least slack. Without due dates, most work left.
SLACK = Parameters(due=1, stretch=1, setup=1, slowness=1, foresight=0.1)
#: Weighted shortest work left.
WSPT = Parameters(weight=1, little_left=1, setup=1, slowness=1)
#: Stays with one family as long as it can.
BATCHES = Parameters(weight=1, due=0.05, stretch=1, setup=20, slowness=1, foresight=0.5)
#: Follows dates less strictly than ``EDD``, so as to save setups and idle time.
_LOOSE_EDD = ATCS._replace(due=0.1, slack=0.01)

#: Tuning multiplies some of the parameters by factors whose logarithms have these deviations.
_TUNING_STEPS = Parameters(*[0.5] * len(ATCS))._replace(postpone=0.04, give_up=0.04)


class Dispatcher:
    """Builds schedules by rules, and keeps the best."""

    def __init__(self, model: PlantModel, seed: int) -> None:
        self._model = model
        self._rng = np.random.default_rng(seed)
        self._queues = new_queues(model.plant)
        self._line = model.timeline(model.in_given_order)
        self.best = model.in_given_order
        self._rank = rank(self._line)
        self.best_rule = ATCS

    @property
    def work(self) -> int:
        return self._line.totals.work

    def sample(self, rule: Parameters, degree: float, work: int, halt: Halt) -> Sequencing:
        """Return the best of the rule as it is, and of draws biased by it to this degree."""
        self.build(rule)
        for _ in self._turns(work, halt):
            self.build(rule, noise=1 / max(degree, 1e-3))
        return self.best

    def tune(self, work: int, halt: Halt) -> Sequencing:
        """Return the best of a climb through the parameters, from the best rule that is known."""
        turns = self._turns(work, halt)
        if self._model.tuned_rule is None:
            self._try_fixed_rules(turns)
        else:
            self.build(Parameters(*self._model.tuned_rule))
        for _ in turns:
            steps = self._rng.normal(0, _TUNING_STEPS)
            steps[self._rng.random(len(ATCS)) > _TUNED_SHARE] = 0
            self.build(Parameters(*np.exp(steps) * self.best_rule))
        return self.best

    def build(self, parameters: Parameters, noise: float = 0.0) -> None:
        """Dispatch once. With ``noise``, each job's priority is changed at random by about that."""
        model = self._model
        plant = model.plant
        line = self._line
        line.order[: len(model.pinned)] = model.pinned
        dispatch(plant, line, self._queues, self._rule(parameters, noise), int(plant.facts.pinned))
        if plant.facts.one_job_order:
            self._relist(line.slots["start"][:-1])
        else:
            decode(plant, line)
        if line.totals.missed_by_links:
            self._offer(parameters)
            # Tasks that are tied by maximum lags fit most easily with nothing between them.
            together = np.full(plant.facts.tasks, np.inf)
            np.minimum.at(together, model.cycle_group, line.slots["place"][:-1])
            self._relist(together[model.cycle_group] + line.slots["place"][:-1] / len(together))
        self._offer(parameters)
        line.totals.work += _WORK_PER_DRAW

    def _try_fixed_rules(self, turns: Iterator[None]) -> None:
        self.build(ATCS)
        rules = chain(self._rules_for_overload(), (SLACK, EDD, WSPT, BATCHES))
        for _, rule in zip(turns, rules, strict=False):
            self.build(rule)

    def _rules_for_overload(self) -> Iterator[Parameters]:
        """Yield the rules that set new dates, for work that takes as long as the last schedule."""
        model = self._model
        makespan = self._line.totals.makespan
        rates = model.data.coefficients
        if not (rates.tardiness or rates.flow_time or rates.late_jobs) or model.bottleneck is None:
            return
        span = (makespan - model.bottleneck.opens) / model.plant.facts.mean_duration
        if rates.tardiness or rates.flow_time:
            yield EDD._replace(postpone=span)
            yield _LOOSE_EDD._replace(postpone=span)
        if rates.late_jobs:
            yield EDD._replace(give_up=span)
            # Without time to spare, the jobs that are kept may all end just too late.
            yield EDD._replace(give_up=1.03 * span)
            for stretch in 1.06, 1.2, 1.5:
                yield _LOOSE_EDD._replace(give_up=stretch * span)

    def _turns(self, work: int, halt: Halt) -> Iterator[None]:
        while self.work < work and not halt[0]:
            yield

    def _relist(self, priorities: np.ndarray) -> None:
        model = self._model
        load(model.plant, self._line, model.sequencing(priorities, sequencing_of(self._line).mode))

    def _offer(self, parameters: Parameters) -> None:
        if rank(self._line) < self._rank:
            self._rank = rank(self._line)
            self.best_rule = parameters
            self.best = sequencing_of(self._line)

    def _rule(self, parameters: Parameters, noise: float) -> Rule:
        model = self._model
        traits = model.traits
        unit = float(model.plant.facts.mean_duration)
        date = self._due(parameters) - parameters.stretch * traits.tail
        importance = (
            parameters.weight * traits.log_weight
            - parameters.brevity * traits.log_duration
            - parameters.little_left * traits.log_work_left
            - parameters.due / unit * date
        )
        if noise:
            # With Gumbel's noise, the greatest is drawn as in value-biased sampling.
            importance += self._rng.gumbel(0, noise, model.data.num_jobs)[model.data.job_of]
        return Rule(
            importance,
            latest=date - traits.duration,
            slack_rate=float(parameters.slack / unit),
            idle_rate=float(parameters.idle / unit),
            setup_rate=float(parameters.setup / unit),
            slow_rate=float(parameters.slowness / unit),
            foresight=float(parameters.foresight * unit),
        )

    def _due(self, parameters: Parameters) -> Floats:
        """Return the date by which the rule judges each task's job."""
        model = self._model
        span = (parameters.postpone or parameters.give_up) * model.plant.facts.mean_duration
        if not span or model.bottleneck is None:
            return model.traits.due
        self._line.totals.work += _WORK_PER_DATE * model.data.num_jobs
        triage = backward_order if parameters.postpone else on_time_first
        return model.bottleneck.dates(triage, span)[model.data.job_of]
