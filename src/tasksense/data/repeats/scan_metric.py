"""A distance that discounts the ways in which scans of one sample differ, learnt without marks."""

import numpy as np

from tasksense.core.arrays import Array, Indices

_ROUNDS = 16
_FIRST_SCATTER, _LEAST_SCATTER = 0.7, 0.01  # shares of an axis's variance


def scan_metric(points: Array, pairs: Indices) -> Array:
    """(d, d) multiplies whitened `points` (n, d) so that repeats lie close together.

    `pairs` (2, m) are some probes, in rising order, each with its candidates for a repeat. This is
    expectation-maximisation of a model in which one of them is, and is correlated with the probe
    along some axes. The correlations may only grow slowly, or the first guess would confirm itself.
    """
    probe, candidate = (np.unique(end, return_inverse=True)[1] for end in pairs)
    starts = np.flatnonzero(np.diff(probe, prepend=-1))
    own, other = points[pairs].astype(float)
    gaps, sums = own - other, own + other
    scatter, axes = np.ones(points.shape[1]), np.eye(points.shape[1])
    scatter *= _FIRST_SCATTER
    for least in np.geomspace(_FIRST_SCATTER, _LEAST_SCATTER, _ROUNDS):
        kept = 1 - scatter
        odds = (sums @ axes) ** 2 @ (kept / (1 + kept)) - (gaps @ axes) ** 2 @ (kept / scatter)
        weights = np.exp((odds - np.maximum.reduceat(odds, starts)[probe]) / 4)
        for _ in range(5):  # no signal is the repeat of every probe
            weights /= np.bincount(probe, weights)[probe]
            weights /= np.maximum(np.bincount(candidate, weights), 1)[candidate]
        scatter, axes = np.linalg.eigh((gaps.T * weights) @ gaps / (2 * weights.sum()))
        scatter = scatter.clip(least, 1)
    # Weak correlations are mostly chance, so their axes count for less than the model says.
    return axes * (1 - scatter) ** 2 / np.sqrt(scatter)
