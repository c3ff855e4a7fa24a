"""The compiled loop that scores many replacements of one pattern, by rank-one updates."""

import numpy as np

from tasksense.core.arrays import Array, Indices
from tasksense.core.jit import kernel


@kernel
def _explained(root: Array, cross: Array, whitened: Array, variance: Array) -> None:
    """Solve root @ whitened = cross (M, C), and take what it explains out of `variance` (C,)."""
    for i in range(len(root)):
        row = whitened[i]
        for c in range(len(row)):
            row[c] = cross[i, c]
        for j in range(i):
            for c in range(len(row)):
                row[c] -= root[i, j] * whitened[j, c]
        inverse = 1 / root[i, i]
        for c in range(len(row)):
            row[c] *= inverse
            variance[c] -= row[c] ** 2


@kernel
def added_distances(
    roots: Array,
    pairs: Indices,
    joints: Array,
    gaps: Array,
    means: Array,
    variances: Array,
    crosses: Array,
    separations: Array,
    ratios: Array,
) -> None:
    """What each of C extra readings adds to K_ij: separations + log(ratios) / 4, both (P, C).

    means and variances (K, C) are the extra readings'; crosses (K, M, C) their covariances with
    the M readings that stay.
    """
    size, count = crosses.shape[1:]
    whitened, cross = np.empty((size, count)), np.empty((size, count))
    left = variances.copy()
    for k in range(len(roots)):
        _explained(roots[k], crosses[k], whitened, left[k])
        for c in range(count):
            left[k, c] = max(left[k, c], 1e-13 * variances[k, c])
    joint, gap = np.empty(count), np.empty(count)
    for p in range(len(pairs)):
        a, b = pairs[p, 0], pairs[p, 1]
        for c in range(count):
            joint[c], gap[c] = variances[a, c] + variances[b, c], means[a, c] - means[b, c]
        for i in range(size):
            for c in range(count):
                cross[i, c] = crosses[a, i, c] + crosses[b, i, c]
        _explained(joints[p], cross, whitened, joint)
        for i in range(size):
            for c in range(count):
                gap[c] -= gaps[p, i] * whitened[i, c]
        for c in range(count):
            both = max(joint[c], left[a, c] + left[b, c])
            separations[p, c] = gap[c] ** 2 / (4 * both)
            ratios[p, c] = (both / left[a, c]) * (both / left[b, c]) / 4
