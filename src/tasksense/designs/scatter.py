"""The scatter within and between a model's classes, without N x N matrices."""

from dataclasses import dataclass

import numpy as np

from tasksense.core.arrays import Array
from tasksense.core.linalg import principal_axes
from tasksense.core.whitening import Whitening
from tasksense.hardware.instrument import Instrument
from tasksense.model.class_model import ClassModel


@dataclass(frozen=True)
class Scatter:
    """Covariances as the detector sees the signals: through the response, with `off` removed.

    between (K, N) and within (any, N) are rows whose Gram matrices are the two scatters, and
    floor (N,) adds to the diagonal of the second. noise (N,) is the variance that a feature of
    unit weight adds to a reading.
    """

    between: Array
    within: Array
    floor: Array
    noise: Array

    @classmethod
    def of(cls, model: ClassModel, instrument: Instrument, n_measurements: int) -> "Scatter":
        n_features = model.n_features
        passed = instrument.passed(n_features)
        scale = np.sqrt(model.weights)[:, None]
        own = (model.factors.transpose(0, 2, 1) * scale[:, None]).reshape(-1, n_features)
        within = np.vstack([own[own.any(axis=1)], model.shared.T, np.zeros(n_features)]) * passed
        exposure = instrument.even_exposures(n_measurements)[:1]
        power = instrument.family(n_features).typical_power
        fixed = instrument.noise(np.zeros(1), exposure)
        light = model.mean_signal * passed * (n_features / power) ** 0.5
        noise = (fixed / power + instrument.noise(light, exposure) - fixed) / exposure**2
        between = (model.means - model.mean_signal) * scale * passed
        least = 1e-14 * ((between**2).sum() + (within**2).sum()) or 1.0
        return cls(between, within, model.weights @ model.floors * passed**2, noise + least)

    def whitening(self, rank: int) -> Whitening:
        """Of the scatter within the classes, noise included."""
        scale = (self.floor + self.noise) ** -0.5
        values, axes = principal_axes(self.within * scale, rank)
        return Whitening(scale, axes, (1 + values) ** -0.5)
