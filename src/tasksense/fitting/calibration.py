"""Judging a classifier on held-out readings, and setting how sure it may be."""

from dataclasses import dataclass

import numpy as np

from tasksense.core.arrays import Array, Indices
from tasksense.core.linalg import softmax
from tasksense.core.scores import Scores

_LOG_SHARPNESS_RANGE = (-6.0, 1.5)
_TAIL = 0.005


@dataclass(frozen=True, eq=False)
class Calibration:
    """Probabilities are softmax(sharpness * scores + shifts); `loss` is their Brier score.

    `tail` is how far the best score of an unusual reading fell below that of a typical one.
    """

    sharpness: float
    shifts: Array
    loss: float
    tail: float

    def shifted(self, scores: Scores) -> Scores:
        """Scores that need only the sharpness."""
        return scores.shifted(self.shifts / self.sharpness)


def tail_length(scores: Array) -> float:
    """How far the lowest few scores lie below the median."""
    return float(np.diff(np.quantile(scores, [_TAIL, 0.5]))[0])


def calibrate(
    scores: Array, labels: Indices, n_signals: int, priors: Array | None = None
) -> Calibration:
    """The sharpness of least log loss for class scores (n, L), and how much `priors` count.

    Jitter blurs the likelihoods and so gives the priors too much say, while overfitting gives
    them too little. The log loss levels off at probabilities too small for `n_signals` to vouch
    for, and a weak pull towards no change settles the case in which every reading is right.
    """
    from scipy.optimize import minimize

    # Classes along the first axis make the sums over them quick.
    gaps = np.ascontiguousarray(np.maximum(scores.T - scores.max(axis=1), -1e8), np.float32)
    leanings = np.zeros(len(gaps)) if priors is None else np.log(priors / priors.max())
    truth, least = (labels, np.arange(len(labels))), 0.1 / (n_signals * len(gaps))
    own_gaps, own_leanings = gaps[truth], leanings[labels]

    def posteriors(setting: Array) -> Array:
        logits = gaps * np.float32(np.exp(setting[0]))
        logits += (setting[1] * leanings[:, None]).astype(np.float32)
        return softmax(logits, axis=0)

    def loss(setting: Array) -> tuple[float, Array]:
        shares = posteriors(setting)
        right = shares[truth].astype(float)
        slopes = [
            np.exp(setting[0]) * (np.einsum("ln,ln->n", shares, gaps) - own_gaps),
            leanings.astype(np.float32) @ shares - own_leanings,
        ]
        value = 2 * setting @ setting / n_signals - np.log(right + least).mean()
        return value, 4 * setting / n_signals + np.dot(slopes, right / (right + least)) / len(right)

    limits = [_LOG_SHARPNESS_RANGE, (-3, 3)]
    best = minimize(loss, [-0.5, 0], jac=True, bounds=limits, options={"ftol": 1e-5}).x
    errors = posteriors(best).astype(float)
    errors[truth] -= 1
    brier = float(np.vdot(errors, errors) / len(labels))
    return Calibration(
        float(np.exp(best[0])), best[1] * leanings, brier, tail_length(scores.max(axis=1))
    )
