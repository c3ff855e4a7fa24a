"""Bhattacharyya distances between the measured components of different classes."""

from dataclasses import dataclass

import numpy as np

from tasksense.core.arrays import Array, Indices
from tasksense.core.jit import in_threads, shares_of_work
from tasksense.core.linalg import transposed
from tasksense.model.measured import MeasuredGradient, MeasuredModel


def poisson_distances(means: Array, pairs: Indices) -> Array:
    """(P, M) what each count of fixed means (K, M) adds to K_ij: (sqrt a - sqrt b)^2 / 2."""
    roots = np.sqrt(np.maximum(means, 0))
    return (roots[pairs[:, 0]] - roots[pairs[:, 1]]) ** 2 / 2


@dataclass(frozen=True, eq=False)
class Gaussians:
    """means (K, M) and lower roots (K, M, M), compared in `pairs` (P, 2) of their indices.

    K_ij = logdet(S)/2 - (logdet C_i + logdet C_j)/4 + d' S^-1 d / 8, with S = (C_i + C_j)/2.
    """

    means: Array
    roots: Array

    def distances(self, pairs: Indices) -> Array:
        """(P,) K_ij."""
        return self._compared(pairs, 0)[0]

    def geometry(self, pairs: Indices) -> tuple[Array, Array]:
        """The lower roots (P, M, M) of C_i + C_j, and the mean gaps (P, M) that they whiten."""
        return self._compared(pairs, len(pairs))[1:]

    def gradient(self, pairs: Indices, slopes: Array) -> MeasuredGradient:
        """Of sum(slopes * K), less the terms in each component's own determinant."""
        from tasksense.analysis.pair_kernel import add_pair_gradients, scratch

        if not slopes.all():
            pairs, slopes = pairs[slopes != 0], slopes[slopes != 0]

        def of_part(part: slice) -> tuple[Array, Array]:
            sums = np.zeros_like(self.means), np.zeros_like(self.roots)
            tiles = scratch(self.means.shape[1], len(pairs))
            add_pair_gradients(self.means, self.roots, pairs[part], slopes[part], *sums, *tiles)
            return sums

        means_grad, roots_grad = zip(*in_threads(of_part, self._parts(pairs, 3)), strict=True)
        return MeasuredGradient(
            sum(means_grad[1:], means_grad[0]), sum(roots_grad[1:], roots_grad[0])
        )

    def _compared(self, pairs: Indices, n_kept: int) -> tuple[Array, Array, Array]:
        from tasksense.analysis.pair_kernel import pair_distances, scratch

        size = self.means.shape[1]
        results = np.empty(len(pairs)), np.zeros((n_kept, size, size)), np.empty((n_kept, size))

        def fill(part: slice) -> None:
            filled, tiles = (result[part] for result in results), scratch(size, len(pairs))
            pair_distances(self.means, self.roots, pairs[part], *filled, *tiles)

        in_threads(fill, self._parts(pairs, 1))
        return results

    def _parts(self, pairs: Indices, weight: int) -> list[slice]:
        return shares_of_work(len(pairs), weight * (self.means.shape[1] + 2) ** 3)


class PairDistances:
    """The distances between the components of a measured model's different classes.

    pairs (P, 2). distances (P,). log_weights (P,): log sqrt(w_i w_j). Every component is taken as
    Gaussian, except that counts of known rates get their exact distance.
    """

    def __init__(self, measured: MeasuredModel) -> None:
        self.measured, self.gaussians = measured, Gaussians(measured.means, measured.roots)
        self.pairs, self.log_weights = measured.model.rivals
        if measured.has_known_rates:
            self.distances: Array = poisson_distances(measured.means, self.pairs).sum(axis=1)
        else:
            self.distances = self.gaussians.distances(self.pairs)

    def gradient(self, slopes: Array) -> MeasuredGradient:
        """The gradient of sum(slopes * distances). Pairs of slope 0 cost nothing."""
        measured = self.measured
        if measured.has_known_rates:
            return self._poisson_gradient(slopes)
        shared = self.gaussians.gradient(self.pairs, slopes)
        own = sum(np.bincount(side, slopes, len(measured.owners)) for side in self.pairs.T)
        in_own = transposed(measured.whiteners) * np.reshape(own, (-1, 1, 1)) / 2
        return MeasuredGradient(shared.means, shared.roots - in_own)

    def _poisson_gradient(self, slopes: Array) -> MeasuredGradient:
        means, (first, second) = self.measured.means, self.pairs.T
        roots = np.sqrt(np.maximum(means, 1e-12))
        pulls = slopes[:, None] * (roots[first] - roots[second]) / 2
        roots_grad = np.zeros_like(means)
        np.add.at(roots_grad, first, pulls)
        np.add.at(roots_grad, second, -pulls)
        return MeasuredGradient(roots_grad / roots, np.zeros_like(self.measured.roots))
