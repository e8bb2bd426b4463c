"""Predicts the mean and the spread of a run's score, its work and its risk of failing."""

import math
from collections.abc import Callable

import msgspec
import numpy as np

from portfolio.allocators.parameter_search.gaussian_process import Points, Posterior, Prior
from portfolio.allocators.parameter_search.history import History
from portfolio.kernels.jit import Flags, Floats

#: Hyperparameters are logs. Each has a usual value, and a deviation by which it may differ.
_USUAL_RANGE_RELEVANCE = 1.5
_USUAL_CHOICE_RELEVANCE = -0.5
_HYPERPARAMETER_DEVIATION = 1.2
_ADDITIVE_SHARE = 0.3
#: Each fit tries so many changes of the hyperparameters, of about this size.
_METROPOLIS_STEPS = 2
_STEP_SIZE = 0.6
#: Below 1, so that they stay near the likeliest.
_TEMPERATURE = 0.5

#: Of the log of a score's variance.
_USUAL_LOG_NOISE = -1.5
_LOG_NOISE_LIMITS = (-9.0, 1.0)
#: One outlier says at most so much more than the estimate so far.
_LARGEST_NOISE_STEP = 4.0
#: The variance of the log of a run's work, between runs at one position.
_WORK_NOISE = 0.1
#: That of whether a run fails, which is 0 or 1.
_FAILURE_NOISE = 0.1


class Forecast(msgspec.Struct, frozen=True):
    """What the runs so far say about any position."""

    centres: Floats  #: of the groups of runs
    fitted_means: Floats  #: at those
    fitted_spreads: Floats
    scores: Posterior
    log_noise: Posterior  #: less its usual value

    def spreads(self, positions: Floats) -> Floats:
        """Return the deviation of the scores of runs at each position."""
        return np.exp(_log_noise_at(self.log_noise, positions) / 2)


class Surrogate:
    """Learns how much each parameter matters, and where results vary most, a little at each fit."""

    def __init__(self, is_choice: Flags, points_at: Callable[[Floats], Points] = Points) -> None:
        self._is_choice = is_choice
        self._points_at = points_at
        relevance = np.where(is_choice, _USUAL_CHOICE_RELEVANCE, _USUAL_RANGE_RELEVANCE)
        self._usual = np.array([0.0, *relevance])
        #: Noise and work are taken to change slowly, and mostly with one parameter at a time.
        self._gentle = Prior(is_choice, 2.0, np.where(is_choice, 0.4, 2.0), additive_share=0.7)
        #: The logs of the variance of the mean score, and of each parameter's relevance.
        self.hyperparameters = self._usual.copy()
        self.history = History.empty(len(is_choice))

    def add(self, position: Floats, cost: float, work: float) -> None:
        """Remember a run. At first it is taken to be as noisy as its nearest neighbour."""
        history = self.history
        log_noise = _USUAL_LOG_NOISE
        if len(history):
            nearest = ((history.positions - position) ** 2).sum(axis=1).argmin()
            log_noise = history.log_noise[nearest]
        history.add(position, cost, work, log_noise)
        history.limit_groups(self._is_choice, self._prior(self.hyperparameters).relevance)

    def fit(self, scores: Floats, pending: Floats, rng: np.random.Generator) -> Forecast:
        """Return a forecast, and improve the hyperparameters and the estimates of noise.

        Args:
            scores: Of the runs in the history.
            pending: The positions of runs that are under way.
            rng: For the changes of the hyperparameters that are tried.
        """
        history = self.history
        centres = self._points_at(history.centres())
        means = history.means(scores)
        log_noise = history.means(history.log_noise)
        noise_of_means = np.exp(log_noise) / history.counts()
        errors, variances = self._adapt(centres, means, noise_of_means, rng).leaving_each_out()
        unexplained = noise_of_means / variances

        # A step of Fisher scoring for each group's log noise, from its error and its scatter.
        scatter = np.bincount(history.groups, (scores - means[history.groups]) ** 2)
        repeats = history.counts() - 1
        slope = unexplained * (errors**2 / variances - 1) + scatter / np.exp(log_noise) - repeats
        information = unexplained + repeats + 2e-3
        measured = log_noise + np.minimum(slope / information, _LARGEST_NOISE_STEP)
        places = Points(centres.positions)
        noise = Posterior(self._gentle, places, measured - _USUAL_LOG_NOISE, 2 / information)

        everywhere = centres.followed_by(self._points_at(pending))
        smoothed = _log_noise_at(noise, everywhere.positions)
        history.log_noise = ((log_noise + smoothed[: len(centres)]) / 2)[history.groups]
        all_noise = np.concatenate([noise_of_means, np.exp(smoothed[len(centres) :])])
        return Forecast(
            centres=centres.positions,
            fitted_means=means - unexplained * errors,
            fitted_spreads=np.exp(log_noise / 2),
            scores=Posterior(self._prior(self.hyperparameters), everywhere, means, all_noise),
            log_noise=noise,
        )

    def fit_work(self) -> Callable[[Floats], Floats]:
        """Return a function from positions to the work of a run at each."""
        history = self.history
        if (history.work == 1).all():
            return lambda positions: np.ones(len(positions))
        logs = history.means(np.log(history.work))
        level = logs.mean()
        noise = _WORK_NOISE / history.counts()
        fitted = Posterior(self._gentle, Points(history.centres()), logs - level, noise)
        return lambda positions: np.exp(level + fitted.means(Points(positions)))

    def fit_failures(self) -> Callable[[Floats], Floats]:
        """Return a function from positions to about the chance that a run at each fails."""
        history = self.history
        has_failed = np.isinf(history.costs)
        if not has_failed.any():
            return lambda positions: np.zeros(len(positions))
        prior = Prior(self._is_choice, 0.25, np.where(self._is_choice, 1.0, 10.0), 0.5)
        shares = history.means(has_failed.astype(np.float64))
        noise = _FAILURE_NOISE / history.counts()
        fitted = Posterior(prior, Points(history.centres()), shares, noise)
        return lambda positions: fitted.means(Points(positions)).clip(0.0, 1.0)

    def _prior(self, hyperparameters: Floats) -> Prior:
        variance = math.exp(hyperparameters[0])
        return Prior(self._is_choice, variance, np.exp(hyperparameters[1:]), _ADDITIVE_SHARE)

    def _adapt(
        self, centres: Points, means: Floats, noise: Floats, rng: np.random.Generator
    ) -> Posterior:
        """Make some Metropolis steps with the hyperparameters, and return the fit at their end."""

        def tried(hyperparameters: Floats) -> tuple[Posterior, float]:
            fitted = Posterior(self._prior(hyperparameters), centres, means, noise)
            oddness = (((hyperparameters - self._usual) / _HYPERPARAMETER_DEVIATION) ** 2).sum()
            return fitted, fitted.log_likelihood() - oddness / 2

        current, merit = tried(self.hyperparameters)
        count = len(self.hyperparameters)
        for _ in range(_METROPOLIS_STEPS):
            moves = rng.random(count) < 1.5 / count
            moves[rng.integers(count)] = True
            proposal = self.hyperparameters + _STEP_SIZE * moves * rng.standard_normal(count)
            proposed, its_merit = tried(proposal)
            if its_merit > merit - _TEMPERATURE * rng.exponential():
                self.hyperparameters = proposal
                current = proposed
                merit = its_merit
        return current


def _log_noise_at(noise: Posterior, positions: Floats) -> Floats:
    lowest, highest = _LOG_NOISE_LIMITS
    return (_USUAL_LOG_NOISE + noise.means(Points(positions))).clip(lowest, highest)
