"""The decision rule: all that is needed to turn readings into labels and probabilities."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from tasksense.core.arrays import Array, Indices, all_shaped, amount, finite_array, row_blocks
from tasksense.core.errors import InputError
from tasksense.core.jit import in_threads, shares_of_work
from tasksense.core.labels import class_starts, cost_matrix, lists_every_class
from tasksense.core.linalg import invert_lower, log_diagonal

REJECTED = -1
INVALID = -2  # what exported code returns where the library would raise
SCORES, PROBABILITIES, LOG_PROBABILITIES = range(3)
_SHARED_WORK = 10  # for each class, beside its scores
_NO_SCORES = np.empty((0, 0))


@dataclass(frozen=True, eq=False)
class ComponentScores:
    """Log scores of K components, pooled into classes by log-sum-exp.

        score_k(y) = offsets_k + slopes_k . y - |whiteners_k (y - centres_k)|^2 / 2

    A Gaussian has no slopes. A Poisson component has no whiteners, and its rates as centres.

    owners (K,): each component's class, in ascending order. offsets (K,). centres (K, M).
    whiteners (K, M, M), lower triangular, or None. slopes (K, M), or None.
    """

    owners: Indices
    offsets: Array
    centres: Array
    whiteners: Array | None = None
    slopes: Array | None = None

    @classmethod
    def gaussian(
        cls, owners: Indices, weights: Array, means: Array, roots: Array
    ) -> "ComponentScores":
        """Log of weight times density, for covariances roots @ roots.T with lower roots."""
        offsets = np.log(weights) - log_diagonal(roots) - means.shape[1] * np.log(2 * np.pi) / 2
        return cls(owners, offsets, means, invert_lower(roots))

    @classmethod
    def poisson(
        cls, owners: Indices, weights: Array, rates: Array, read_variance: float = 0.0
    ) -> "ComponentScores":
        """Log of weight times likelihood, less a term that all components share.

        Read noise of variance v enters as usual: y + v is taken as Poisson(rates + v).
        """
        shifted = np.maximum(rates + read_variance, 1e-12)
        slopes = np.log(shifted)
        offsets = np.log(weights) + (read_variance * slopes - shifted).sum(axis=1)
        return cls(owners, offsets, rates, slopes=slopes)

    @property
    def n_classes(self) -> int:
        return int(self.owners[-1]) + 1

    def check(self, n_classes: int, n_measurements: int) -> None:
        """The compiled kernel trusts these shapes, so stored ones are checked first."""
        shape = (len(self.owners), n_measurements)
        optional = [(self.slopes, shape), (self.whiteners, (*shape, n_measurements))]
        parts: list[tuple[Array, tuple[int, ...]]] = [
            (self.offsets, shape[:1]),
            (self.centres, shape),
        ]
        parts += [(array, wanted) for array, wanted in optional if array is not None]
        if not (all_shaped(parts) and lists_every_class(self.owners, n_classes)):
            raise InputError("the classifier's arrays do not fit together")

    @cached_property
    def table(self) -> tuple[Array, Array, Indices]:
        """The origin taken from each reading, a flat row a component, and each class's first row.

        A row holds the offset; then for each i a constant and i + 1 weights, whose sum is
        squared and subtracted; then the slopes.
        """
        origin = self.centres.mean(axis=0)
        columns = [self.offsets[:, None].astype(float)]
        if self.whiteners is not None:
            halved = self.whiteners * np.sqrt(0.5)
            constants = np.einsum("kij,kj->ki", halved, origin - self.centres)
            for i in range(len(origin)):
                columns += [constants[:, i, None], halved[:, i, : i + 1]]
        if self.slopes is not None:
            columns[0] += (self.slopes @ origin)[:, None]
            columns.append(self.slopes)
        starts = class_starts(self.owners)
        return origin, np.ascontiguousarray(np.hstack(columns)), starts

    def best_classes(self, readings: Array) -> Indices:
        """(n,) the class of highest score, for float64 readings (n, M)."""
        return self._run(readings, _NO_SCORES)

    def class_scores(self, readings: Array, form: int = SCORES, sharpness: float = 1.0) -> Array:
        """(n, L) for float64 readings (n, M). The other forms are of the scores' softmax."""
        scores = np.empty((len(readings), self.n_classes))
        self._run(readings, scores, form, float(sharpness))
        return scores

    def _run(
        self, readings: Array, out: Array, form: int = SCORES, sharpness: float = 1.0
    ) -> Indices:
        import tasksense.core.scoring_kernel as compiled

        table = self.table
        labels = np.empty(len(readings), np.intp)
        readings = np.ascontiguousarray(readings)
        if len(readings) == 1:  # a live instrument cannot spare the microseconds below
            failed = compiled.score_readings(readings, *table, labels, out, form, sharpness) >= 0
        else:

            def score(rows: slice) -> int:
                filled = labels[rows], out[rows]
                return compiled.score_readings(readings[rows], *table, *filled, form, sharpness)

            work = table[1].size + _SHARED_WORK * out.shape[1]
            failed = max(in_threads(score, shares_of_work(len(readings), work))) >= 0
        if failed:
            finite_array(readings, "the readings", 2)
            raise InputError("Some readings are too large to score. Check their units.")
        return labels


