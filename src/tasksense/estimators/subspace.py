"""The compressive subspace classifier of Nokleby et al., and a choice of lights to train it on."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from tasksense.analysis.capacity import empirical_snr
from tasksense.analysis.subspaces import column_space
from tasksense.core.arrays import Array, Indices, finite_array, whole_number
from tasksense.core.errors import InputError
from tasksense.core.labels import encode_labels
from tasksense.core.linalg import principal_axes
from tasksense.designs.request import check_measurements
from tasksense.hardware.instrument import Instrument
from tasksense.hardware.sensor import Sensor

LIGHTING_RANK = 9  # images of a matte, convex object under any lighting lie near this many


class SubspaceClassifier(ClassifierMixin, TransformerMixin, BaseEstimator):
    """Principal components as patterns, then the class whose subspace leaves the least residual.

    With nine images of each face this is "compressive 9PL" (Nokleby et al., eq 9). It has no model
    of noise, priors or probabilities; `CompressiveClassifier` has.

    Parameters
    ----------
    n_measurements
        M, the number of principal components of the training signals.
    rank
        The most directions in a class's subspace, which passes through the origin. It must be
        below M, or every residual would vanish. By default 9, or M - 1 if that is less.

    Attributes
    ----------
    patterns_ : (M, N) orthonormal rows.
    spans_ : for each class, an orthonormal basis (M, at most rank) of its measured subspace.

    >>> X, y = [[1, 0, 1], [2, 0, 2], [0, 1, 1], [0, 3, 3]], ["a", "a", "b", "b"]
    >>> SubspaceClassifier(2).fit(X, y).predict([[9, 1, 8]]).tolist()
    ['a']
    """

    def __init__(self, n_measurements: int, rank: int | None = None) -> None:
        self.n_measurements = n_measurements
        self.rank = rank

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # on blobs, which are no subspaces
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn the patterns and the subspaces from signals X (n, N)."""
        signals, targets = validate_data(self, X, y, dtype=float)
        check_classification_targets(targets)
        classes, labels = encode_labels(targets, len(signals))
        count = check_measurements(self.n_measurements, Instrument(), signals.shape[1])
        rank = (
            min(LIGHTING_RANK, count - 1) if self.rank is None else whole_number(self.rank, "rank")
        )
        if not 0 < rank < count:
            raise InputError(
                f"With {count} measurement(s), subspaces of rank {max(rank, 1)} leave no residual"
                " to compare. Ask for more measurements than the rank."
            )
        patterns = principal_axes(signals - signals.mean(axis=0), count)[1].T
        if len(patterns) < count:
            raise InputError(
                f"The training signals have only {len(patterns)} principal components. Ask for at"
                " most that many measurements, or give more signals."
            )
        self.classes_, self.patterns_ = classes, patterns
        self.spans_ = [
            column_space(patterns @ principal_axes(signals[labels == label], rank)[1])[0]
            for label in range(len(classes))
        ]
        return self

    def transform(self, X: ArrayLike) -> Array:
        """(n, M) readings of signals (n, N), without noise."""
        check_is_fitted(self)
        return Sensor(self.patterns_, Instrument()).measure(validate_data(self, X, reset=False))

    def residuals(self, readings: ArrayLike) -> Array:
        """(n, L) the distance from readings (n, M) to each class's measured subspace."""
        check_is_fitted(self)
        values = finite_array(readings, "the readings", 2)
        if values.shape[1] != len(self.patterns_):
            raise InputError(
                f"The readings have {values.shape[1]} values each, but there are"
                f" {len(self.patterns_)} patterns. Full signals go to predict."
            )
        distances = [np.linalg.norm(values - values @ s @ s.T, axis=1) for s in self.spans_]
        return np.column_stack(distances)

    def predict_readings(self, readings: ArrayLike) -> np.ndarray:
        """(n,) labels for readings (n, M)."""
        nearest = self.residuals(readings).argmin(axis=1)
        return self.classes_[nearest]

    def predict(self, X: ArrayLike) -> np.ndarray:
        """(n,) labels for full signals (n, N), measured without noise."""
        return self.predict_readings(self.transform(X))

    def empirical_snr(self, X: ArrayLike, y: ArrayLike, *, corrected: bool = False) -> float:
        """`tasksense.analysis.empirical_snr` of labelled signals (n, N) in the fitted subspaces."""
        readings = self.transform(X)
        if not np.isin(y, self.classes_).all():
            raise InputError(f"The labels must be among those fitted, {self.classes_.tolist()}.")
        labels = np.searchsorted(self.classes_, y)
        return empirical_snr(readings, labels, self.spans_, corrected=corrected)


def spread_lights(azimuth: ArrayLike, elevation: ArrayLike, count: int = LIGHTING_RANK) -> Indices:
    """Indices of `count` well-spread lights among those at the given angles, in degrees.

    The first is the most frontal, and each next one the farthest from those chosen. Lights behind
    the object, which leave it dark, are passed over. The paper does not list its own nine.

    >>> spread_lights([10, 0, 80, -70, 130], [0, 0, 0, 0, 0], count=3).tolist()
    [1, 2, 3]
    """
    across = np.radians(finite_array(azimuth, "azimuth", 1))
    up = np.radians(finite_array(elevation, "elevation", 1))
    if across.shape != up.shape:
        raise InputError("Give one azimuth and one elevation for each light.")
    rays = np.column_stack([np.cos(up) * np.cos(across), np.cos(up) * np.sin(across), np.sin(up)])
    nearness = np.where(rays[:, 0] > 1e-9, -1.0, 1.0)
    chosen: list[int] = []
    while len(chosen) < whole_number(count, "count"):
        if nearness.min(initial=1) > 1 - 1e-9:
            raise InputError(f"Only {len(chosen)} distinct lights lie in front. Ask for fewer.")
        chosen.append(int(nearness.argmin() if chosen else rays[:, 0].argmax()))
        nearness = np.maximum(nearness, (rays @ rays[chosen[-1]]).round(12))
    return np.array(chosen)
