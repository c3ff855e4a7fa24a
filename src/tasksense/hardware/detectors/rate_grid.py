"""Gaussian spreads of photon rates as grids of fixed rates, whose likelihood is known."""

import numpy as np

from tasksense.core.arrays import Array, Indices

_GAUSSIAN_COUNTS = 50.0  # above this in every reading, the skew of counts no longer matters
_NEGLIGIBLE_SPREAD = 0.05  # in standard deviations of the shot noise
_MOST_NODES = 400  # a component


def rate_grid(
    means: Array, spreads: Array, variances: Array
) -> tuple[Indices, Array, Array] | None:
    """Each node's component, its share of that, and its rates (any, M).

    None where a Gaussian serves better: many counts, or rates that spread far beyond the noise.
    """
    if variances.min() > _GAUSSIAN_COUNTS and spreads.any():
        return None
    grids = [grid for grid in map(_nodes, means, spreads, variances) if grid is not None]
    if len(grids) < len(means):
        return None
    rates, shares = (np.concatenate(parts) for parts in zip(*grids, strict=True))
    return np.repeat(np.arange(len(grids)), [len(part) for _, part in grids]), shares, rates


def _nodes(mean: Array, spread: Array, variance: Array) -> tuple[Array, Array] | None:
    """Gauss-Hermite nodes, about as close together as the shot noise can tell apart."""
    rates, shares = mean[None], np.ones(1)
    scale = np.sqrt(np.maximum(variance, 1e-12))
    axes, widths, _ = np.linalg.svd(spread / scale[:, None], full_matrices=False)
    for axis, width in zip(axes.T, widths, strict=True):
        if width < _NEGLIGIBLE_SPREAD:
            break
        order = 2 + int(3 * width**2 + 2 * width)
        if order * len(shares) > _MOST_NODES or order > 100:
            return None
        steps, masses = np.polynomial.hermite_e.hermegauss(order)
        rates = (rates[:, None] + np.outer(steps, width * axis * scale)).reshape(-1, len(mean))
        shares = np.outer(shares, masses / masses.sum()).ravel()
        rates, shares = rates[shares > 1e-6], shares[shares > 1e-6]
    return rates, shares
