"""A checked request for a design, with what every method needs to answer it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tasksense.core.arrays import Array, whole_number
from tasksense.core.class_model import ClassModel
from tasksense.core.errors import InputError
from tasksense.core.instrument import Instrument
from tasksense.core.sensor import Sensor
from tasksense.designs.constraints import Box, Choice, Constraint, Power, box_for, choice_for
from tasksense.designs.directions import (
    discriminant_directions,
    filled,
    principal_directions,
    with_negatives,
)
from tasksense.designs.scatter import Scatter, Whitening

MOST_MEASUREMENTS = 512
MOST_CLASS_READINGS = 64_000
_WHITENING_RANK = 1024


def check_measurements(n_measurements: int, instrument: Instrument, n_features: int) -> int:
    count = whole_number(n_measurements, "n_measurements")
    usable = int(instrument.usable(n_features).sum())
    if count > min(usable, MOST_MEASUREMENTS):
        limit = f"the {usable} feature(s) in use" if count > usable else f"{MOST_MEASUREMENTS}"
        raise InputError(
            f"{count} measurements were asked for, but the limit is {limit}. Ask for at most"
            f" {min(usable, MOST_MEASUREMENTS)}."
        )
    return count


def check_size(n_classes: int, n_measurements: int) -> None:
    """Every class holds matrices of M x M, so memory bounds the two together."""
    if n_classes * n_measurements > MOST_CLASS_READINGS:
        raise InputError(
            f"{n_classes} classes times {n_measurements} measurements is past the limit of"
            f" {MOST_CLASS_READINGS:,}. Ask for at most {MOST_CLASS_READINGS // n_classes}"
            " measurements, or merge classes."
        )


def most_measurements(instrument: Instrument, n_features: int) -> int:
    """The largest M that the features, bands or filters in use allow."""
    limits = [MOST_MEASUREMENTS, int(instrument.usable(n_features).sum())]
    if instrument.picks_options:
        limits.append(choice_for(instrument, n_features, 1).options.shape[0])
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
    def constraint(self) -> Constraint | Choice:
        plain = self._plain_constraint
        return replace(plain, whitening=self.whitening) if isinstance(plain, Power) else plain

    @cached_property
    def _plain_constraint(self) -> Constraint | Choice:
        """Without the whitening, which is costly and which only a solver needs."""
        instrument, n_features = self.instrument, self.model.n_features
        if instrument.patterns == "real":
            return Power(
                Whitening.diagonal(np.ones(n_features)),
                instrument.usable(n_features),
                instrument.bits,
            )
        if instrument.picks_options:
            return choice_for(instrument, n_features, self.n_measurements)
        return box_for(instrument, n_features)

    def sensor(self, patterns: Array) -> Sensor:
        """These patterns, with equal exposures."""
        exposures = self.instrument.even_exposures(self.n_measurements)
        return Sensor.relaxed(patterns, self.instrument, exposures)

    def along(self, directions: Array) -> Sensor:
        """The playable sensor that follows the directions, and random ones if they are too few."""
        return self.sensor(
            self._plain_constraint.along(filled(directions, self.n_measurements, self.rng))
        )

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
        if isinstance(self.constraint, Box) and not self.instrument.has_negative_entries:
            rows = with_negatives(rows)
        return self.along(rows)
