"""Closed-form directions: random, principal and discriminant. Rows are (M, N), of any scale."""

import numpy as np

from tasksense.core.arrays import Array
from tasksense.core.linalg import fixed_signs, leading_eigenvectors, principal_axes
from tasksense.core.whitening import Whitening
from tasksense.designs.scatter import Scatter

_MOST_DENSE_FEATURES = 128


def filled(rows: Array, count: int, rng: np.random.Generator) -> Array:
    """The first `count` rows, with random ones after them where there are too few."""
    missing = max(count - len(rows), 0)
    return np.vstack([rows[:count], rng.standard_normal((missing, rows.shape[1]))])


def with_negatives(rows: Array) -> Array:
    """Each row and then its negative, for mirrors that can play only one sign at a time."""
    return np.stack([rows, -rows], axis=1).reshape(-1, rows.shape[1])


def principal_directions(scatter: Scatter, count: int) -> Array:
    """Up to `count` top eigenvectors of the total scatter."""
    rows, floor = np.vstack([scatter.between, scatter.within]), scatter.floor
    if not np.ptp(floor):
        return principal_axes(rows, count)[1].T
    if len(floor) <= max(_MOST_DENSE_FEATURES, 5 * count):
        return principal_axes(np.vstack([rows, np.diag(np.sqrt(floor))]), count)[1].T
    _, axes = leading_eigenvectors(lambda v: rows @ v @ rows + floor * v, len(floor), count, 1e-6)
    return fixed_signs(axes.T[::-1])


def discriminant_directions(scatter: Scatter, whitening: Whitening, count: int) -> Array:
    """Up to min(count, K - 1) top eigenvectors of (between, within + noise): noise-aware LDA."""
    values, axes = principal_axes(whitening.whiten(scatter.between), count)
    return whitening.patterns(axes.T[values > 1e-12])
