"""The designs of Propositions 1 to 6 of Reboredo et al., each with the ranks that it reaches.

`exponent` is the paper's d0, as in `tasksense.analysis.counts`. A fitted, nearly low-rank model
needs `rank` or `energy`, as in `low_rank_model`. A mixture's components count as classes.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tasksense.analysis.counts import (
    measurement_counts,
    one_versus_all_measurements,
    spread_evenly,
)
from tasksense.analysis.low_noise import LowNoiseExpansion, low_noise_expansion
from tasksense.analysis.subspaces import column_space, component_bases, low_rank_model
from tasksense.core.arrays import Array, Indices, Seed, generator
from tasksense.core.errors import InputError
from tasksense.core.linalg import fixed_signs, orthonormal
from tasksense.designs.request import DesignRequest, check_measurements
from tasksense.hardware.instrument import Instrument
from tasksense.hardware.sensor import Sensor
from tasksense.model.class_model import ClassModel

_FITTED_ENERGY = 0.99


@dataclass(frozen=True, eq=False)
class SubspaceDesign:
    """Unit-norm `patterns` (M, N), and what they were found to reach on the low-rank classes.

    ranks (K, K): r_i on the diagonal and r_ij off it. exponent: the decay exponent d of the union
    bound. Subspaces that are not generic can leave it short of a proposition's promise; at 0 the
    error has a floor.
    """

    patterns: Array
    ranks: Indices
    exponent: float

    @property
    def n_measurements(self) -> int:
        return len(self.patterns)


def random_design(
    model: ClassModel,
    exponent: float = 0.0,
    random_state: Seed = None,
    *,
    rank: int | None = None,
    energy: float | None = None,
) -> SubspaceDesign:
    """Propositions 1 and 2: as many independent Gaussian patterns as `exponent` needs."""
    classes = low_rank_model(model, rank=rank, energy=energy)
    shape = (measurement_counts(classes, exponent).random, model.n_features)
    return _certified(classes, generator(random_state).standard_normal(shape))


def two_class_design(
    model: ClassModel,
    exponent: float = 0.0,
    random_state: Seed = None,
    *,
    rank: int | None = None,
    energy: float | None = None,
) -> SubspaceDesign:
    """Propositions 3 and 4: floor(4 d0) + 1 patterns, each blind to just one of two classes."""
    classes = low_rank_model(model, rank=rank, energy=energy)
    if len(classes.owners) != 2:
        raise InputError("This design is for two classes of one Gaussian. Use null_space_design.")
    return null_space_design(classes, exponent, random_state)


def one_versus_all_design(
    model: ClassModel,
    n_measurements: int | None = None,
    random_state: Seed = None,
    *,
    rank: int | None = None,
    energy: float | None = None,
) -> SubspaceDesign:
    """Proposition 5: each pattern is blind to another class; min(L - 1, r + 1) of them by default.

    Past L patterns the classes take further turns.
    """
    classes = low_rank_model(model, rank=rank, energy=energy)
    n_components, largest = len(classes.owners), measurement_counts(classes).rank
    if n_measurements is None:
        n_measurements = one_versus_all_measurements(n_components, largest)
    count = check_measurements(n_measurements, Instrument(), model.n_features)
    allocation = spread_evenly(count, n_components)
    return _certified(classes, blind_rows(classes, allocation, generator(random_state)))


def null_space_design(
    model: ClassModel,
    exponent: float = 0.0,
    random_state: Seed = None,
    *,
    rank: int | None = None,
    energy: float | None = None,
) -> SubspaceDesign:
    """Proposition 6: the fewest patterns from the classes' null spaces that exceed `exponent`.

    >>> planes = ClassModel.from_factors(np.random.default_rng(0).normal(size=(3, 8, 2)))
    >>> found = null_space_design(planes, exponent=0.25, random_state=0)
    >>> found.n_measurements, found.exponent
    (3, 0.5)
    """
    classes = low_rank_model(model, rank=rank, energy=energy)
    allocation = measurement_counts(classes, exponent).allocation
    return _certified(classes, blind_rows(classes, allocation, generator(random_state)))


def null_space_method(request: DesignRequest) -> Sensor:
    """Proposition 5 for `design`. Classes that are not low-rank keep 99% of their energy."""
    model, instrument = request.model, request.instrument
    if not request.family.combines_freely:
        raise InputError(
            "Null-space patterns must cancel a class exactly, which needs patterns='real' with no"
            " limit on bits. Use method='auto' for this instrument."
        )
    usable = instrument.usable(model.n_features)
    gains = instrument.passed(model.n_features)[usable, None]
    seen = ClassModel.from_factors(
        [model.factor(k)[usable] * gains for k in range(len(model.owners))], owners=model.owners
    )
    classes = low_rank_model(seen)
    if not classes.factors.any():
        raise InputError(
            "The classes span no subspace, so nothing can be cancelled. Use method='auto'."
        )
    if model.floors.any() or classes.factors.shape[2] == len(gains):
        classes = low_rank_model(seen, energy=_FITTED_ENERGY)
        classes = replace(classes, factors=classes.factors[..., : len(gains) - 1])
    patterns = np.zeros((request.n_measurements, model.n_features))
    allocation = spread_evenly(len(patterns), len(model.owners))
    patterns[:, usable] = blind_rows(classes, allocation, request.rng)
    return request.sensor(patterns)


def blind_rows(classes: ClassModel, allocation: Sequence[int], rng: np.random.Generator) -> Array:
    """(M, N) unit rows, of which `allocation[0]` are blind to the lowest rank, and so on upwards.

    They are random in the null space, since its basis vectors can fail on axis-aligned classes, and
    within the classes' joint span while that has room, since the rest sees nothing.
    """
    bases = sorted(component_bases(classes), key=lambda basis: basis.shape[1])
    span = column_space(np.hstack(bases))[0]
    rows = []
    for basis, count in zip(bases, allocation, strict=True):
        draws = rng.standard_normal((count, classes.n_features))
        room = span.shape[1] - basis.shape[1]
        draws[:room] = draws[:room] @ span @ span.T
        blind = orthonormal(np.vstack([basis.T, draws]))[basis.shape[1] :] if count else draws
        rows.append(blind[np.arange(count) % max(len(blind), 1)])
    return np.vstack(rows)


def expansion_of(classes: ClassModel, patterns: Array, **options: float) -> LowNoiseExpansion:
    return low_noise_expansion(classes.through(Sensor(patterns, Instrument())), **options)


def _certified(classes: ClassModel, rows: Array) -> SubspaceDesign:
    patterns = fixed_signs(rows / np.linalg.norm(rows, axis=1, keepdims=True))
    found = expansion_of(classes, patterns)
    return SubspaceDesign(patterns, found.ranks, found.exponent)
