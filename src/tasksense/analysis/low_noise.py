"""How the error behaves as the noise vanishes (Reboredo et al., Lemma 1 and Corollary 1)."""

from dataclasses import dataclass

import numpy as np

from tasksense.analysis.subspaces import RANK_TOLERANCE
from tasksense.core.arrays import Array, Indices, amount, row_blocks
from tasksense.core.errors import InputError
from tasksense.core.linalg import log_sum_exp
from tasksense.model.measured import MeasuredModel, check_measured


@dataclass(frozen=True, eq=False)
class LowNoiseExpansion:
    """As the noise variance v vanishes, the union bound tends to `coefficient` * v^`exponent`.

    These are the paper's g and d. The error itself falls as v^`error_exponent`, between d and 2d,
    up to logarithms. Both exponents are infinite where means make every pair decay exponentially.
    ranks (K, K): r_i on the diagonal and r_ij between components of different classes.
    pair_exponents (K, K): d_ij, infinite within a class.
    """

    exponent: float
    coefficient: float
    error_exponent: float
    ranks: Indices
    pair_exponents: Array

    @property
    def has_floor(self) -> bool:
        """Whether some error remains however small the noise."""
        return self.exponent == 0


def low_noise_expansion(
    measured: MeasuredModel, *, tolerance: float = RANK_TOLERANCE
) -> LowNoiseExpansion:
    """The expansion of the union bound for white Gaussian noise, whatever the sensor's own level.

    With r and v the rank and the product of non-zero eigenvalues of a measured covariance, or of
    the sum of two (eqs 18 to 20):

        d = min d_ij,  d_ij = (2 r_ij - r_i - r_j) / 4
        g = sum over d_ij = d of sqrt(p_i p_j) 2^(r_ij / 2) (sqrt(v_i v_j) / v_ij)^(1/2)

    A gap between means that leaves the pair's span makes d_ij infinite; one within it scales the
    pair's term. Singular values count as zero below `tolerance` times |patterns| |factor|.

    >>> from tasksense import ClassModel, Instrument, Sensor
    >>> lines = ClassModel.from_factors([[[1], [0]], [[0], [1]]])
    >>> low_noise_expansion(lines.through(Sensor([[1, 1]], Instrument()))).has_floor
    True
    >>> low_noise_expansion(lines.through(Sensor([[1, 0]], Instrument()))).exponent
    0.25
    """
    model, sensor = check_measured(measured).model, measured.sensor
    if sensor.instrument.counts_photons:
        raise InputError(
            "Shot noise and dark counts do not vanish with the read noise, so there is no"
            " low-noise expansion. Use error_probability."
        )
    zero = amount(tolerance, "tolerance") * np.linalg.norm(sensor.gains, 2)
    sizes = np.sqrt(model.variances.sum(axis=1))
    own = np.linalg.svd(measured.factors, compute_uv=False)
    own_ranks, own_volumes = _rank_and_volume(own, own > zero * sizes[:, None])
    pairs = model.rivals[0]
    width = 2 * measured.n_measurements * (measured.factors.shape[2] + 1)
    parts = [_joint(measured, pairs[rows], sizes, zero) for rows in row_blocks(len(pairs), width)]
    joint_ranks, log_terms, apart = (np.concatenate(part) for part in zip(*parts, strict=True))
    joint_ranks = np.maximum(joint_ranks, own_ranks[pairs].max(axis=1))
    exponents = np.where(apart, np.inf, (2 * joint_ranks - own_ranks[pairs].sum(axis=1)) / 4)
    slopes = np.where(apart, np.inf, (joint_ranks - own_ranks[pairs].min(axis=1)) / 2)
    log_terms += (np.log(measured.weights) + own_volumes)[pairs].sum(axis=1) / 2
    leading = log_terms[exponents == exponents.min()]
    ranks, by_pair = np.diag(own_ranks), np.full((len(sizes),) * 2, np.inf)
    for rows, columns in (pairs.T, pairs.T[::-1]):
        ranks[rows, columns], by_pair[rows, columns] = joint_ranks, exponents
    with np.errstate(over="ignore", under="ignore"):
        coefficient = 0.0 if apart.all() else float(2 * np.exp(log_sum_exp(leading)))
    return LowNoiseExpansion(
        float(exponents.min()), coefficient, float(slopes.min()), ranks, by_pair
    )


def _rank_and_volume(values: Array, kept: np.ndarray) -> tuple[Indices, Array]:
    """The count, and the log of the product, of the kept singular values."""
    return kept.sum(axis=1), np.log(np.where(kept, values, 1)).sum(axis=1)


def _joint(
    measured: MeasuredModel, pairs: Indices, sizes: Array, zero: float
) -> tuple[Indices, Array, np.ndarray]:
    """r_ij, the joint part of each log term of g, and whether the means lie apart."""
    first, second = pairs.T
    both = np.concatenate([measured.factors[first], measured.factors[second]], axis=2)
    gaps = measured.means[first] - measured.means[second]
    if gaps.any():
        axes, values, _ = np.linalg.svd(both, full_matrices=False)
    else:  # the axes would take most of the time, and only place the gaps
        values = np.linalg.svd(both, compute_uv=False)
        axes = np.zeros((*gaps.shape, values.shape[1]))
    kept = values > zero * sizes[pairs].max(axis=1, keepdims=True)
    ranks, volumes = _rank_and_volume(values, kept)
    inside = np.einsum("pm,pmk->pk", gaps, axes) * kept
    outside = np.linalg.norm(gaps - np.einsum("pk,pmk->pm", inside, axes), axis=1)
    lengths = np.linalg.norm(measured.model.means, axis=1)
    separations = ((inside / np.where(kept, values, 1)) ** 2).sum(axis=1) / 4
    apart = outside > zero * lengths[pairs].max(axis=1)
    return ranks, ranks * np.log(2) / 2 - volumes - separations, apart
