"""Ceilings on the mutual information between the class and the readings."""

import numpy as np

from tasksense.core.arrays import Array
from tasksense.core.linalg import log_diagonal, log_sum_exp, lower_root
from tasksense.model.measured import MeasuredModel


def pooled_root(weights: Array, means: Array, roots: Array) -> tuple[Array, Array]:
    """The lower root (M, M) of a mixture's covariance, and its means' offsets (K, M)."""
    shares = weights / weights.sum()
    offsets = means - shares @ means
    columns = np.concatenate([roots, offsets[..., None]], axis=2) * np.sqrt(shares)[:, None, None]
    return lower_root(*columns), offsets


def information_ceiling(measured: MeasuredModel) -> float:
    """An upper bound, in nats, on I(class; readings).

    It is the less of -sum_i p_i log sum_j p_j exp(-KL(f_i || f_j)) and, for Gaussian readings, the
    criterion of information discriminant analysis. Both are taken over components, which tell at
    least as much as their classes.
    """
    weights, means = measured.weights, measured.means
    if measured.has_known_rates:
        from scipy.special import kl_div

        rates = np.maximum(means, 0)
        return _divergence_ceiling(weights, np.array([kl_div(a, rates).sum(axis=1) for a in rates]))
    entropies = log_diagonal(measured.roots)
    divergences = np.empty((len(weights),) * 2)
    for k, (mean, root) in enumerate(zip(means, measured.roots, strict=True)):
        gaps = measured.whiteners @ (mean - means)[..., None]
        squares = ((measured.whiteners @ root) ** 2).sum(axis=(1, 2)) + (gaps**2).sum(axis=(1, 2))
        divergences[k] = (squares - len(mean)) / 2 + entropies - entropies[k]
    spread = log_diagonal(pooled_root(weights, means, measured.roots)[0]) - weights @ entropies
    return min(float(spread), _divergence_ceiling(weights, divergences))


def _divergence_ceiling(weights: Array, divergences: Array) -> float:
    np.fill_diagonal(divergences, 0)
    return float(-weights @ log_sum_exp(np.log(weights) - divergences))
