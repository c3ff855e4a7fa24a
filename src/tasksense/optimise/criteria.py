"""The published criteria that Reboredo et al. compare with, as objectives to minimise."""

from dataclasses import dataclass

import numpy as np

from tasksense.analysis.information import pooled_root
from tasksense.analysis.pairs import Gaussians
from tasksense.core.arrays import Array
from tasksense.core.labels import class_starts
from tasksense.core.linalg import invert_lower, log_diagonal, log_sum_exp, transposed
from tasksense.model.measured import MeasuredGradient, MeasuredModel

_LEAST_LOG = -300.0  # shares below its exponential count as that, so that nothing underflows


def _class_members(measured: MeasuredModel) -> list[slice]:
    starts = class_starts(measured.owners)
    return list(map(slice, starts[:-1], starts[1:]))


class InformationDiscriminant:
    """-J, with J = logdet(C) / 2 - sum_i p_i logdet(C_i) / 2 (Nenadic's IDA).

    C is the covariance of all readings and C_i that of class i, a mixture's by its moments.
    """

    def __call__(self, measured: MeasuredModel) -> tuple[float, MeasuredGradient]:
        weights, means, roots = measured.weights, measured.means, measured.roots
        means_grad, roots_grad = np.zeros_like(means), np.zeros_like(roots)
        groups = [(slice(None), -1.0)]
        if len(weights) == measured.n_classes:
            value = float(weights @ log_diagonal(roots))
            roots_grad += transposed(measured.whiteners) * weights[:, None, None]
        else:
            value = 0.0
            groups += [(members, 1.0) for members in _class_members(measured)]
        for members, sign in groups:
            root, offsets = pooled_root(weights[members], means[members], roots[members])
            whitener, signed = invert_lower(root), sign * weights[members, None]
            value += signed.sum() * log_diagonal(root)
            means_grad[members] += signed * (offsets @ whitener.T @ whitener)
            roots_grad[members] += signed[:, None] * (whitener.T @ (whitener @ roots[members]))
        return float(value), MeasuredGradient(means_grad, roots_grad)


class QuadraticRenyi:
    """-J, with J = H(y) - sum_i p_i H(y | i) and H = -log of the squared density's integral.

    For one Gaussian a class, J = -log sum_ij p_i p_j exp(-h_ij - q_ij / 2) - sum_i p_i h_i, where
    h = logdet / 2, h_ij is that of S = (C_i + C_j) / 2, and q_ij = d' S^-1 d / 2 (Chen et al.).
    """

    def __call__(self, measured: MeasuredModel) -> tuple[float, MeasuredGradient]:
        owners, roots, priors = measured.owners, measured.roots, measured.priors
        pairs = np.column_stack(np.triu_indices(len(owners)))
        # With its gap stretched by sqrt(2), a Bhattacharyya distance holds h_ij + q_ij / 2.
        stretched = Gaussians(measured.means * 2**0.5, roots)
        distances = stretched.distances(pairs)
        logs = (np.log(measured.weights) - log_diagonal(roots) / 2)[pairs].sum(axis=1) - distances
        logs += np.log(2) * (pairs[:, 0] != pairs[:, 1])
        total = log_sum_exp(logs)
        slopes = -np.exp(np.maximum(logs - total, _LEAST_LOG))
        within = np.flatnonzero(owners[pairs[:, 0]] == owners[pairs[:, 1]])
        classes, by_class = owners[pairs[within, 0]], np.full(len(priors), -np.inf)
        np.logaddexp.at(by_class, classes, logs[within])
        shares = np.exp(np.maximum(logs[within] - by_class[classes], _LEAST_LOG))
        slopes[within] += priors[classes] * shares
        gradient = stretched.gradient(pairs, slopes)
        value = total - priors @ (by_class - 2 * np.log(priors))
        return float(value), MeasuredGradient(gradient.means * 2**0.5, gradient.roots)


@dataclass(frozen=True, eq=False)
class ShannonInformation:
    """H(class | y) = H(p) - I, averaged over the readings means_k + roots_k draws_kn (Chen et al.).

    `draws` (K, n, M) are standard normal and fixed, so the value is smooth and its gradient exact.
    """

    draws: Array

    def __call__(self, measured: MeasuredModel) -> tuple[float, MeasuredGradient]:
        whiteners, owners = measured.whiteners, measured.owners
        n_components, count, size = self.draws.shape
        readings = (measured.means[:, None] + self.draws @ transposed(measured.roots)).reshape(
            -1, size
        )
        residuals = (readings - measured.means[:, None]) @ transposed(whiteners)
        logs = (
            measured.density.offsets[:, None] - np.einsum("knm,knm->kn", residuals, residuals) / 2
        )
        shares = np.exp(np.maximum(logs - log_sum_exp(logs, axis=0), _LEAST_LOG))
        posteriors = np.add.reduceat(shares, [part.start for part in _class_members(measured)])
        surprises = -np.log(posteriors)
        entropies = np.einsum("cn,cn->n", posteriors, surprises)
        masses = np.repeat(measured.weights / count, count)
        logs_grad = masses * shares * (surprises[owners] - entropies)
        weighted = logs_grad[..., None] * residuals
        pulls = weighted @ whiteners
        readings_grad = -pulls.sum(axis=0).reshape(n_components, count, size)
        # The readings follow the Cholesky root R; the symmetric part carries that over to R R'.
        moved = np.tril(transposed(measured.roots) @ transposed(readings_grad) @ self.draws)
        moved += transposed(np.tril(moved, -1)) + transposed(weighted) @ residuals
        moved -= logs_grad.sum(axis=1)[:, None, None] * np.eye(size)
        means_grad = pulls.sum(axis=1) + readings_grad.sum(axis=1)
        return float(masses @ entropies), MeasuredGradient(
            means_grad, transposed(whiteners) @ moved
        )


class NuclearNorm:
    """log sum_i |Y_i|_* - log |[Y_1 ... Y_L]|_*, with Y_i Y_i' = p_i E[y y' | i] (Qiu and Sapiro).

    It is 0 just where the classes' readings are orthogonal. The paper takes the difference of the
    two norms, which patterns that see no signal also make 0; their ratio has no such minimum.
    """

    def __call__(self, measured: MeasuredModel) -> tuple[float, MeasuredGradient]:
        scales = np.sqrt(measured.weights)[:, None, None]
        columns = np.concatenate([measured.roots, measured.means[..., None]], axis=2) * scales
        norms, slopes = zip(
            *(_nuclear_norm(columns[members]) for members in _class_members(measured)), strict=True
        )
        whole, whole_slopes = _nuclear_norm(columns)
        gradient = (np.concatenate(slopes) / sum(norms) - whole_slopes / whole) * scales
        value = float(np.log(sum(norms) / whole))
        return value, MeasuredGradient(gradient[..., -1], gradient[..., :-1])


def _nuclear_norm(blocks: Array) -> tuple[float, Array]:
    """Of the blocks (K, M, any) set side by side, with its gradient in them."""
    left, values, right = np.linalg.svd(np.concatenate(blocks, axis=1), full_matrices=False)
    return values.sum(), np.stack(np.hsplit(left @ right, len(blocks)))
