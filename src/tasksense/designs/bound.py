"""The default design: minimise a Bhattacharyya bound from several starts."""

import numpy as np

from tasksense.core.arrays import Array
from tasksense.designs.error_search import is_tiny, least_error_nearby
from tasksense.designs.request import DesignRequest
from tasksense.hardware.sensor import Sensor
from tasksense.optimise.objectives import EntropyBound, UnionBound
from tasksense.optimise.solver import Problem

_LOOSE_BOUND = np.log(0.1)  # above this the union bound ranks designs poorly
_SIMULATED_READINGS = 20_000
_SMALL_SEARCH = 100  # entries; such problems are cheap, and discrete ones have many minima


def annealing_noises(request: DesignRequest) -> Array:
    """Read noises that fall by decades from a tenth of the classes' spread to the true one."""
    instrument, scatter = request.instrument, request.scatter
    if not instrument.kind.has_power_budget or instrument.counts_photons:
        return np.empty(0)
    exposure = instrument.even_exposures(request.n_measurements)[0]
    largest = (np.vstack([scatter.within, scatter.between]) ** 2).sum(axis=1).max()
    noises = largest * len(request.model.owners) * exposure**2 * 0.1 ** np.arange(1, 13)
    return noises[noises > 2 * instrument.noise_variance]


def bound_design(request: DesignRequest) -> Sensor:
    """The best of the minima reached from noise-aware LDA, principal axes and random patterns."""
    model, constraint = request.model, request.constraint
    problem = Problem(model, UnionBound(request.costs), constraint)
    entries = request.n_measurements * model.n_features
    n_random = 10 if entries <= _SMALL_SEARCH and not constraint.has_power_budget else 2
    noises = annealing_noises(request)
    plain = [request.lda(), request.pca()]
    explorers = [plain[1], *(request.random() for _ in range(n_random))]
    starts = [plain[0], *(problem.anneal(start, noises) for start in explorers)]
    if request.instrument.picks_options:
        starts.append(request.sensor(np.zeros_like(starts[0].patterns)))
    solutions = sorted((problem.solve(start) for start in starts), key=lambda found: found.value)
    sensors, seed = [found.sensor for found in solutions], int(request.rng.integers(2**63))
    if solutions[0].value >= _LOOSE_BOUND:
        gentler = Problem(model, EntropyBound(request.costs), constraint)
        sensors += [*plain, *(gentler.solve(start).sensor for start in (starts[0], sensors[0]))]
        sensors.sort(key=lambda sensor: _simulated_cost(request, sensor, seed))
    if request.costs is None and is_tiny(model, sensors[0]):
        return least_error_nearby(problem, sensors, explorers, seed)
    return sensors[0]


def _simulated_cost(request: DesignRequest, sensor: Sensor, seed: int) -> float:
    """Averaging the posterior risk, and not a count of mistakes, cuts the sampling noise."""
    measured = request.model.measured_by(sensor)
    posteriors = measured.predict_proba(measured.sample(_SIMULATED_READINGS, seed)[0])
    if request.costs is None:  # the doubt is summed, since 1 - p would round a small one away
        posteriors[np.arange(len(posteriors)), posteriors.argmax(axis=1)] = 0
        return float(posteriors.sum(axis=1).mean())
    return float((posteriors @ request.costs).min(axis=1).mean())
