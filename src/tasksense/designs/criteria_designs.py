"""Designs that optimise the published criteria, on the solver that the default design uses."""

from collections.abc import Callable
from math import prod

from tasksense.core.errors import InputError
from tasksense.designs.bound import annealing_noises
from tasksense.designs.request import DesignRequest
from tasksense.hardware.sensor import Sensor
from tasksense.optimise.criteria import (
    InformationDiscriminant,
    NuclearNorm,
    QuadraticRenyi,
    ShannonInformation,
)
from tasksense.optimise.objectives import Objective
from tasksense.optimise.solver import Problem

_ITERATIONS = 60  # at each level of noise
_NUDGE = 0.2
_SHANNON_READINGS = 2000
_MOST_SHANNON_VALUES = 30_000_000
_SHANNON_ITERATIONS = 20  # on one set of draws; more would fit their accidents


def ida_design(request: DesignRequest) -> Sensor:
    """Information discriminant analysis: see `InformationDiscriminant`."""
    return _optimised(request, InformationDiscriminant)


def renyi_design(request: DesignRequest) -> Sensor:
    """The most quadratic Rényi information: see `QuadraticRenyi`."""
    return _optimised(request, QuadraticRenyi)


def nuclear_norm_design(request: DesignRequest) -> Sensor:
    """Classes as nearly orthogonal as may be: see `NuclearNorm`."""
    return _optimised(request, NuclearNorm)


def shannon_design(request: DesignRequest) -> Sensor:
    """The most Shannon information, on fresh draws at each stage: see `ShannonInformation`."""
    n_components = len(request.model.owners)
    shape = (n_components, max(_SHANNON_READINGS // n_components, 16), request.n_measurements)
    if n_components * prod(shape) > _MOST_SHANNON_VALUES:
        raise InputError(
            f"The Shannon design scores draws from each of {n_components} components against all"
            f" the others, too much at {shape[2]} measurements. Use method='ida' or 'auto'."
        )
    return _optimised(
        request, lambda: ShannonInformation(request.rng.standard_normal(shape)), _SHANNON_ITERATIONS
    )


def _optimised(
    request: DesignRequest, criterion: Callable[[], Objective], iterations: int = _ITERATIONS
) -> Sensor:
    """The better of the minima from LDA, and from principal axes as the noise falls by decades."""

    def problem() -> Problem:
        return Problem(request.model, criterion(), request.constraint)

    judge, axes = problem(), request.principal
    # Principal axes can treat the classes exactly alike, which is a saddle of every criterion.
    nudge = request.rng.normal(scale=_NUDGE / axes.shape[1] ** 0.5, size=axes.shape)
    annealed = request.along(axes + nudge)
    for noise in annealing_noises(request)[:, None]:
        annealed = problem().anneal(annealed, noise, iterations)
    starts = (problem().relax(start, iterations).sensor for start in (request.lda(), annealed))
    return min((problem().solve(start, 2 * iterations).sensor for start in starts), key=judge.value)
