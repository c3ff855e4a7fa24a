"""One set of samples with the design problem that it poses."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from tasksense.core.whitening import Whitening
from tasksense.data.samples import Samples
from tasksense.designs.request import DesignRequest
from tasksense.hardware.instrument import Instrument
from tasksense.hardware.patterns.family import Family
from tasksense.hardware.sensor import Sensor
from tasksense.model.class_model import ClassModel
from tasksense.optimise.objectives import EntropyBound
from tasksense.optimise.solver import Problem
from tasksense.training.recipe import Recipe
from tasksense.training.simulator import Simulator

_MOST_FACTOR_VALUES = 10_000_000


class Workspace:
    """The `instrument` is resolved, and its response is in the samples.

    Patterns that combine freely, under noise that ignores the signal, gain nothing outside the
    samples' axes. So `inside` they live in those axes, and cost nothing for each feature. Sensors
    `enter` and `leave` in the features.
    """

    def __init__(
        self, samples: Samples, instrument: Instrument, recipe: Recipe, rng: np.random.Generator
    ) -> None:
        self.samples, self.instrument, self.recipe, self.rng = samples, instrument, recipe, rng
        is_free = instrument.family(len(samples.mean)).combines_freely
        self._is_reduced = is_free and instrument.detector.is_gaussian
        self.inside = samples.in_own_axes if self._is_reduced else samples
        self._inner = replace(instrument, off=None) if self._is_reduced else instrument

    def simulator(self, sensor: Sensor, jitter: float) -> Simulator:
        return Simulator(self.samples, sensor, self.samples.jitter(jitter))

    def request_for(self, model: ClassModel, rng: np.random.Generator) -> DesignRequest:
        """For a model of the samples `inside`."""
        return DesignRequest(model, self.recipe.n_measurements, self._inner, rng, self.recipe.costs)

    @cached_property
    def request(self) -> DesignRequest:
        samples, recipe = self.inside, self.recipe
        jitter, rank = recipe.model_jitter, recipe.model_rank
        if self.instrument.picks_options:
            room = _MOST_FACTOR_VALUES // (samples.n_classes * len(samples.mean))
            jitter, rank = recipe.listed_jitter, int(np.clip(room, rank, recipe.listed_rank))
        return self.request_for(samples.model(rank, jitter), self.rng)

    @cached_property
    def plain_model(self) -> ClassModel:
        """In the features, and without jitter."""
        return self.samples.model(self.recipe.model_rank)

    @cached_property
    def problem(self) -> Problem:
        return Problem(self.request.model, EntropyBound(self.recipe.costs), self.family)

    @cached_property
    def family(self) -> Family:
        """Of the patterns `inside`, preconditioned."""
        if not self._is_reduced:
            return self.request.constraint
        # In its own axes the scatter within the classes is diagonal, so whitening is a scaling.
        samples, recipe = self.inside, self.recipe
        exposure = self.instrument.even_exposures(recipe.n_measurements)[:1]
        spread = samples.within + samples.jitter(recipe.model_jitter)
        signal = spread + (samples.between**2).sum(axis=0)
        noise = self._inner.noise(0 * exposure, exposure) / exposure**2
        noise += 1e-12 * signal.max() + 1e-200
        # Axes far below the noise hold nothing to learn, so steps along them are damped.
        scale = np.sqrt((signal + 1e-8 * noise) / (signal + noise) / (spread + noise))
        return self._inner.family(len(scale)).preconditioned(lambda: Whitening.diagonal(scale))

    @property
    def iterations(self) -> int:
        recipe, is_free = self.recipe, self.family.has_power_budget
        return recipe.steps(recipe.free_iterations if is_free else recipe.bounded_iterations)

    def enter(self, sensor: Sensor) -> Sensor:
        if not self._is_reduced:
            return sensor.but(self.instrument)
        return Sensor.relaxed(self.samples.project(sensor.patterns), self._inner, sensor.exposures)

    def leave(self, sensor: Sensor) -> Sensor:
        if not self._is_reduced:
            return sensor
        patterns = self.family.within_budget(self.samples.lift(sensor.patterns))
        return Sensor.relaxed(patterns, self.instrument, sensor.exposures)

    def playable(self, sensor: Sensor) -> Sensor:
        """The sensor itself, or the best found nearby if its entries lie between levels."""
        inner = self.enter(sensor)
        if np.array_equal(self.family.rounded(inner.patterns), inner.patterns):
            return sensor
        return self.leave(self.problem.solve(inner, self.iterations).sensor)
