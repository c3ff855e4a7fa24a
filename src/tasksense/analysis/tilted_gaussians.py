"""Importance sampling of the MAP error for Gaussian components."""

import numpy as np

from tasksense.analysis.pairs import PairDistances
from tasksense.core.arrays import Array, Indices, row_blocks
from tasksense.core.linalg import invert_lower, log_diagonal, log_sum_exp, transposed
from tasksense.model.measured import MeasuredModel
from tasksense.rules.components import ComponentScores

# Few distinct tilts let the sum over all pairs be a few matrix products.
_TILTS = np.array([0.01, 0.03, 0.08, 0.18, 0.33, 0.5, 0.67, 0.82, 0.92, 0.97, 0.99])
_LEAST_TUNED_PAIRS, _MOST_TUNED_PAIRS = 100, 2000
_TUNING_WORK = 200_000_000


class TiltedGaussians:
    """Draws readings from the sum over rival pairs of a_i^s a_j^(1-s), a = weight times density.

    That sum lies above the error's integrand, and its integral, `ceiling`, is the Chernoff union
    bound. So the error is `ceiling` times the mean of `shares`, which lie in [0, 1].
    """

    def __init__(self, measured: MeasuredModel) -> None:
        self.measured = measured
        layout = PairDistances(measured)
        self.pairs = layout.pairs
        self.tilts = np.full(len(self.pairs), 0.5)
        log_masses = layout.log_weights - layout.distances
        affordable = max(_TUNING_WORK // measured.n_measurements**3, _LEAST_TUNED_PAIRS)
        closest = np.argsort(-log_masses)[: min(affordable, _MOST_TUNED_PAIRS)]
        for block in row_blocks(len(closest), measured.n_measurements**2):
            chosen = closest[block]
            options = _log_chernoff(layout, chosen)
            self.tilts[chosen], log_masses[chosen] = _TILTS[options.argmin(1)], options.min(1)
        self.ceiling = float(np.exp(log_sum_exp(log_masses)))
        chances = np.exp(log_masses - log_masses.max())
        self.chances = chances / chances.sum()
        density = measured.density
        self._components = ComponentScores(
            np.arange(len(density.owners)), density.offsets, density.centres, density.whiteners
        )

    @np.errstate(under="ignore")
    def shares(self, count: int, rng: np.random.Generator) -> Array:
        """(count,) the mass of the classes that lose, over the tilted sum, at fresh readings."""
        counts = rng.multinomial(count, self.chances)
        drawn = np.flatnonzero(counts)
        readings = rng.standard_normal((count, self.measured.n_measurements))
        parts = np.split(readings, np.cumsum(counts[drawn])[:-1])
        for rows in row_blocks(len(drawn), 4 * self.measured.n_measurements**2):
            for part, origin, spread in zip(parts[rows], *self._tilted(drawn[rows]), strict=True):
                np.add(part @ spread, origin, out=part)
        logs = self._components.class_scores(readings)
        logs = np.maximum(logs - logs.max(axis=1, keepdims=True), -1e5)
        starts = self.measured.density.table[2][:-1]
        masses = np.add.reduceat(np.exp(logs), starts, axis=1)
        masses[np.arange(count), masses.argmax(axis=1)] = 0
        return masses.sum(axis=1) / np.maximum(self._tilted_sum(logs), 1e-300)

    def _tilted(self, drawn: Indices) -> tuple[Array, Array]:
        """Each pair's tilted Gaussian, as origin + unit noise @ spread.

        It is the least-squares solution of both whitened models, stacked.
        """
        means, whiteners = self.measured.means, self.measured.whiteners
        first, second = self.pairs[drawn].T
        tilts = self.tilts[drawn, None, None]
        own, other = whiteners[first] * np.sqrt(tilts), whiteners[second] * np.sqrt(1 - tilts)
        basis, triangle = np.linalg.qr(np.concatenate([own, other], axis=1))
        pulls = other @ (means[second] - means[first])[..., None]
        centres = transposed(basis[:, means.shape[1] :]) @ pulls
        spreads = invert_lower(transposed(triangle))
        return means[first] + (transposed(centres) @ spreads)[:, 0], spreads

    def _tilted_sum(self, logs: Array) -> Array:
        total = np.zeros(len(logs))
        for tilt in np.unique(self.tilts):
            (firsts, rows), (seconds, columns) = (
                np.unique(side, return_inverse=True) for side in self.pairs[self.tilts == tilt].T
            )
            paired = np.zeros((len(firsts), len(seconds)))
            paired[rows, columns] = 1
            left, right = np.exp(tilt * logs[:, firsts]), np.exp((1 - tilt) * logs[:, seconds])
            total += np.einsum("nk,nk->n", left @ paired, right)
        return total


def _log_chernoff(layout: PairDistances, chosen: Indices) -> Array:
    """(pairs, tilts) log integrals of a_i^s a_j^(1-s), in axes that make both C diagonal."""
    measured, (joints, gaps) = layout.measured, layout.gaussians.geometry(layout.pairs[chosen])
    first, second = layout.pairs[chosen].T
    whitened = invert_lower(joints) @ measured.roots[first]
    parts, axes = np.linalg.eigh(whitened @ transposed(whitened))
    gaps = np.einsum("pm,pmk->pk", gaps, axes)
    tilts = _TILTS[:, None]
    blends = (1 - tilts) * parts[:, None] + tilts * (1 - parts[:, None])
    exponents = (np.log(blends) + tilts * (1 - tilts) * gaps[:, None] ** 2 / blends).sum(axis=2) / 2
    log_weights, entropies = np.log(measured.weights), log_diagonal(measured.roots)
    return (
        np.outer(log_weights[first] + entropies[second], _TILTS)
        + np.outer(log_weights[second] + entropies[first], 1 - _TILTS)
        - log_diagonal(joints)[:, None]
        - exponents
    )
