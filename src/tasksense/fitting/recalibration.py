"""Adapting a classifier to the instrument as built, from a few labelled readings."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from tasksense.core.arrays import Array, Indices
from tasksense.core.drift import Drift
from tasksense.core.errors import InputError
from tasksense.core.linalg import invert_lower, transposed
from tasksense.core.rule import ComponentScores, DecisionRule, Gate
from tasksense.fitting.calibration import calibrate
from tasksense.fitting.clusters import fit_mixture
from tasksense.fitting.splits import independent_groups, stratified_folds

_FOLDS = 5
_CLEAR_MISFIT = 3.0  # for many readings; the misfit of a few strays further
_LIKELY_GAIN_ERROR = 0.5


Repair = Callable[[Array, Indices], tuple[ComponentScores, Drift]]


def _typical_covariance(scores: ComponentScores) -> Array:
    if scores.whiteners is None:  # Poisson counts
        return np.diag(np.abs(scores.centres).mean(axis=0) + 1e-9)
    roots = invert_lower(scores.whiteners)
    return (roots @ transposed(roots)).mean(axis=0)


@dataclass(frozen=True, eq=False)
class _Repairs:
    """Ways to mend `scores`, which were made for mean readings `expected` (L, M)."""

    scores: ComponentScores
    expected: Array
    priors: Array

    def drift(self, readings: Array, labels: Indices, mixing: bool) -> Drift:
        """Ridge regression towards no drift: of a gain a reading or, with `mixing`, of a matrix."""
        designed, size = self.expected[labels], readings.shape[1]
        centre = designed.mean(axis=0)
        inputs, errors = designed - centre, readings - designed
        offset = errors.mean(axis=0)
        errors = errors - offset
        present, places = np.unique(labels, return_inverse=True)
        scatter = errors - np.stack([errors[labels == c].mean(axis=0) for c in present])[places]
        covariance = scatter.T @ scatter + size * _typical_covariance(self.scores)
        covariance /= len(labels) - len(present) + size
        # Readings of one signal stray together, so their gains are fitted jointly.
        precision, squares = np.linalg.pinv(covariance, 1e-14, hermitian=True), inputs.T @ inputs
        normal = precision * squares + np.eye(size) / _LIKELY_GAIN_ERROR**2
        change = np.diag(np.linalg.solve(normal, (inputs * (errors @ precision)).sum(axis=0)))
        if mixing:
            ridge = 10 * np.diag(covariance) / _LIKELY_GAIN_ERROR**2 + 1e-9 * np.diag(squares)
            change += np.linalg.solve(
                squares + np.diag(ridge), inputs.T @ (errors - inputs @ change)
            ).T
        if np.linalg.matrix_rank(np.eye(size) + change) < size:
            raise InputError("A reading is the same for every class. Check the instrument.")
        return Drift(np.eye(size) + change, offset - change @ centre)

    def unchanged(self, readings: Array, labels: Indices) -> tuple[ComponentScores, Drift]:
        return self.scores, Drift.none(readings.shape[1])

    def carried(
        self, readings: Array, labels: Indices, mixing: bool = False
    ) -> tuple[ComponentScores, Drift]:
        drift = self.drift(readings, labels, mixing)
        return drift.carry(self.scores), drift

    def refitted(self, readings: Array, labels: Indices) -> tuple[ComponentScores, Drift]:
        blur = np.diag(1e-9 * readings.var(axis=0) + 1e-300)
        mixture = fit_mixture(readings, labels, self.priors, blur, np.random.default_rng(0))
        roots = np.linalg.cholesky(mixture.covariances)
        scores = ComponentScores.gaussian(mixture.owners, mixture.weights, mixture.means, roots)
        return scores, self.drift(readings, labels, True)

    def misfit(self, readings: Array, labels: Indices) -> float:
        """How far the drift of a gain and an offset stands out: about 1 where there is none."""
        expected = self.expected[labels]
        rest = readings - self.drift(readings, labels, False).apply(expected)
        size = readings.shape[1]
        covariance = (rest.T @ rest + size * _typical_covariance(self.scores)) / (
            len(labels) + size
        )
        explained = readings - expected - rest
        return float(np.vdot(explained @ np.linalg.pinv(covariance, 1e-14), explained) / (2 * size))


def recalibrated(
    rule: DecisionRule,
    expected: Array,
    priors: Array,
    readings: Array,
    labels: Indices,
    false_rejection: float | None,
) -> tuple[DecisionRule, Drift]:
    """The simplest repair that cross-validation cannot clearly better.

    They are: none, unless the readings show a drift; a gain and offset a reading; a mixing of the
    readings; and a new fit. `expected` (L, M) holds the mean readings that `rule` was made for.
    """
    ways = _Repairs(rule.scores, expected, priors)
    repairs: list[Repair] = [ways.carried, partial(ways.carried, mixing=True)]
    if ways.misfit(readings, labels) < _CLEAR_MISFIT * (1 + 3 * readings.shape[1] / len(labels)):
        repairs.insert(0, ways.unchanged)
    if np.bincount(labels, minlength=len(priors)).min() >= 3:
        repairs.append(ways.refitted)
    repair, sharpness = _cross_validated(repairs, readings, labels, rule.sharpness)
    scores, drift = repair(readings, labels)
    gate = rule.gate
    if gate is not None:
        density, threshold = drift.carry(gate.density), gate.threshold
        if false_rejection is not None and false_rejection * len(labels) >= 5:
            threshold = float(
                np.quantile(density.class_scores(readings).max(axis=1), false_rejection)
            )
        gate = Gate(density, threshold)
    return replace(rule, scores=scores, sharpness=sharpness, gate=gate), drift


def _cross_validated(
    repairs: list[Repair], readings: Array, labels: Indices, sharpness: float
) -> tuple[Repair, float]:
    fold = stratified_folds(labels, independent_groups(readings), _FOLDS, np.random.default_rng(0))
    held = [fold == number for number in np.unique(fold[fold >= 0])]
    best, to_beat = (repairs[0], sharpness), np.inf
    for repair in repairs if held else ():
        truth = np.concatenate([labels[out] for out in held])
        scores = [
            repair(readings[~out], labels[~out])[0].class_scores(readings[out]) for out in held
        ]
        verdict = calibrate(np.vstack(scores) * sharpness, truth, len(truth))
        if verdict.loss < to_beat:
            # A freer repair must gain about a standard error, and at least one whole reading.
            best = (repair, sharpness * verdict.sharpness)
            to_beat = verdict.loss - np.sqrt(verdict.loss / len(truth)) / 2 - 2 / len(truth)
    return best
