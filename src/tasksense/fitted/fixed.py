"""A fixed design with its classifier."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tasksense.core.arrays import Array
from tasksense.core.drift import Drift
from tasksense.core.noise import KeyedNoise
from tasksense.core.rule import DecisionRule
from tasksense.core.sensor import Sensor
from tasksense.fitted.columns import in_model_order
from tasksense.fitted.model import FittedModel, noise_keys
from tasksense.fitted.runs import FixedRun
from tasksense.fitting.chunked import is_chunked, map_rows


class FixedModel(FittedModel):
    """The part of a fitted `CompressiveClassifier` that measures and decides.

    It has the same fitted attributes, and the exports take it too.
    """

    _stored = (*FittedModel._stored, "rule_", "drift_")
    sensor_: Sensor
    rule_: DecisionRule
    drift_: Drift

    @property
    def patterns_(self) -> Array:
        return self.sensor_.patterns

    @property
    def exposures_(self) -> Array:
        return self.sensor_.exposures

    def predict_readings(self, readings: ArrayLike) -> np.ndarray:
        """(n,) labels for what the instrument returned, (n, M). Absurd ones get `reject_label_`."""
        method = FixedModel._chunk_labels if is_chunked(readings) else FixedModel._labels
        return self._by_rows(method, self._readings(readings))

    def predict_proba_readings(self, readings: ArrayLike) -> Array:
        """(n, L) calibrated probabilities, in the order of `classes_`."""
        return map_rows(self.rule_.predict_proba, self._readings(readings))

    def predict_log_proba_readings(self, readings: ArrayLike) -> Array:
        """(n, L) their logarithms, which never underflow."""
        return map_rows(self.rule_.predict_log_proba, self._readings(readings))

    def measure(self, X: ArrayLike) -> Array:
        """(n, M) the readings of full signals (n, N), without noise."""
        return self._by_rows(FixedModel._measure, self._signals(X))

    def transform(self, X: ArrayLike) -> Array:
        """(n, M) simulated readings of full signals (n, N), with the instrument's noise.

        A signal's noise follows from its values and `random_state`, so every call gives the same.
        """
        return self._by_rows(FixedModel._simulate, self._signals(X))

    def predict(self, X: ArrayLike) -> np.ndarray:
        """(n,) labels for full signals (n, N), from the readings that `transform` simulates."""
        return self.predict_readings(FixedModel.transform(self, X))

    def predict_proba(self, X: ArrayLike) -> Array:
        """(n, L) probabilities for full signals, from the same readings."""
        return self.predict_proba_readings(FixedModel.transform(self, X))

    def predict_log_proba(self, X: ArrayLike) -> Array:
        """(n, L) their logarithms."""
        return self.predict_log_proba_readings(FixedModel.transform(self, X))

    def start(self) -> FixedRun:
        """One decision, a reading at a time, through the interface of an adaptive `Run`."""
        return FixedRun(self.sensor_, self.rule_, self._named)

    def _labels(self, readings: ArrayLike) -> np.ndarray:
        return self._named(self.rule_.predict(readings))

    def _chunk_labels(self, readings: ArrayLike) -> np.ndarray:
        """Of one type, whether or not this chunk holds a rejection."""
        return self._label_table()[self.rule_.predict(readings)]

    def _readings(self, readings: Any) -> Any:
        if not hasattr(readings, "columns"):
            return readings
        return in_model_order(readings, self.sensor_.n_measurements, of_readings=True)

    def _simulate(self, signals: ArrayLike) -> Array:
        sensor = self.sensor_
        if sensor.instrument.is_noiseless:
            return self._measure(signals)
        rates, keys = sensor.rates(signals), noise_keys(self.noise_seed_, np.asarray(signals))
        return self.drift_.apply(sensor.draw(rates, KeyedNoise(keys)))

    def _measure(self, signals: ArrayLike) -> Array:
        return self.drift_.apply(self.sensor_.measure(signals))

    def _by_rows(self, method: Callable[["FixedModel", Any], Any], array: Any) -> Any:
        if not is_chunked(array):
            return method(self, array)
        bare = FixedModel()  # an estimator would bring its training signals to every worker
        bare._restore(self._state())
        return map_rows(partial(method, bare), array)

    def _state(self) -> dict[str, Any]:
        names = ("patterns", "instrument", "exposures")
        return super()._state() | {"sensor_": {name: getattr(self.sensor_, name) for name in names}}

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        self.sensor_ = Sensor(**state["sensor_"])
        self.rule_.check(len(self.classes_), self.sensor_.n_measurements)
        self.drift_.check(self.sensor_.n_measurements)
        if self.sensor_.n_features != self.n_features_in_:
            raise ValueError("its patterns and its class means disagree")


def model_without_samples(
    sensor: Sensor, rule: DecisionRule, classes: np.ndarray, means: Array, priors: Array
) -> FixedModel:
    """For classes that were given as a `ClassModel`, with these `means` (L, N) and `priors`."""
    model = FixedModel()
    model.sensor_, model.rule_, model.drift_ = sensor, rule, Drift.none(sensor.n_measurements)
    model.classes_, model.class_means_, model.priors_ = classes, means, priors
    model.class_counts_, model.reject_label_ = np.zeros(len(classes), np.intp), None
    model.noise_floor_, model.noise_seed_, model.set_aside_ = 0.0, 0, np.empty(0, np.intp)
    model.n_features_in_ = sensor.n_features
    model._describe_features()
    return model
