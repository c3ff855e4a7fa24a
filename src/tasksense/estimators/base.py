"""What the fixed and the adaptive classifier share: taking in data, and saving."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from tasksense.core.arrays import Array, unmasked
from tasksense.core.errors import InputError
from tasksense.core.files import PathLike
from tasksense.core.instrument import Instrument
from tasksense.core.labels import check_comparable, label_array, label_indices
from tasksense.core.progress import Progress
from tasksense.estimators.batches import TrainingData
from tasksense.fitted.columns import axis_of_frame
from tasksense.fitted.model import FittedModel
from tasksense.fitted.parts import sensor_of
from tasksense.fitting.chunked import is_lazy, map_rows
from tasksense.fitting.hashing import row_hashes
from tasksense.fitting.spikes import SpikeLimit, masked_rows, set_aside_note
from tasksense.fitting.variation import Variation
from tasksense.storage import write_model

_NESTED: dict[str, Any] = {"instrument": Instrument, "variation": Variation}


def repeated(
    rates: Array, labels: np.ndarray, instrument: Instrument, n_decisions: int
) -> tuple[Array, np.ndarray]:
    """Each signal's rates and label, often enough that `n_decisions` average out the noise."""
    if len(labels) != len(rates) or not len(rates):
        raise InputError(f"Give one label for each of {len(rates)} signals, not {len(labels)}.")
    repeats = 1 if instrument.is_noiseless else -(-n_decisions // len(rates))
    return np.repeat(rates, repeats, axis=0), np.repeat(labels, repeats)


class SensingClassifier(ClassifierMixin, BaseEstimator, FittedModel):
    """A classifier that designs its own measurements."""

    _learnt: ClassVar[tuple[str, ...]]  # a fit that fails must not leave these from an earlier one
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}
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
        axes = {
            "wavelengths": wavelengths,
            "feature_names": feature_names,
            "image_shape": image_shape,
        }
        data = self._take_in(X, y, groups, axes)
        limit = self._learn(data, progress)
        if limit is not None:
            unsampled = np.asarray(map_rows(limit.is_passed, self._validated(X, False)))
            self.set_aside_ = np.union1d(self.set_aside_, np.flatnonzero(unsampled))
        self._report_set_aside()
        return self

    def _learn(self, data: TrainingData, progress: Progress | None) -> SpikeLimit | None:
        """Returns the limit for spikes, if signals outside the sample may pass it."""
        raise NotImplementedError

    def _report_set_aside(self) -> None:
        if len(self.set_aside_):
            warnings.warn(set_aside_note(self.set_aside_), stacklevel=3)

    def _take_in(
        self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None, axes: dict[str, Any] | None
    ) -> TrainingData:
        """`axes` describe the features, or are None where they are known already."""
        if y is None:
            raise InputError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        signals = self._validated(X, reset=axes is not None)
        if axes is not None:
            self._describe_features(**axes)
            if self.wavelengths_ is None:
                self.wavelengths_ = axis_of_frame(X)[0]
        targets = column_or_1d(label_array(y), warn=True)
        classes, labels = label_indices(targets, signals.shape[0])
        if classes.dtype.kind == "f" and not (
            np.isfinite(classes).all() and type_of_target(classes) != "continuous"
        ):
            raise InputError("Unknown label type: continuous. Give classes as integers or text.")
        return TrainingData.of(signals, classes, labels, groups, masked_rows(X))

    def _signals(self, X: Any) -> Any:
        check_is_fitted(self)
        return self._validated(unmasked(X), reset=False)

    def _validated(self, X: Any, reset: bool) -> Any:
        if not reset and hasattr(X, "columns"):  # its labels are checked by our own rule
            return check_array(super()._signals(X), ensure_all_finite=False, ensure_min_samples=0)
        if is_lazy(X) and (X.shape[0] or not reset):
            return validate_data(self, X, reset=reset, skip_check_array=True)
        return validate_data(
            self, X, reset=reset, ensure_all_finite=False, ensure_min_samples=int(reset)
        )

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """With `deep`, also the settings of the instrument and the variation."""
        params = super().get_params(deep)
        for name in _NESTED if deep else ():
            if isinstance(params[name], _NESTED[name]):
                params |= {
                    f"{name}__{f.name}": getattr(params[name], f.name) for f in fields(params[name])
                }
        return params

    def set_params(self, **params: Any) -> Self:
        """As scikit-learn's. `instrument__noise_variance` and its like make a new instrument."""
        for name, kind in _NESTED.items():
            keys = [key for key in params if key.startswith(f"{name}__")]
            changes = {key.partition("__")[2]: params.pop(key) for key in keys}
            if unknown := set(changes) - {field.name for field in fields(kind)}:
                raise InputError(f"The {name} has no setting {unknown.pop()!r}.")
            if changes:
                current = params.get(name, getattr(self, name))
                params[name] = replace(kind() if current is None else current, **changes)
        return super().set_params(**params)

    def _accuracy(
        self,
        rates: Array,
        y: ArrayLike,
        weights: Any,
        n_decisions: int,
        decide: Callable[[Array, np.random.Generator], np.ndarray],
    ) -> float:
        """Over about `n_decisions` draws of noise, which are the same for any order of signals."""
        labels = np.ravel(label_array(y))
        check_comparable(labels, self.classes_)
        many, truth = repeated(rates, labels, sensor_of(self).instrument, n_decisions)
        order = np.argsort(row_hashes(many), kind="stable")
        right = np.empty(len(many), bool)
        right[order] = (
            decide(many[order], np.random.default_rng([self.noise_seed_, 1])) == truth[order]
        )
        return float(np.average(right.reshape(len(rates), -1).mean(axis=1), weights=weights))

    def _forget(self, *names: str) -> None:
        for name in set(names) & set(vars(self)):
            delattr(self, name)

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
