"""Simulated readings of the training signals, fresh at every draw."""

import numpy as np

from tasksense.core.arrays import Array, Indices
from tasksense.core.components import ComponentScores
from tasksense.core.linalg import invert_lower
from tasksense.core.measured import SensorGradient
from tasksense.core.sensor import Sensor
from tasksense.fitting.clusters import Mixture, fit_mixture
from tasksense.fitting.feed_kernel import covariance_gradients, whiten
from tasksense.fitting.head import Frame
from tasksense.fitting.samples import Samples

_FEW = 30.0  # counts
_COUNT_BLUR = 0.4


class Feed:
    """One sensor reading the samples, each jittered by variance `jitter` (d,) along its axes.

    Jitter is drawn among the M readings, where it costs far less than among the d axes. Noise
    that is Gaussian is drawn with it, as one blur; counts are drawn by the instrument.
    """

    def __init__(self, samples: Samples, sensor: Sensor, jitter: Array) -> None:
        self.samples, self.sensor = samples, sensor
        exposures, rows, size = sensor.exposures, sensor.detector_rows, sensor.n_measurements
        self._levels, self._rows = rows @ samples.mean, samples.project(rows)
        self._gains = gains = self._rows[:size] * exposures[:, None]
        self._jittered = gains * jitter
        self._spread = gains * samples.within + gains @ samples.between.T @ samples.between
        blur = self._jittered @ gains.T
        if samples.axes is not None:
            self._left = sensor.gains * samples.leftover
            blur += self._left @ sensor.gains.T
        total = self._spread @ gains.T + blur
        # A trace of noise keeps readings that repeat each other from being divided by rounding.
        least = 1e-11 * total.diagonal()
        self._noise = np.diag(
            np.maximum(sensor.instrument.noise(self._levels[-size:], exposures), least)
        )
        total += self._noise
        self._counting = sensor.instrument.counts_photons
        whitener, self._root, self._inverse_root = whiten(
            total, blur if self._counting else blur + self._noise
        )
        self.frame = Frame(self._levels[:size] * exposures + sensor.dark_counts, whitener)

    def mixture(self, rng: np.random.Generator, pooled: bool = True) -> Mixture:
        """A mixture fitted to the whitened readings."""
        samples, whitener = self.samples, self.frame.whitener
        blur = self._root @ self._root.T + whitener @ self._noise @ whitener.T * self._counting
        points = samples.points @ (whitener @ self._gains).T
        return fit_mixture(points, samples.labels, samples.priors, blur, rng, pooled)

    def density(self, rng: np.random.Generator, pooled: bool = True) -> ComponentScores:
        """That mixture, on raw readings."""
        mixture, colour = self.mixture(rng, pooled), invert_lower(self.frame.whitener)
        means = self.frame.origin + mixture.means @ colour.T
        roots = colour @ np.linalg.cholesky(mixture.covariances)
        return ComponentScores.gaussian(mixture.owners, mixture.weights, means, roots)

    def clean(self, points: Array, unit: float = 1.0) -> Array:
        """(rows, n) all that `draw` needs of points (n, d), which are in that `unit`."""
        if self._counting:
            return (self._rows.astype(points.dtype) @ points.T) * np.full((1, 1), unit)
        return (self.frame.whitener @ self._gains * unit).astype(points.dtype) @ points.T

    def draw(self, clean: Array, rng: np.random.Generator, smooth: bool = False) -> Array:
        """(M, n) float32 whitened readings. `pull_back` refers to the latest draw.

        `smooth` blurs the steps between low counts. A classifier would learn those steps, and its
        slopes there would then mislead the patterns.
        """
        size, exposures = self.sensor.n_measurements, self.sensor.exposures[:, None]
        self._shakes = rng.standard_normal((size, clean.shape[1]), np.float32)
        self._whitened = self._root.astype(np.float32) @ self._shakes
        if self._counting:
            rates = clean + self._levels[:, None]
            self._light = rates[-size:]
            readings = self.sensor.instrument.draw(rates[:size], self._light, exposures, rng)
            readings -= self.frame.origin[:, None]
            self._errors = readings - clean[:size] * exposures
            variances = self._noise.diagonal()[:, None]
            if smooth and self.sensor.instrument.shot_noise and variances.min() < _FEW:
                # Never more than the noise, or whitening would blow up a dark pattern's blur.
                blur = np.minimum(np.sqrt(variances), _COUNT_BLUR)
                readings += blur * rng.standard_normal(readings.shape)
            clean = self.frame.whitener @ readings
        self._whitened += clean
        return self._whitened

    def readings(self, rows: Indices, rng: np.random.Generator) -> Array:
        """(n, M) raw readings of the chosen samples."""
        whitened = self.draw(self.clean(self.samples.points)[:, rows], rng)
        return self.frame.origin + (invert_lower(self.frame.whitener) @ whitened).T

    def pull_back(self, points: Array, in_whitened: Array, unit: float = 1.0) -> SensorGradient:
        """The gradient in the sensor, through the signals, the noise, the jitter and the frame."""
        samples, sensor, whitener = self.samples, self.sensor, self.frame.whitener
        in_total, in_blur = covariance_gradients(
            whitener,
            self._inverse_root,
            (in_whitened @ self._whitened.T).astype(float),
            (in_whitened @ self._shakes.T).astype(float),
        )
        in_axes = in_total @ self._spread + in_blur @ self._jittered
        in_rest = 0.0 if samples.axes is None else in_blur @ self._left
        if not self._counting:
            in_gains = samples.lift(in_axes + unit * whitener.T @ (in_whitened @ points))
            return SensorGradient.of(sensor, in_gains + in_rest, 0.0, 0.0)
        size, in_readings = sensor.n_measurements, whitener.T @ in_whitened
        in_light, in_level, in_time = self._through_noise(in_readings, np.diag(in_total) / 2)
        # One product for both, as each pass over the points or the axes is slow.
        sums = np.vstack([in_whitened, in_light * unit], dtype=points.dtype) @ points
        both = samples.lift(np.vstack([in_axes + unit * whitener.T @ sums[:size], sums[size:]]))
        in_rows = both[size:] + np.outer(in_level, samples.mean)
        return SensorGradient.of(sensor, both[:size] + in_rest, in_rows, in_time)

    def _through_noise(self, in_readings: Array, in_frame: Array) -> tuple[Array, Array, Array]:
        """Gradients in each signal's light (M, n), in the mean's (M,) and in the exposures (M,).

        The noise of counts is taken to scale with its standard deviation. The frame holds the
        noise of the mean signal, and `in_frame` is the gradient in that variance.
        """
        instrument, exposures = self.sensor.instrument, self.sensor.exposures[:, None]
        light = np.hstack([self._light, self._levels[-len(exposures) :, None]])
        least = 1e-3 * self._noise.diagonal()[:, None] + 1e-300
        variances = np.maximum(instrument.noise(self._light, exposures), least)
        in_noise = np.hstack([in_readings * self._errors / (2 * variances), in_frame[:, None]])
        per_light, per_time = instrument.noise_slopes(light, exposures)
        in_light = in_noise * per_light
        return in_light[:, :-1], in_light.sum(axis=1), np.einsum("mn,mn->m", in_noise, per_time)
