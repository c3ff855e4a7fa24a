"""A photon counter."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from tasksense.core.arrays import Array, Indices
from tasksense.hardware.detectors.detector import Detector
from tasksense.hardware.detectors.rate_grid import rate_grid
from tasksense.hardware.noise import NoiseSource
from tasksense.rules.components import ComponentScores
from tasksense.rules.scores import Scores

_LARGEST_POISSON_MEAN = 1e15
_READ_NOISE_REACH = 6.0  # standard deviations


@dataclass(frozen=True)
class Counter(Detector):
    """Poisson counts, then read noise. Without `shot_noise`, only the dark counts are drawn."""

    shot_noise: bool
    dark_rate: float

    is_gaussian = False
    sides: ClassVar[tuple[int, ...]] = (1,)  # the sign of each count in a reading

    @property
    def shot_factor(self) -> float:
        return float(self.shot_noise)

    @property
    def is_poisson(self) -> bool:
        return self.shot_noise and not (self.is_differential or self.noise_variance)

    @property
    def dark_level(self) -> float:
        return self.dark_rate * sum(self.sides)

    @property
    def lowest_reading(self) -> float:
        if self.is_differential or not self.shot_noise:
            return -np.inf
        return -_READ_NOISE_REACH * self.noise_variance**0.5 - 1e-6

    def variance(self, light: Array, exposures: Array) -> Array:
        return self.noise_variance + exposures * self.slopes(light, exposures)[1]

    def slopes(self, light: Array, exposures: Array) -> tuple[Array, Array]:
        per_time = self.dark_rate * len(self.sides) + self.shot_noise * np.maximum(light, 0)
        return self.shot_noise * exposures * (light > 0), per_time

    def draw(self, net: Array, light: Array, exposures: Array, rng: NoiseSource) -> Array:
        readings = net * exposures * (not self.shot_noise)
        for side in self.sides:
            arriving = np.maximum(light + side * net, 0) / 2 * self.shot_noise
            readings += side * _counts((arriving + self.dark_rate) * exposures, rng)
        return self._with_read_noise(readings, rng)

    def scores(
        self, owners: Indices, weights: Array, means: Array, spreads: Array, variances: Array
    ) -> Scores | None:
        if not self.shot_noise or (grid := rate_grid(means, spreads, variances)) is None:
            return None
        sources, shares, rates = grid
        return self._scores_at(
            owners[sources], weights[sources] * shares, rates, variances[sources]
        )

    def _scores_at(
        self, owners: Indices, weights: Array, rates: Array, variances: Array
    ) -> Scores | None:
        """For components of known mean readings."""
        return ComponentScores.poisson(owners, weights, np.maximum(rates, 0), self.noise_variance)


def _counts(means: Array, rng: NoiseSource) -> Array:
    if means.max(initial=0) > _LARGEST_POISSON_MEAN:
        return means + np.sqrt(means) * rng.standard_normal(means.shape)
    return rng.poisson(means).astype(float)
