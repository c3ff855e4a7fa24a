"""The fewest patterns that leave the error no floor: far fewer than Proposition 5 takes."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import floor

import numpy as np

from tasksense.analysis.counts import spread_evenly, two_class_measurements
from tasksense.analysis.subspaces import column_space, component_bases, low_rank_model
from tasksense.core.arrays import Array, Seed, generator
from tasksense.core.errors import InputError
from tasksense.core.linalg import fixed_signs, one_blas_thread, orthonormal
from tasksense.designs.null_space import SubspaceDesign, blind_rows, expansion_of
from tasksense.designs.rank_loss import RankLossSolver, n_conditions
from tasksense.model.class_model import ClassModel

_STARTS = 5
_TOLERANCES = (1e-12, 1e-7)  # ranks count only if they are the same at both


@dataclass(frozen=True, eq=False)
class FewestMeasurements(SubspaceDesign):
    """A verified design, and the `lower_bound` that generic subspaces of these ranks cannot beat.

    `ranks` is the certificate: for zero means, 2 r_ij > r_i + r_j for all rival pairs.
    """

    lower_bound: int


def fewest_measurements(
    model: ClassModel,
    random_state: Seed = None,
    *,
    exponent: float = 0.0,
    rank: int | None = None,
    energy: float | None = None,
) -> FewestMeasurements:
    """The fewest orthonormal patterns found whose error vanishes with the noise.

    With M <= r, all classes but one must lose rank, at r + 1 - M conditions each, and the patterns
    have M (N - M) freedoms in the classes' joint span of dimension N. The least such M is the
    lower bound. From there upwards the conditions are solved and the ranks verified. Subspaces
    that are not generic, and very large problems, fall back on null-space or random patterns,
    which are verified too. Classes on one and the same subspace are refused.

    `exponent` asks that the union bound fall faster than (noise variance)^exponent. Fitted models
    need `rank` or `energy`, as in `low_rank_model`. This removes the floor, but at a given noise
    `design` errs far less.

    >>> model = ClassModel.from_factors(np.random.default_rng(0).normal(size=(11, 64, 14)))
    >>> found = fewest_measurements(model, random_state=0)
    >>> found.lower_bound, found.n_measurements
    (3, 3)
    """
    steepest = two_class_measurements(exponent)
    classes, span = _in_joint_span(low_rank_model(model, rank=rank, energy=energy))
    solver = RankLossSolver(generator(random_state))
    with one_blas_thread():
        _refuse_inseparable(classes, exponent)
        has_means = classes.means.any()
        least = 1 if has_means else max(steepest, 1 + (classes.n_classes > 2))
        bound = max(least, _counting_bound(classes, least))
        # Subspaces with structure can beat the count, which is cheap to try at the smallest size.
        for count in dict.fromkeys([least, *range(bound, classes.n_features + 1)]):
            for rows in _candidates(classes, count, exponent, solver):
                strict, loose = (expansion_of(classes, rows, tolerance=t) for t in _TOLERANCES)
                if loose.exponent > exponent and np.array_equal(strict.ranks, loose.ranks):
                    patterns = fixed_signs(rows @ span.T)
                    return FewestMeasurements(
                        patterns, loose.ranks, loose.exponent, min(bound, count)
                    )
    raise InputError(
        "Some classes' subspaces differ by little more than rounding, so no design can be verified."
        " Cut them down with rank=... or energy=..., or use design at the real noise."
    )


def _in_joint_span(classes: ClassModel) -> tuple[ClassModel, Array]:
    """The classes with orthonormal factors, in a basis (N, n) of all that tells them apart."""
    bases = component_bases(classes)
    gaps = classes.means - classes.means[0]
    gaps /= np.linalg.norm(gaps, axis=1).max() or 1
    span = column_space(np.hstack([*bases, gaps.T]))[0]
    span = span if span.size else np.eye(classes.n_features, 1)
    factors = [span.T @ basis for basis in bases]
    return ClassModel.from_factors(factors, gaps @ span, owners=classes.owners), span


def _refuse_inseparable(classes: ClassModel, exponent: float) -> None:
    reach = expansion_of(classes, np.eye(classes.n_features)).pair_exponents
    if reach.min() > exponent:
        return
    first, second = classes.owners[list(np.unravel_index(reach.argmin(), reach.shape))]
    if reach.min() > 0:
        raise InputError(
            f"Classes {first} and {second} allow an exponent of at most {reach.min():g}, whatever"
            " the patterns. Ask for one below that."
        )
    raise InputError(
        f"Classes {first} and {second} lie in the same subspace, so no patterns can remove the"
        " error's floor. Cut them down with rank=... or energy=..., or use design at a real noise."
    )


def _conditions(classes: ClassModel, count: int) -> Array:
    """(L,) how many equations make all of a class's components lose rank under `count` patterns."""
    ranks = classes.factors.any(axis=1).sum(axis=1)
    return np.bincount(classes.owners, np.maximum(ranks + 1 - count, 0)).astype(float)


def _counting_bound(classes: ClassModel, least: int) -> int:
    for count in range(least, classes.n_features):
        conditions = _conditions(classes, count)
        if conditions.sum() - conditions.max() <= count * (classes.n_features - count):
            return count
    return classes.n_features


def _candidates(
    classes: ClassModel, count: int, exponent: float, solver: RankLossSolver
) -> Iterator[Array]:
    """Orthonormal rows (count, n) to verify, the cheapest first."""
    size, bases = classes.n_features, component_bases(classes)
    yield orthonormal(solver.rng.standard_normal((count, size)))
    quarters = two_class_measurements(exponent)
    drop = min(floor(2 * exponent) + 1, count)
    spared = _conditions(classes, count).argmax() if quarters == 1 else None
    targets = [
        basis
        for basis, owner in zip(bases, classes.owners, strict=True)
        if owner != spared and basis.shape[1] > count - drop
    ]
    conditions = n_conditions(targets, count, drop)
    for _ in range(_STARTS if conditions <= count * (size - count) else 1):
        rows = solver.solve(targets, count, drop) if targets else None
        if rows is not None:
            yield rows
    if count >= len(bases) - 1 and max(basis.shape[1] for basis in bases) < size:
        yield orthonormal(blind_rows(classes, spread_evenly(count, len(bases)), solver.rng))
