"""Everything that an adaptive run needs: the bank, the class model over it, and when to stop."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tasksense.core.arrays import Array, Indices, all_shaped
from tasksense.core.errors import InputError
from tasksense.core.labels import class_starts, lists_every_class
from tasksense.hardware.instrument import Instrument
from tasksense.hardware.sensor import Sensor

MOST_STEPS = 64


@dataclass(frozen=True, eq=False)
class Policy:
    """A bank of P patterns whose rates are linear in D latent values, with K components.

    patterns (P, N). exposures (T,): one for each step. owners, log_weights (K,). means (K, P):
    each pattern's mean rate. loadings (D, P) and covariances (K, D, D): the rates of component k
    have covariance loadings' covariances_k loadings. lights (K, P): all the light on the
    detectors, or (0, P) where that is the rate itself. order (T,): the patterns to play, or None
    to choose as the run goes. A run stops once its benefit is below `threshold`, and is rejected
    if its misfit is above `misfit_limit`, or if it saw clearly less light than the rates `dimmest`
    (L, P) give for its class. With `needs_light` it goes on until it has seen some, and is rejected
    if it never does. A reading below `lowest_reading` is refused. With `exact_differences`,
    differences of few counts get their own likelihood. Probabilities are the softmax of
    `sharpness` times the class scores.
    """

    instrument: Instrument
    patterns: Array
    exposures: Array
    owners: Indices
    log_weights: Array
    means: Array
    loadings: Array
    covariances: Array
    lights: Array
    order: Indices | None = None
    threshold: float = 0.0
    sharpness: float = 1.0
    misfit_limit: float | None = None
    dimmest: Array | None = None
    needs_light: bool = False
    lowest_reading: float = -np.inf
    exact_differences: bool = False

    @property
    def n_classes(self) -> int:
        return int(self.owners[-1]) + 1

    @cached_property
    def step_costs(self) -> Array:
        """(T,) one for each pattern or, under a total time, the time that each step takes."""
        return np.array([self.instrument.cost(one) for one in self.exposures[:, None]], float)

    @cached_property
    def spent(self) -> Array:
        """(T,) the cost of a run that ends with each step."""
        return np.cumsum(self.step_costs)

    @cached_property
    def steady_variances(self) -> Array:
        """(T,) the noise that the sum of the readings up to each step would have in the dark."""
        return np.cumsum(self.instrument.noise(0 * self.exposures, self.exposures))

    @cached_property
    def first_light(self) -> Array:
        """(T,) a sum of readings, less the mean of dark counts, that shows there is light."""
        return 3.5 * np.sqrt(self.steady_variances) + 0.5 * self.instrument.detector.shot_factor

    @cached_property
    def bank(self) -> Sensor:
        """The patterns as a sensor, whose exposures belong to the steps and not to them."""
        return Sensor.relaxed(self.patterns, self.instrument, self.exposures)

    @cached_property
    def variances(self) -> Array:
        """(K, P) of each rate before any reading."""
        return (self.loadings * (self.covariances @ self.loadings)).sum(axis=1)

    @cached_property
    def tables(self) -> tuple[Indices, Array, Array, Array, Array]:
        """The kernel's constants: class starts, loadings, lights, least variances, and noises.

        A step's noise is its exposure, read variance, dark variance, shot variance for unit
        light, dark mean, a variance that keeps counts below one from seeming exact, cost, and
        the largest variance at which a difference is scored as one of counts.
        """
        from tasksense.adaptive.kernel import LEAST_VARIANCE, SPARSE_VARIANCE

        instrument, times, ones = self.instrument, self.exposures, np.ones(len(self.exposures))
        read = instrument.noise(0 * ones, 0 * ones)
        # Only shot noise is followed as the light changes. Other noise is that of the usual light.
        shot = instrument.detector.shot_factor
        steady = instrument.noise(ones * (0 if shot else np.abs(self.means).mean()), times)
        noises = [
            times,
            read,
            steady - read,
            shot * times,
            instrument.dark_level() * times,
            ones * (0.1 if shot else 1e-300),
            self.step_costs,
            ones * self.exact_differences * SPARSE_VARIANCE,
        ]
        scale = self.variances.max(axis=0) + 1e-10 * (self.means**2).max(axis=0) + 1e-100
        starts = class_starts(self.owners)
        loadings, lights = np.ascontiguousarray(self.loadings), np.ascontiguousarray(self.lights)
        return starts, loadings, lights, LEAST_VARIANCE * scale, np.column_stack(noises)

    def check(self, n_classes: int, n_features: int) -> None:
        """The compiled kernel trusts these shapes, so stored ones are checked first."""
        (size, count), k, steps = self.loadings.shape, len(self.owners), len(self.exposures)
        shapes = [
            (self.patterns, (count, n_features)),
            (self.exposures, (steps,)),
            (self.log_weights, (k,)),
            (self.means, (k, count)),
            (self.loadings, (size, count)),
            (self.covariances, (k, size, size)),
            (self.lights, (k * self.instrument.is_differential, count)),
        ]
        order = np.zeros(steps, int) if self.order is None else self.order
        playable = (
            order.shape == (steps,)
            and order.dtype.kind == "i"
            and np.isin(order, range(count)).all()
        )
        if (self.exact_differences and not len(self.lights)) or (
            self.needs_light and self.dimmest is None
        ):
            playable = False
        whole = 0 < steps <= MOST_STEPS and lists_every_class(self.owners, n_classes)
        levels = [self.threshold, self.sharpness, self.misfit_limit or 0.0, self.lowest_reading]
        shapes.append((np.array(levels, float).clip(-1e300, 1e300), (4,)))
        shapes += [] if self.dimmest is None else [(self.dimmest, (n_classes, count))]
        if not (playable and whole and all_shaped(shapes)):
            raise InputError("the policy's arrays do not fit together")