@dataclass(frozen=True, eq=False)
class Gate:
    """Rejects a reading when every class score of `density` is below `threshold`."""

    density: ComponentScores
    threshold: float

    def rejects(self, readings: Array) -> np.ndarray:
        return self.density.class_scores(readings).max(axis=1) < self.threshold


@dataclass(frozen=True, eq=False)
class DecisionRule:
    """Probabilities are the softmax of `sharpness` times the class scores.

    The label is the most probable class or, with `costs` (L, L; true class by decision), the
    decision of least expected cost. It is `REJECTED` (-1) where the `gate` rejects.
    """

    scores: ComponentScores
    sharpness: float = 1.0
    costs: Array | None = None
    gate: Gate | None = None

    def check(self, n_classes: int, n_measurements: int) -> None:
        """Refuse a rule that does not suit these sizes."""
        self.scores.check(n_classes, n_measurements)
        amount(self.sharpness, "sharpness", positive=True)
        if self.costs is not None and self.costs.dtype != float:
            raise InputError("the costs are not numbers")
        cost_matrix(self.costs, n_classes)
        if self.gate is not None:
            self.gate.density.check(n_classes, n_measurements)

    def predict(self, readings: ArrayLike) -> Indices:
        """(n,) class indices for readings (n, M)."""
        checked = self._checked(readings)
        if self.costs is None and self.gate is None:
            return self.scores.best_classes(checked)
        labels = np.empty(len(checked), np.intp)
        for rows in row_blocks(len(checked), self.scores.n_classes):
            if self.costs is None:
                labels[rows] = self.scores.best_classes(checked[rows])
            else:
                labels[rows] = (self.predict_proba(checked[rows]) @ self.costs).argmin(axis=1)
            if self.gate is not None:
                labels[rows][self.gate.rejects(checked[rows])] = REJECTED
        return labels

    def predict_log_proba(self, readings: ArrayLike) -> Array:
        """(n, L), finite however far a reading lies from the classes."""
        return self.scores.class_scores(self._checked(readings), LOG_PROBABILITIES, self.sharpness)

    def predict_proba(self, readings: ArrayLike) -> Array:
        """(n, L), each row summing to one."""
        return self.scores.class_scores(self._checked(readings), PROBABILITIES, self.sharpness)

    def _checked(self, readings: ArrayLike) -> Array:
        width = self.scores.centres.shape[1]
        try:
            array = np.asarray(readings, dtype=float)
        except (TypeError, ValueError) as error:
            raise InputError(f"The readings must be numbers: {error}") from error
        if array.ndim != 2 or array.shape[1] != width:
            raise InputError(
                f"The readings have shape {array.shape}, but this sensor returns {width} values a"
                f" decision. Give an array of shape (n, {width}); full signals have their own"
                " methods."
            )
        return array
