"""Where training may start: quick designs for the class model of some samples."""

from collections.abc import Callable

import numpy as np

from tasksense.core.linalg import orthonormal
from tasksense.designs.bound import annealing_noises
from tasksense.designs.methods import NEED_ALL_FEATURES, Method
from tasksense.designs.request import DesignRequest
from tasksense.hardware.sensor import Sensor
from tasksense.optimise.objectives import UnionBound
from tasksense.optimise.solver import Problem
from tasksense.training.workspace import Workspace

Start = Callable[[Workspace], Sensor]


def default_starts(spaces: list[Workspace], neighbours: list[Sensor]) -> list[Start]:
    """`neighbours`, if any, hold a design of any size for each of the `spaces`."""
    near, family = dict(zip(spaces, neighbours, strict=False)), spaces[0].family
    starts: list[Start] = [lambda space: bound_minimum(space, near.get(space))]
    if family.has_power_budget:
        starts.insert(0, lambda space: space.leave(space.request.lda()))
    if all(space.samples.lies_in_subspaces for space in spaces):
        starts.append(subspace_minimum)
    return starts


def by_method(space: Workspace, method: Method, seed: int) -> Sensor:
    """What `design` would return for the samples' class model."""
    recipe, rng = space.recipe, np.random.default_rng(seed)
    if len(space.samples.within) >= recipe.n_measurements and method not in NEED_ALL_FEATURES:
        return space.leave(method(space.request_for(space.inside.model(recipe.model_rank), rng)))
    size, instrument = recipe.n_measurements, space.instrument
    return method(DesignRequest(space.plain_model, size, instrument, rng, recipe.costs))


def bound_minimum(space: Workspace, neighbour: Sensor | None = None) -> Sensor:
    """A quick, relaxed minimum of the bound, from a design of any size or else from LDA."""
    request, picks = space.request, space.instrument.picks_options
    start = request.lda()
    patterns = np.zeros_like(start.patterns) if picks else start.patterns.copy()
    if neighbour is not None:
        known = space.enter(neighbour).patterns[: len(patterns)]
        patterns[: len(known)] = known
        if space.family.has_power_budget and len(patterns) <= patterns.shape[1]:
            patterns[len(known) :] = orthonormal(patterns)[len(known) :]
    starts = [request.sensor(patterns)]
    if picks:  # exchanges get stuck easily, and cost little
        starts += [start, request.random(), request.random()]
    found = (space.problem.relax(one, space.iterations) for one in starts)
    return space.leave(min(found, key=lambda solution: solution.value).sensor)


def subspace_minimum(space: Workspace) -> Sensor:
    """A minimum of the bound for classes that lie in subspaces, which shrinkage would blur."""
    request = space.request_for(space.inside.subspace_model(), space.rng)
    problem = Problem(request.model, UnionBound(request.costs), request.constraint)
    iterations = space.recipe.steps(space.recipe.subspace_iterations)
    start = problem.anneal(request.pca(), annealing_noises(request), iterations)
    return space.leave(problem.relax(start, iterations).sensor)
