"""Where training may start: quick designs for the class model of some samples."""

import numpy as np

from tasksense.core.sensor import Sensor
from tasksense.designs.bound import annealing_noises, bound_design
from tasksense.designs.directions import orthonormal
from tasksense.designs.methods import NEED_ALL_FEATURES, Method
from tasksense.designs.objectives import UnionBound
from tasksense.designs.request import DesignRequest
from tasksense.designs.solver import Problem
from tasksense.designs.workspace import Workspace

_SUBSPACE_ITERATIONS = 100


def by_method(space: Workspace, method: Method, seed: int) -> Sensor:
    """What `design` would return for the samples' class model."""
    brief, rng = space.brief, np.random.default_rng(seed)
    roomy = len(space.samples.within) >= brief.n_measurements
    if method is bound_design or (roomy and method not in NEED_ALL_FEATURES):
        return space.leave(method(space.request_for(space.inside.model(), rng)))
    size, instrument = brief.n_measurements, brief.instrument
    return method(DesignRequest(space.plain_model, size, instrument, rng, brief.costs))


def discriminant(space: Workspace) -> Sensor:
    return space.leave(space.request.lda())


def bound_minimum(space: Workspace, neighbour: Sensor | None = None) -> Sensor:
    """A quick, relaxed minimum of the bound, from a design of any size or else from LDA."""
    request, picks = space.request, space.brief.instrument.picks_options
    start = request.lda()
    patterns = np.zeros_like(start.patterns) if picks else start.patterns.copy()
    if neighbour is not None:
        known = space.enter(neighbour).patterns[: len(patterns)]
        patterns[: len(known)] = known
        if request.instrument.patterns == "real" and len(patterns) <= patterns.shape[1]:
            patterns[len(known) :] = orthonormal(patterns)[len(known) :]
    starts = [request.sensor(patterns)]
    if picks:  # exchanges get stuck easily, and cost little
        starts += [start, request.random(), request.random()]
    found = (space.problem.relax(one, space.iterations) for one in starts)
    return space.leave(min(found, key=lambda solution: solution.value).sensor)


def principal_minimum(space: Workspace) -> Sensor:
    """The same from the principal axes, a second chance for mirrors' many minima."""
    return space.leave(space.problem.relax(space.request.pca(), space.iterations).sensor)


def subspace_minimum(space: Workspace) -> Sensor:
    """A minimum of the bound for classes that lie in subspaces, which shrinkage would blur."""
    request = space.request_for(space.inside.subspace_model(), space.brief.rng)
    problem = Problem(request.model, UnionBound(request.costs), request.constraint)
    iterations = space.brief.steps(_SUBSPACE_ITERATIONS)
    start = problem.anneal(request.pca(), annealing_noises(request), iterations)
    return space.leave(problem.relax(start, iterations).sensor)
