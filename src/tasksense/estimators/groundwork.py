"""A data set made ready once, for any number of fits."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from tasksense.core.arrays import Array, finite_array, generator
from tasksense.core.class_model import check_light
from tasksense.core.errors import InputError
from tasksense.core.instrument import Instrument
from tasksense.core.labels import (
    check_class_count,
    class_priors,
    cost_matrix,
    regrets,
    reject_label,
)
from tasksense.core.linalg import one_blas_thread
from tasksense.estimators.base import SensingClassifier
from tasksense.estimators.batches import TrainingData
from tasksense.fitting.evidence import Evidence
from tasksense.fitting.noise_floor import noise_floor
from tasksense.fitting.reduction import Reduction
from tasksense.fitting.spikes import SpikeLimit
from tasksense.fitting.variation import Variation

_LEAST_WEIGHT = 1e-9  # of a class with a prior of zero, which is ruled out after training


@dataclass(frozen=True, eq=False)
class Groundwork:
    """The settings that every fit shares, checked, with the evidence that they lead to.

    Training weighs class i by priors_i * stakes_i, where a stake is the mean cost of missing it.
    The samples of `evidence` are the signals times `passed` (N,): response and usable features.
    """

    data: TrainingData
    priors: Array
    stakes: Array
    passed: Array
    evidence: Evidence
    seed: int
    spike_limit: SpikeLimit | None

    @classmethod
    def of(cls, settings: Any, data: TrainingData, reserve: bool) -> "Groundwork":
        """`settings` is an estimator. With `reserve`, some signals are kept out of all fitting."""
        check_class_count(len(data.classes))
        summary, spiked, limit = data.summary.without_spikes()
        data = TrainingData(data.classes, summary, np.union1d(data.set_aside, spiked))
        statistics = summary.statistics
        if not statistics.counts.all():
            missing = data.classes[statistics.counts == 0].tolist()
            raise InputError(f"No signals of {missing} have been given yet. Give some first.")
        if (statistics.means == statistics.means[0]).all() and not statistics.squares.any():
            raise InputError(
                "The signals are all the same. Check that these are the right columns."
            )
        n_features = statistics.means.shape[1]
        priors = class_priors(settings.priors, data.classes, statistics.counts)
        costs = cost_matrix(getattr(settings, "costs", None), len(priors))
        stakes = np.ones(len(priors))
        if costs is not None:
            regret = regrets(costs).sum(axis=1)
            stakes = np.maximum(regret / regret.max(), 0.01)
        if not isinstance(settings.variation, Variation | None):
            raise InputError("variation must be a Variation, such as Variation(brightness=0.3).")
        passed = _passed(instrument_of(settings), n_features)
        noise = _signal_noise(settings.signal_noise, n_features) * passed**2
        rng = generator(settings.random_state)
        reduction = Reduction.of(data.summary, passed, settings.variation, rng)
        with one_blas_thread():
            weights = np.maximum(priors, _LEAST_WEIGHT) * stakes
            weights /= weights.sum()
            evidence = Evidence.of(reduction, weights, noise, rng, reserve)
        return cls(data, priors, stakes, passed, evidence, int(rng.integers(2**63)), limit)

    def resolve(self, instrument: Instrument) -> Instrument:
        """The instrument in absolute units, once it is known to suit these signals."""
        statistics = self.data.summary.statistics
        if not np.array_equal(_passed(instrument, len(self.passed)), self.passed):
            raise InputError("This instrument has another response or `off`. Start a new study.")
        if instrument.shot_noise:
            used = self.passed > 0
            check_light(
                np.stack([statistics.lowest[used], statistics.means.max(axis=0)[used]]), "signals"
            )
        return instrument.resolved(*statistics.moments(self.priors))

    def noise_floor(self, instrument: Instrument, n_measurements: int) -> float:
        """For a resolved instrument. Classes with no spread have only the stated noise to go by."""
        if not self.evidence.whole.within.any():
            return 0.0
        mean, variance = self.data.summary.statistics.moments(self.priors, self.passed)
        return noise_floor(instrument, n_measurements, mean, variance)

    def describe(self, classifier: SensingClassifier, floor: float, wanted_label: Any) -> None:
        """Set the fitted attributes that tell of the classes and the signals."""
        statistics, classes = self.data.summary.statistics, self.data.classes
        classifier.classes_, classifier.priors_ = classes, self.priors
        classifier.class_counts_, classifier.class_means_ = statistics.counts, statistics.means
        classifier.reject_label_ = reject_label(wanted_label, classes)
        classifier.noise_floor_, classifier.set_aside_ = floor, self.data.set_aside
        seed = classifier.random_state
        classifier.noise_seed_ = int(seed) if isinstance(seed, Integral) else 0


def instrument_of(settings: Any) -> Instrument:
    instrument = Instrument() if settings.instrument is None else settings.instrument
    if not isinstance(instrument, Instrument):
        raise InputError(f"instrument must be an Instrument, not {instrument!r}.")
    return instrument


def _passed(instrument: Instrument, n_features: int) -> Array:
    instrument.check_features(n_features)
    passed = instrument.passed(n_features)
    if not passed.any():
        raise InputError("Every feature is off or has no response. Leave at least one in use.")
    return passed


def _signal_noise(variance: Any, n_features: int) -> Array:
    noise = finite_array(np.atleast_1d(0.0 if variance is None else variance), "signal_noise", 1)
    if len(noise) not in (1, n_features) or (noise < 0).any():
        raise InputError(
            f"signal_noise must be one variance, or one for each of {n_features} features."
        )
    return np.broadcast_to(noise, n_features)
