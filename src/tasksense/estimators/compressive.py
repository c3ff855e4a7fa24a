"""The fixed design as a scikit-learn classifier."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin, clone
from sklearn.utils.validation import check_is_fitted

from tasksense.core.arrays import Array, Seed, finite_array
from tasksense.core.errors import InputError
from tasksense.core.instrument import Instrument
from tasksense.core.labels import indices_among
from tasksense.core.progress import Progress
from tasksense.core.sensor import Sensor
from tasksense.designs.methods import method_named
from tasksense.designs.request import check_measurements, check_size
from tasksense.estimators.base import SensingClassifier
from tasksense.estimators.batches import Batches, TrainingData
from tasksense.estimators.groundwork import instrument_of
from tasksense.estimators.study import Study
from tasksense.fitted.fixed import FixedModel
from tasksense.fitting.chunked import map_rows
from tasksense.fitting.recalibration import recalibrated
from tasksense.fitting.spikes import SpikeLimit
from tasksense.fitting.variation import Variation

_SCORED_DECISIONS = 10_000
_DESIGNED = (
    "sensor_",
    "rule_",
    "drift_",
    "class_means_",
    "class_counts_",
    "priors_",
    "reject_label_",
    "noise_floor_",
    "noise_seed_",
    "set_aside_",
)


class CompressiveClassifier(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, SensingClassifier, FixedModel
):
    """Designs `n_measurements` patterns for an instrument, and classifies from its readings.

    Parameters
    ----------
    n_measurements
        M, at most the number of features.
    instrument
        The hardware. None means real patterns with no noise.
    random_state
        The same seed and signals give the same patterns, in whatever order the signals come.
    method
        "auto" refines patterns and classifier together, as far as validation says that helps.
        Any other method of `design` fixes the patterns, and only the classifier is fitted.
    priors
        None (the classes' shares of the data), "uniform", a mapping from labels, or (L,) values.
    costs
        (L, L) the cost of deciding for the column's class when the row's is true.
    variation
        Changes of brightness, baseline and wavelength that the design must tolerate.
    signal_noise
        Variance, one or (N,), that the training signals hold from the way they were recorded.
        It is taken out, so that noise is not counted twice.
    false_rejection
        The share of good readings that may be rejected, to catch unknown classes. A quarter of the
        signals is then kept out of the fit. By default only absurd readings are rejected.
    reject_label
        The label of a rejection: by default "none of these", or -1 beside numeric labels.

    Attributes
    ----------
    patterns_ : (M, N)
        Where a pattern's sign is free, its entry of largest magnitude is positive.
    exposures_ : (M,)
    classes_, class_counts_, priors_ : (L,)
    class_means_ : (L, N)
    sensor_ : Sensor
    rule_ : DecisionRule
    noise_floor_ : float
        The noise variance that the fit assumed because the stated one is lower, or 0.
    set_aside_ : (any,)
        The rows that the fit left out, for a spike or a masked cell.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(80, 10)) + np.repeat([0, 3], 40)[:, None]
    >>> y = np.repeat(["oak", "pine"], 40)
    >>> clf = CompressiveClassifier(1, Instrument(noise_variance=0.1), random_state=0).fit(X, y)
    >>> clf.predict_readings(clf.sensor_.read(X[[0, -1]], random_state=0)).tolist()
    ['oak', 'pine']
    """

    _learnt = (*_DESIGNED, "_seen", "recalibration_")

    def __init__(
        self,
        n_measurements: int = 2,
        instrument: Instrument | None = None,
        random_state: Seed = None,
        *,
        method: str = "auto",
        priors: Any = None,
        costs: ArrayLike | None = None,
        variation: Variation | None = None,
        signal_noise: ArrayLike | None = None,
        false_rejection: float | None = None,
        reject_label: Any = None,
    ) -> None:
        self.n_measurements = n_measurements
        self.instrument = instrument
        self.random_state = random_state
        self.method = method
        self.priors = priors
        self.costs = costs
        self.variation = variation
        self.signal_noise = signal_noise
        self.false_rejection = false_rejection
        self.reject_label = reject_label

    def _learn(self, data: TrainingData, progress: Progress | None) -> SpikeLimit | None:
        limit = self._design(data, progress)
        self._seen = Batches().plus(data)
        return limit

    def partial_fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Add a batch. The result is that of one `fit` on all the batches, and is designed lazily.

        A batch may lack classes or bring new ones. `classes` lists some that are still to come.
        """
        seen = vars(self).get("_seen")
        if seen is None and "rule_" in vars(self):
            raise InputError(
                "This model no longer holds its signals, so it cannot add more. Use fit."
            )
        batch = self._take_in(X, y, groups, {} if seen is None else None)
        batch = batch if classes is None else batch.among(np.asarray(classes))
        self._seen = (seen or Batches()).plus(batch)
        self._forget(*_DESIGNED)
        self.classes_, self.sensor_ = self._seen.classes, _PendingSensor(self)
        return self

    def study(
        self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None, **axis: Any
    ) -> Study:
        """The statistics of a data set, from which `Study.fit` makes any number of designs.

        `axis` takes `wavelengths`, `feature_names` and `image_shape`, as `fit` does.
        """
        template = clone(self)
        return Study(template, template._take_in(X, y, groups, axis))

    def _design(self, data: TrainingData, progress: Progress | None = None) -> SpikeLimit | None:
        method_named(self.method)
        if len(data.classes) > 1:
            instrument_of(self).check_features(self.n_features_in_)
            check_measurements(self.n_measurements, instrument_of(self), self.n_features_in_)
            check_size(len(data.classes), self.n_measurements)
        study = Study(self, data)
        study.fit_into(self, progress=progress)
        return study.spike_limit

    def __getattr__(self, name: str) -> Any:
        # Designing after every batch of partial_fit would waste all the designs but the last.
        if name not in _DESIGNED or "_seen" not in vars(self):
            if name in _DESIGNED:
                check_is_fitted(self)
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        self._design(self._seen.whole())
        self._report_set_aside()
        return vars(self)[name]

    def __sklearn_is_fitted__(self) -> bool:
        return "rule_" in vars(self) or "_seen" in vars(self)

    @property
    def _n_features_out(self) -> int:
        return self.sensor_.n_measurements

    def transform(self, X: ArrayLike) -> Array:
        """(n, M) simulated readings of full signals (n, N), with the instrument's noise."""
        return super().transform(X)  # scikit-learn's set_output wraps only a class's own method

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Accuracy on full signals through the instrument's noise, over many draws of it."""
        signals, sensor = self._signals(X), self.sensor_
        rates = np.asarray(map_rows(sensor.rates, signals))

        def decide(many: Array, rng: np.random.Generator) -> np.ndarray:
            return self._labels(self.drift_.apply(sensor.draw(many, rng)))

        return self._accuracy(rates, y, sample_weight, _SCORED_DECISIONS, decide)

    def recalibrate(self, readings: ArrayLike, labels: ArrayLike) -> Self:
        """Adapt the classifier to labelled readings (n, M) of the instrument as built.

        The patterns stay. Cross-validation picks no change, a gain and offset for each reading, a
        mixing of them, or a new fit. Methods that take full signals then follow the same drift.
        `recalibration_` says what was done, with the errors before and after.
        """
        readings = self._readings(readings)
        self.rule_.predict(readings)
        built = finite_array(readings, "the readings", 2)
        indices = indices_among(labels, self.classes_)
        if len(indices) != len(built) or len(np.unique(indices)) < 2:
            raise InputError(
                "Give one label for each reading, and readings of two classes or more."
            )
        expected = self._measure(self.class_means_)
        self.rule_, drift, self.recalibration_ = recalibrated(
            self.rule_, expected, self.priors_, built, indices, self.false_rejection
        )
        self.drift_ = drift.after(self.drift_)
        return self


class _PendingSensor(Sensor):
    """`sensor_` after `partial_fit`. Using it runs the design; asking if it exists does not."""

    def __init__(self, classifier: CompressiveClassifier) -> None:
        self._classifier = classifier

    def __getattr__(self, name: str) -> Any:
        if name not in ("patterns", "instrument", "exposures"):
            raise AttributeError(name)
        self._classifier.rule_  # noqa: B018
        vars(self).update(vars(self._classifier.sensor_))
        return vars(self)[name]
