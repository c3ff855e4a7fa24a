"""Bounds on the error of the MAP rule, from above and from below."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from tasksense.analysis.information import information_ceiling
from tasksense.analysis.pairs import PairDistances
from tasksense.core.arrays import Array
from tasksense.core.linalg import log_sum_exp
from tasksense.model.measured import MeasuredModel, check_measured


@dataclass(frozen=True)
class ErrorBounds:
    """`lower` <= the least error that any rule can have on the model <= `upper`.

    `lower` is the larger of `pairwise` and `fano`. `upper` is half the union bound, or the error
    of guessing if that is less. Photon counts whose rates vary, or that carry other noise, are
    taken as Gaussian, and `kind` then says that the figures are no guarantee.
    """

    pairwise: float
    fano: float
    upper: float
    kind: Literal["bound", "Gaussian approximation"]

    @property
    def lower(self) -> float:
        return max(self.pairwise, self.fano)

    def __str__(self) -> str:
        return f"{self.lower:.3g} to {self.upper:.3g} ({self.kind})"


def bhattacharyya(measured: MeasuredModel) -> Array:
    """(L, L) Bhattacharyya distances between the measured classes (Reboredo et al., eq 17).

        K_ij = logdet(S) / 2 - (logdet C_i + logdet C_j) / 4 + d' S^-1 d / 8

    Here S = (C_i + C_j) / 2 and d is the gap between the means. Mixtures have no closed form:
    their components' overlaps are summed, which can only understate the distance, so upper bounds
    on the error still hold. Counts of known rates with no read noise have their exact distance;
    other photon counts are taken as Gaussian.

    >>> from tasksense import ClassModel, Instrument, Sensor
    >>> model = ClassModel.from_factors([[[0.0]], [[0.0]]], means=[[0], [4]])
    >>> bhattacharyya(model.through(Sensor([[1]], Instrument(noise_variance=1)))).round(9)
    array([[0., 2.],
           [2., 0.]])
    """
    return _class_distances(PairDistances(check_measured(measured)))


def log_union_bound(measured: MeasuredModel) -> float:
    """log U, with U the sum over ordered pairs of sqrt(p_i p_j) exp(-K_ij) (eq 16).

    As in the paper U is not halved, though U / 2 bounds the error too: see `error_bounds`.
    """
    return _log_union(bhattacharyya(measured), measured.priors)


def error_bounds(measured: MeasuredModel) -> ErrorBounds:
    """The MAP error bracketed from both sides, with no sampling.

    With t = p_i + p_j and z = p_i p_j exp(-2 K_ij), two classes alone cause an error of at least
    b_ij = 2z / (t + sqrt(t^2 - 4z)). The pairwise bound is the larger of max b_ij and
    (2 / L) sum b_ij; mixtures count their most confused components. Fano's bound solves
    H(Pe) + Pe log(L - 1) = H(p) - I, for a ceiling I on the mutual information. Both are weak
    at low noise, where `error_probability` is the tool.
    """
    pairs = PairDistances(check_measured(measured))
    priors = measured.priors
    upper = min(np.exp(_log_union(_class_distances(pairs), priors)) / 2, 1 - priors.max())
    return ErrorBounds(
        pairwise=_pairwise_bound(pairs),
        fano=_fano_bound(priors, information_ceiling(measured)),
        upper=float(upper),
        kind="bound" if measured.is_exact else "Gaussian approximation",
    )


def _class_distances(pairs: PairDistances) -> Array:
    measured = pairs.measured
    owners = measured.owners[pairs.pairs]
    log_shares = np.log(measured.weights / measured.priors[measured.owners])
    log_overlaps = np.full((measured.n_classes,) * 2, -np.inf)
    terms = log_shares[pairs.pairs].sum(axis=1) / 2 - pairs.distances
    np.logaddexp.at(log_overlaps, tuple(owners.T), terms)
    above = np.triu(np.maximum(-log_overlaps, 0), 1)
    return above + above.T


def _log_union(distances: Array, priors: Array) -> float:
    logs = np.log(priors) / 2
    terms = logs[:, None] + logs - distances
    return float(log_sum_exp(terms[~np.eye(len(priors), dtype=bool)]))


def _pairwise_bound(pairs: PairDistances) -> float:
    measured = pairs.measured
    total = measured.weights[pairs.pairs].sum(axis=1)
    with np.errstate(under="ignore"):
        overlap = np.exp(2 * (pairs.log_weights - pairs.distances))
        errors = 2 * overlap / (total + np.sqrt(np.maximum(total**2 - 4 * overlap, 0)))
    by_class = np.zeros((measured.n_classes,) * 2)
    np.maximum.at(by_class, tuple(measured.owners[pairs.pairs].T), errors)
    return float(max(by_class.max(), 2 * by_class.sum() / measured.n_classes))


def _fano_bound(priors: Array, information: float) -> float:
    from scipy.optimize import brentq
    from scipy.special import entr

    doubt = entr(priors).sum() - information
    guessing = 1 - 1 / len(priors)

    def excess(error: float) -> float:
        return entr(error) + entr(1 - error) + error * np.log(len(priors) - 1) - doubt

    if doubt <= 1e-9:  # what is left may be rounding
        return 0.0
    return guessing if excess(guessing) <= 0 else float(brentq(excess, 0, guessing))
