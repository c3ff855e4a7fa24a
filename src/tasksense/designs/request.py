"""A checked request for a design, with what every method needs to answer it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tasksense.core.arrays import Array, whole_number
from tasksense.core.errors import InputError
from tasksense.core.whitening import Whitening
from tasksense.designs.directions import (
    discriminant_directions,
    filled,
    principal_directions,
    with_negatives,
)
from tasksense.designs.scatter import Scatter
from tasksense.hardware.instrument import Instrument
from tasksense.hardware.patterns.family import Family, ListedFamily
from tasksense.hardware.sensor import Sensor
from tasksense.model.class_model import ClassModel

MOST_MEASUREMENTS = 512
MOST_CLASS_READINGS = 64_000
_WHITENING_RANK = 1024


def check_measurements(
    n_measurements: int, instrument: Instrument, n_features: int, n_classes: int = 1
) -> int:
    count = whole_number(n_measurements, "n_measurements")
    usable = int(instrument.usable(n_features).sum())
    if count > min(usable, MOST_MEASUREMENTS):
        limit = f"the {usable} feature(s) in use" if count > usable else f"{MOST_MEASUREMENTS}"
        raise InputError(
            f"{count} measurements were asked for, but the limit is {limit}. Ask for at most"
            f" {min(usable, MOST_MEASUREMENTS)}."
        )
    family = instrument.family(n_features)
    if isinstance(family, ListedFamily) and family.options.shape[0] < count:
        raise InputError(
            f"{count} measurements were asked for, but the {family.noun} number only"
            f" {family.options.shape[0]}. Ask for at most that many."
        )
    if n_classes * count > MOST_CLASS_READINGS:  # every class holds matrices of M x M
        raise InputError(
            f"{n_classes} classes times {count} measurements is past the limit of"
            f" {MOST_CLASS_READINGS:,}. Ask for at most {MOST_CLASS_READINGS // n_classes}"
            " measurements, or merge classes."
        )
    return count


def most_measurements(instrument: Instrument, n_features: int) -> int:
    """The largest M that the features, bands or filters in use allow."""
    limits = [MOST_MEASUREMENTS, int(instrument.usable(n_features).sum())]
    if isinstance(family := instrument.family(n_features), ListedFamily):
        limits.append(family.options.shape[0])
    return min(limits)


@dataclass(frozen=True, eq=False)
class DesignRequest:
    """The `instrument` is resolved. `costs` is (L, L) or None."""

    model: ClassModel
    n_measurements: int
    instrument: Instrument
    rng: np.random.Generator
    costs: Array | None = None

    @cached_property
    def scatter(self) -> Scatter:
        return Scatter.of(self.model, self.instrument, self.n_measurements)

    @cached_property
    def whitening(self) -> Whitening:
        return self.scatter.whitening(_WHITENING_RANK)

    @cached_property
    def family(self) -> Family:
        return self.instrument.family(self.model.n_features)

    @cached_property
    def constraint(self) -> Family:
        """The family with a whitening, which is costly and which only a solver needs."""
        return self.family.preconditioned(lambda: self.whitening)

    def sensor(self, patterns: Array) -> Sensor:
        """These patterns, with equal exposures."""
        exposures = self.instrument.even_exposures(self.n_measurements)
        return Sensor.relaxed(patterns, self.instrument, exposures)

    def along(self, directions: Array) -> Sensor:
        """The playable sensor that follows the directions, and random ones if they are too few."""
        return self.sensor(self.family.along(filled(directions, self.n_measurements, self.rng)))

    def random(self) -> Sensor:
        """Independent Gaussian entries, made playable: orthonormal rows for real patterns."""
        return self.along(np.empty((0, self.model.n_features)))

    @cached_property
    def principal(self) -> Array:
        return principal_directions(self.scatter, self.n_measurements)

    def pca(self) -> Sensor:
        """The principal axes of all signals; on mirrors, their positive parts."""
        return self.along(self.principal)

    def lda(self) -> Sensor:
        """Noise-aware LDA, then principal axes. On mirrors each direction is split by sign."""
        rows = discriminant_directions(self.scatter, self.whitening, self.n_measurements)
        if len(rows) < self.n_measurements:
            rows = np.vstack([rows, self.principal])
        if not (self.family.is_signed or self.instrument.picks_options):
            rows = with_negatives(rows)
        return self.along(rows)
