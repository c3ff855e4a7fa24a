"""Closed-form directions: random, principal and discriminant. Rows are (M, N), of any scale."""

import numpy as np

from tasksense.core.arrays import Array, Indices
from tasksense.core.linalg import fixed_signs, leading_eigenvectors, principal_axes
from tasksense.core.whitening import Whitening
from tasksense.designs.scatter import Scatter
from tasksense.hardware.patterns.family import ListedFamily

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


def stepwise_options(scatter: Scatter, family: ListedFamily, known: Array, count: int) -> Indices:
    """The options of the `known` patterns and then, in turn, the one that parts the classes most.

    This is stepwise discriminant analysis, whose cost grows only with the square of the `count`.
    """
    options, chosen = family.options, family.nearest(known)
    within, gaps = options @ scatter.within.T, options @ scatter.between.T
    floored = options * (scatter.floor + scatter.noise)
    variances = (within**2).sum(axis=1) + (floored * options).sum(axis=1)
    explained, least = np.zeros((count, len(variances))), 1e-12 * variances + 1e-300
    for step in range(count):
        if step == len(chosen):
            merits = (gaps**2).sum(axis=1) / np.maximum(variances, least)
            merits[chosen] = -1
            chosen.append(int(merits.argmax()))
        at = chosen[step]
        crosses = within @ within[at] + floored @ options[[at]].toarray()[0]
        size = np.sqrt(max(variances[at], least[at]))
        explained[step] = (crosses - explained[:step, at] @ explained[:step]) / size
        gaps -= np.outer(explained[step], gaps[at] / size)
        variances -= explained[step] ** 2
    return np.array(chosen)
