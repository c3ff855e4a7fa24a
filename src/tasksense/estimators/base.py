"""What the fixed and the adaptive classifier share: taking in data, and saving."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from tasksense.core.arrays import Array
from tasksense.core.errors import InputError
from tasksense.core.files import PathLike
from tasksense.core.instrument import Instrument
from tasksense.core.labels import label_indices
from tasksense.core.progress import Progress
from tasksense.estimators.batches import TrainingData
from tasksense.fitted.model import FittedModel
from tasksense.fitting.chunked import is_lazy, summarise
from tasksense.storage import write_model


def repeated(
    rates: Array, labels: np.ndarray, instrument: Instrument, n_decisions: int
) -> tuple[Array, np.ndarray]:
    """Each signal's rates and label, often enough that `n_decisions` average out the noise."""
    if len(labels) != len(rates) or not len(rates):
        raise InputError(f"Give one label for each of {len(rates)} signals, not {len(labels)}.")
    repeats = 1 if instrument.is_noiseless else -(-n_decisions // len(rates))
    return np.repeat(rates, repeats, axis=0), np.repeat(labels, repeats)


def accuracy(right: np.ndarray, n_signals: int, weights: Any) -> float:
    """The weighted share of right decisions, of which each signal has equally many in a row."""
    return float(np.average(right.reshape(n_signals, -1).mean(axis=1), weights=weights))


class SensingClassifier(ClassifierMixin, BaseEstimator, FittedModel):
    """A classifier that designs its own measurements."""

    _learnt: ClassVar[tuple[str, ...]]  # a fit that fails must not leave these from an earlier one
    random_state: Any

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        *,
        wavelengths: ArrayLike | None = None,
        feature_names: Sequence[str] | None = None,
        image_shape: Sequence[int] | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """Design from full signals X (n, N), which may be memory-mapped or a Dask array.

        `groups` (n,) marks repeats of one sample, which validation keeps together. The axis
        descriptions are stored with the model. `progress` is called with the share done.
        """
        self._forget(*self._learnt)
        data = self._take_in(X, y, groups)
        self._describe_features(wavelengths, feature_names, image_shape)
        self._learn(data, progress)
        return self

    def _learn(self, data: TrainingData, progress: Progress | None) -> None:
        raise NotImplementedError

    def _take_in(
        self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None, reset: bool = True
    ) -> TrainingData:
        if y is None:
            raise InputError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        signals = self._validated(X, reset)
        targets = column_or_1d(np.asarray(y), warn=True)
        classes, labels = label_indices(targets, signals.shape[0])
        if classes.dtype.kind == "f" and not (
            np.isfinite(classes).all() and type_of_target(classes) != "continuous"
        ):
            raise InputError("Unknown label type: continuous. Give classes as integers or text.")
        return TrainingData(classes, summarise(signals, labels, len(classes), groups))

    def _signals(self, X: Any) -> Any:
        check_is_fitted(self)
        return self._validated(X, reset=False)

    def _validated(self, X: Any, reset: bool) -> Any:
        if is_lazy(X):
            return validate_data(self, X, reset=reset, skip_check_array=True)
        return validate_data(
            self, X, reset=reset, ensure_all_finite=False, ensure_min_samples=int(reset)
        )

    def _forget(self, *names: str) -> None:
        for name in set(names) & set(vars(self)):
            delattr(self, name)

    def _scoring_rng(self) -> np.random.Generator:
        """The same noise at every call, so that scores can be compared."""
        seed = int(self.random_state) if isinstance(self.random_state, Integral) else 0
        return np.random.default_rng([seed, 1])

    def save(self, path: PathLike) -> None:
        """Write the model, atomically and without pickle. `tasksense.load` reads it."""
        check_is_fitted(self)
        settings = self.get_params(deep=False)
        if not isinstance(self.random_state, Integral):
            settings["random_state"] = None
        content = {"estimator": type(self).__name__, "settings": settings, "fitted": self._state()}
        write_model(path, {**content, "named_columns": hasattr(self, "feature_names_in_")})

    @classmethod
    def _from_content(cls, content: dict[str, Any]) -> Self:
        classifier = cls(**content["settings"])
        classifier._restore(content["fitted"])
        if content["named_columns"]:
            classifier.feature_names_in_ = np.array(classifier.feature_names_, object)
        return classifier
