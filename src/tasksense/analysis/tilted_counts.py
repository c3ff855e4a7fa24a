"""Importance sampling of the error for photon counts of known rates."""

import numpy as np

from tasksense.core.arrays import Array
from tasksense.core.linalg import log_sum_exp
from tasksense.model.measured import MeasuredModel
from tasksense.rules.components import ComponentScores

_TILTS = np.linspace(0, 1, 41)
_LARGEST_RATE = 1e12  # beyond it, rounding in the scores matters


class TiltedCounts:
    """Draws each component's counts tilted by exp(t D), where D is a rival's lead in score.

    D is linear in the readings, so tilted counts stay Poisson and read noise stays Gaussian. The
    error is `ceiling` times the mean of `shares`, which lie in [0, 1].
    """

    @staticmethod
    def suits(measured: MeasuredModel) -> bool:
        """Whether the rates are fixed and the rule is the Poisson one. Read noise is allowed."""
        scores = measured.rule.scores
        is_linear = scores.likelihood == "Poisson" and len(scores.owners) == len(measured.owners)
        return is_linear and not measured.factors.any() and measured.means.max() < _LARGEST_RATE

    def __init__(self, measured: MeasuredModel) -> None:
        scores = measured.rule.scores
        assert isinstance(scores, ComponentScores) and scores.slopes is not None
        self.measured, self.slopes, self.offsets = measured, scores.slopes, scores.offsets
        self.rates = np.maximum(measured.means, 0)
        self.read_variance = measured.sensor.instrument.detector.noise_variance
        self.rivals = measured.owners[:, None] != measured.owners
        self.tilts, log_masses = np.empty((2, *self.rivals.shape))
        for k, weight in enumerate(measured.weights):
            options = self._log_moments(k)
            self.tilts[k], log_masses[k] = (
                _TILTS[options.argmin(0)],
                options.min(0) + np.log(weight),
            )
        log_masses[~self.rivals] = -np.inf
        chances = np.exp(log_masses - log_masses.max()).ravel()
        self.chances = chances / chances.sum()
        # A class can win on its components' summed scores though each of them trails.
        self._slack = int(np.bincount(measured.owners).max())
        self.ceiling = float(np.exp(log_sum_exp(log_masses.ravel()))) * self._slack

    def _log_moments(self, k: int) -> Array:
        """(tilts, K) log E exp(t D) under component k."""
        steps = _TILTS[:, None, None] * (self.slopes - self.slopes[k])
        moments = np.expm1(steps) @ self.rates[k] + self.read_variance * (steps**2).sum(axis=2) / 2
        return moments + np.outer(_TILTS, self.offsets - self.offsets[k])

    def shares(self, count: int, rng: np.random.Generator) -> Array:
        """(count,) the weights of fresh readings that the rule gets wrong, and 0 for the others."""
        picks = rng.choice(len(self.chances), count, p=self.chances)
        sources, targets = np.divmod(picks, len(self.rates))
        steps = self.tilts[sources, targets, None] * (self.slopes[targets] - self.slopes[sources])
        readings = rng.poisson(self.rates[sources] * np.exp(steps)).astype(float)
        readings += rng.normal(self.read_variance * steps, self.read_variance**0.5)
        wrong = self.measured.predict(readings) != self.measured.owners[sources]
        sources, scores = sources[wrong], readings[wrong] @ self.slopes.T + self.offsets
        leads = scores - np.take_along_axis(scores, sources[:, None], axis=1)
        tilted = np.where(self.rivals[sources], self.tilts[sources] * leads, -np.inf)
        shares = np.zeros(count)
        shares[wrong] = np.exp(-log_sum_exp(tilted)) / self._slack
        return shares
