"""The likelihood of photon counts from Gaussian components, by quadrature over their rates."""

import numpy as np

from tasksense.core.arrays import Array, Indices
from tasksense.core.components import ComponentScores
from tasksense.core.instrument import Instrument
from tasksense.core.scores import Scores
from tasksense.core.skellam import MOST_PRODUCT, SkellamScores

_GAUSSIAN_COUNTS = 50.0  # above this in every reading, the skew of counts no longer matters
_NEGLIGIBLE_SPREAD = 0.05  # in standard deviations of the shot noise
_MOST_NODES = 400  # a component
_MOST_SKELLAM_NODES = 500  # in all: each costs a series


def counting_scores(
    owners: Indices,
    weights: Array,
    means: Array,
    spreads: Array,
    noise: Array,
    instrument: Instrument,
) -> Scores | None:
    """Scores for counts whose rates are N(means_k, spreads_k spreads_k'), with that `noise`.

    Each component becomes a grid of fixed rates, so known rates get the exact MAP rule. Returns
    None where a Gaussian serves better: readings that are not counts, many counts, or rates that
    spread too far beyond the shot noise for a grid.
    """
    if not instrument.shot_noise or (noise.min() > _GAUSSIAN_COUNTS and spreads.any()):
        return None
    nodes = [_rate_grid(*component) for component in zip(means, spreads, noise, strict=True)]
    grids = [grid for grid in nodes if grid is not None]
    if len(grids) < len(nodes):
        return None
    components = np.repeat(np.arange(len(grids)), [len(shares) for _, shares in grids])
    rates, shares = (np.concatenate(parts) for parts in zip(*grids, strict=True))
    owners, weights = owners[components], weights[components] * shares
    if not instrument.is_differential:
        rates = np.maximum(rates, 0)
        return ComponentScores.poisson(owners, weights, rates, instrument.noise_variance)
    # Dark counts and read noise widen a difference as more counts on both sides would.
    both = np.maximum(noise[components], np.abs(rates))
    plus, minus = (both + rates) / 2, (both - rates) / 2
    if (plus * minus).max() > MOST_PRODUCT or len(rates) > _MOST_SKELLAM_NODES:
        return None
    return SkellamScores.of(owners, weights, plus, minus)


def _rate_grid(mean: Array, spread: Array, variance: Array) -> tuple[Array, Array] | None:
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
