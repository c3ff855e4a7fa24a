"""Adaptive sensing as a scikit-learn classifier."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from tasksense.adaptive.simulation import trace
from tasksense.adaptive.stopping import CostCurve, cost_curve, unhurried
from tasksense.adaptive.training import Goal, train
from tasksense.core.arrays import Array, Seed, generator
from tasksense.core.instrument import Instrument
from tasksense.core.labels import indices_among
from tasksense.core.linalg import one_blas_thread
from tasksense.core.progress import Progress, stage
from tasksense.estimators.base import SensingClassifier, repeated
from tasksense.estimators.batches import TrainingData
from tasksense.estimators.groundwork import Groundwork, instrument_of
from tasksense.fitted.adaptive import AdaptiveModel
from tasksense.fitted.runs import Run
from tasksense.fitting.noise_floor import with_floor
from tasksense.fitting.rejection import check_rate
from tasksense.fitting.spikes import SpikeLimit
from tasksense.fitting.variation import Variation

_SCORED_DECISIONS = 2000


class AdaptiveClassifier(SensingClassifier, AdaptiveModel):
    """Chooses each pattern from the readings so far, and stops when it is sure enough.

    A quarter of the signals is kept out of the design, to calibrate when runs stop.

    Parameters
    ----------
    instrument
        The hardware. Its `total_time`, if any, caps each run; so do 64 steps.
    mean_cost
        The mean number of patterns in a run or, with a total time, the mean time.
    target_error
        The error rate to reach at the least mean cost. Set this or `mean_cost`.
    branching
        False plays one fixed order of patterns, and only stops early.
    random_state, priors, variation, signal_noise, false_rejection, reject_label
        As for `CompressiveClassifier`.

    Attributes
    ----------
    patterns_ : (P, N)
        The bank, to load into the device beforehand. Real patterns have unit power each.
    exposures_ : (T,)
        The exposure of each step.
    error_ : Estimate
    mean_cost_ : float
        Both from the runs that calibrated the stopping rule, rejections aside.
    n_held_out_ : int
        The independent samples behind those runs, once repeat scans are counted as one.
    noise_floor_, set_aside_
        As for `CompressiveClassifier`.
    policy_ : Policy

    Examples
    --------
    >>> rates = [[900.0, 100.0, 500.0], [100.0, 900.0, 500.0]]
    >>> mirrors = Instrument("binary", shot_noise=True, total_time=0.1)
    >>> run = AdaptiveClassifier(mirrors, 0.02, random_state=0).fit(rates, ["a", "b"]).start()
    >>> while not run.done:
    ...     pattern, exposure = run.request()
    ...     run.update(exposure * pattern @ rates[1])
    >>> run.label
    'b'
    """

    _learnt = ("policy_",)

    def __init__(
        self,
        instrument: Instrument | None = None,
        mean_cost: float | None = None,
        random_state: Seed = None,
        *,
        target_error: float | None = None,
        branching: bool = True,
        priors: Any = None,
        variation: Variation | None = None,
        signal_noise: ArrayLike | None = None,
        false_rejection: float | None = None,
        reject_label: Any = None,
    ) -> None:
        self.instrument = instrument
        self.mean_cost = mean_cost
        self.random_state = random_state
        self.target_error = target_error
        self.branching = branching
        self.priors = priors
        self.variation = variation
        self.signal_noise = signal_noise
        self.false_rejection = false_rejection
        self.reject_label = reject_label

    def _learn(self, data: TrainingData, progress: Progress | None) -> SpikeLimit | None:
        rate = check_rate(self.false_rejection)
        goal = Goal(self.mean_cost, self.target_error, bool(self.branching), rate)
        ground = Groundwork.of(self, data, reserve=True)
        instrument = ground.resolve(instrument_of(self))
        goal.check(instrument)
        floor = ground.noise_floor(instrument, 1)
        ground.describe(self, floor, self.reject_label)
        rng, assumed = np.random.default_rng(ground.seed), with_floor(instrument, floor)
        plain, absent = replace(assumed, response=None), ground.priors == 0
        with one_blas_thread():
            trained = train(ground.evidence, plain, goal, rng, stage(progress), absent)
        self.error_, self.mean_cost_ = trained.error, trained.mean_cost
        self.n_held_out_ = ground.evidence.reserve.n_groups if ground.evidence.reserve else 0
        self.policy_ = replace(trained.policy, instrument=assumed)
        return ground.spike_limit

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "policy_")

    def start(self) -> Run:
        """A new run, for one signal."""
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        return super().start()

    def cost_curve(self, X: ArrayLike, y: ArrayLike, random_state: Seed = None) -> CostCurve:
        """Error against mean cost as the stopping rule is relaxed: held-out if the signals are."""
        labels, instrument = indices_among(y, self.classes_), self.policy_.instrument
        rates, labels = repeated(self._rates(X), labels, instrument, _SCORED_DECISIONS)
        patient = unhurried(self.policy_)
        return cost_curve(patient, trace(patient, rates, generator(random_state)), labels)

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Accuracy on full signals through the instrument's noise, over many draws of it."""

        def decide(many: Array, rng: np.random.Generator) -> np.ndarray:
            return self._outcomes(many, rng).labels

        return self._accuracy(self._rates(X), y, sample_weight, _SCORED_DECISIONS, decide)
