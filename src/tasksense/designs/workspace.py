"""One set of samples with the design problem that it poses."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tasksense.core.arrays import Array
from tasksense.core.class_model import ClassModel
from tasksense.core.instrument import Instrument
from tasksense.core.sensor import Sensor
from tasksense.designs.constraints import Choice, Constraint, Power, at_full_power
from tasksense.designs.objectives import EntropyBound
from tasksense.designs.request import DesignRequest
from tasksense.designs.scatter import Whitening
from tasksense.designs.solver import Problem
from tasksense.fitting.samples import OWN_RANK, Samples

MODEL_STRENGTH = 0.15
# A choice among bands can hardly overfit, and is not trained further, so it gets a finer model.
CHOICE_STRENGTH, CHOICE_RANK = 0.02, 32
_MOST_FACTOR_VALUES = 10_000_000
BOUND_ITERATIONS = 30
BOX_ITERATIONS = 40  # mirrors cannot be whitened, so they converge more slowly


@dataclass(frozen=True, eq=False)
class Brief:
    """What is to be designed. The `instrument` is resolved, and its response is in the samples."""

    n_measurements: int
    instrument: Instrument
    rng: np.random.Generator
    costs: Array | None = None
    effort: float = 1.0

    def steps(self, usual: float) -> int:
        return max(1, round(usual * self.effort))


class Workspace:
    """Sensors enter and leave in the features.

    Real patterns under noise that ignores the signal gain nothing outside the samples' axes, so
    inside they live in those axes, and cost nothing for each feature.
    """

    def __init__(self, samples: Samples, brief: Brief) -> None:
        self.samples, self.brief = samples, brief
        instrument = brief.instrument
        self._reduced = instrument.patterns == "real" and not (
            instrument.counts_photons or instrument.bits
        )
        self.inside = samples.in_own_axes() if self._reduced else samples
        self._instrument = replace(instrument, off=None) if self._reduced else instrument

    def request_for(self, model: ClassModel, rng: np.random.Generator) -> DesignRequest:
        """For a model of the samples `inside`."""
        brief = self.brief
        return DesignRequest(model, brief.n_measurements, self._instrument, rng, brief.costs)

    @cached_property
    def request(self) -> DesignRequest:
        samples, strength, rank = self.inside, MODEL_STRENGTH, OWN_RANK
        if self._instrument.picks_options:
            room = _MOST_FACTOR_VALUES // (samples.n_classes * len(samples.mean))
            strength, rank = CHOICE_STRENGTH, int(np.clip(room, OWN_RANK, CHOICE_RANK))
        return self.request_for(samples.model(strength, rank), self.brief.rng)

    @cached_property
    def plain_model(self) -> ClassModel:
        """In the features, and without jitter."""
        return self.samples.model()

    @cached_property
    def problem(self) -> Problem:
        return Problem(self.request.model, EntropyBound(self.brief.costs), self.constraint)

    @cached_property
    def constraint(self) -> Constraint | Choice:
        if not self._reduced:
            return self.request.constraint
        # In its own axes the scatter within the classes is diagonal, so whitening is a scaling.
        samples, brief = self.inside, self.brief
        exposure = brief.instrument.even_exposures(brief.n_measurements)[0]
        spread = samples.within + samples.jitter(MODEL_STRENGTH)
        signal = spread + (samples.between**2).sum(axis=0)
        noise = brief.instrument.noise_variance / exposure**2 + 1e-12 * signal.max() + 1e-200
        # Axes far below the noise hold nothing to learn, so steps along them are damped.
        scale = np.sqrt((signal + 1e-8 * noise) / (signal + noise) / (spread + noise))
        return Power(Whitening.diagonal(scale), np.ones(len(scale), bool))

    @property
    def iterations(self) -> int:
        real = self.brief.instrument.patterns == "real"
        return self.brief.steps(BOUND_ITERATIONS if real else BOX_ITERATIONS)

    def enter(self, sensor: Sensor) -> Sensor:
        patterns = self.samples.project(sensor.patterns) if self._reduced else sensor.patterns
        return Sensor.relaxed(patterns, self._instrument, sensor.exposures)

    def leave(self, sensor: Sensor) -> Sensor:
        patterns = sensor.patterns
        if self._reduced:
            patterns = at_full_power(self.samples.lift(patterns))
        return Sensor.relaxed(patterns, self.brief.instrument, sensor.exposures)

    def playable(self, sensor: Sensor) -> Sensor:
        """The sensor itself, or the best found nearby if its entries lie between levels."""
        constraint, inner = self.constraint, self.enter(sensor)
        levels = (
            None if isinstance(constraint, Choice) else constraint.levels_around(inner.patterns)
        )
        if levels is None or ((inner.patterns == levels[0]) | (inner.patterns == levels[1])).all():
            return sensor
        return self.leave(self.problem.solve(inner, self.iterations).sensor)
