"""Judging a classifier on held-out readings, and setting how sure it may be."""

from dataclasses import dataclass

import numpy as np

from tasksense.core.arrays import Array, Indices
from tasksense.core.linalg import softmax

_LOG_TEMPERATURES = (-1.5, 6.0)
_TAIL = 0.005


@dataclass(frozen=True)
class Calibration:
    """Probabilities are softmax(scores / temperature), and `loss` is their Brier score.

    `tail` is how far the best score of an unusual reading fell below that of a typical one.
    """

    temperature: float = 1.0
    loss: float = np.inf
    tail: float = 0.0


def tail_length(scores: Array) -> float:
    """How far the lowest few scores lie below the median."""
    return float(np.diff(np.quantile(scores, [_TAIL, 0.5]))[0])


def calibrate(scores: Array, labels: Indices, n_signals: int) -> Calibration:
    """The temperature of least log loss for class scores (n, L).

    The log loss levels off at probabilities too small for `n_signals` to vouch for, and a weak
    pull towards 1 settles the case in which every reading is right.
    """
    from scipy.optimize import minimize_scalar

    # Classes along the first axis make the sums over them quick.
    best = scores.max(axis=1)
    gaps = np.ascontiguousarray(np.maximum(scores.T - best, -1e8), np.float32)
    truth, least = (labels, np.arange(len(labels))), 0.1 / (n_signals * len(gaps))

    def posteriors(log_temperature: float) -> Array:
        return softmax(np.maximum(gaps * np.float32(np.exp(-log_temperature)), -40), axis=0)

    def loss(log_temperature: float) -> float:
        right = posteriors(log_temperature)[truth].astype(float)
        return 2 * log_temperature**2 / n_signals - np.log(right + least).mean()

    found = minimize_scalar(loss, bounds=_LOG_TEMPERATURES, options={"xatol": 0.01}).x
    errors = posteriors(found).astype(float)
    errors[truth] -= 1
    brier = float(np.vdot(errors, errors) / len(labels))
    return Calibration(float(np.exp(found)), brier, tail_length(best))
