"""Adaptive sensing as a scikit-learn classifier."""

from typing import Any

from numpy.typing import ArrayLike

from tasksense.adaptive.policy import Policy
from tasksense.adaptive.simulation import trace
from tasksense.adaptive.stopping import CostCurve, cost_curve, unhurried
from tasksense.adaptive.training import Stopping, train
from tasksense.core.arrays import Seed, generator
from tasksense.core.estimate import Estimate
from tasksense.core.labels import indices_among
from tasksense.core.progress import Progress, stage
from tasksense.data.batches import TrainingData
from tasksense.estimators.base import SensingClassifier
from tasksense.hardware.instrument import Instrument
from tasksense.model.variation import Variation
from tasksense.runtime.adaptive import AdaptiveModel, Outcomes
from tasksense.runtime.runs import Run
from tasksense.training.rejection import check_rate
from tasksense.training.training_set import TrainingSet


class AdaptiveClassifier(SensingClassifier[AdaptiveModel]):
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

    _kind, _scored_decisions = AdaptiveModel, 2000
    policy_: Policy
    error_: Estimate
    mean_cost_: float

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

    def start(self) -> Run:
        """A new run, for one signal."""
        return self._model.start()

    def simulate(self, X: ArrayLike, random_state: Seed = None) -> Outcomes:
        """One run on each full signal of X (n, N), through the instrument's noise."""
        return self._model.simulate(self._signals(X), random_state)

    def outcomes(self, X: ArrayLike) -> Outcomes:
        """One run on each full signal, measured without noise."""
        return self._model.outcomes(self._signals(X))

    def cost_curve(self, X: ArrayLike, y: ArrayLike, random_state: Seed = None) -> CostCurve:
        """Error against mean cost as the stopping rule is relaxed: held-out if the signals are."""
        rates, labels = self._repeated(X, indices_among(y, self.classes_))
        patient = unhurried(self.policy_)
        return cost_curve(patient, trace(patient, rates, generator(random_state)), labels)

    def _learn(self, data: TrainingData, progress: Progress | None) -> TrainingSet:
        rate = check_rate(self.false_rejection)
        stopping = Stopping(self.mean_cost, self.target_error, bool(self.branching), rate)
        prepared = self._training_set(data, reserve=True)
        instrument, description = prepared.resolve(self._instrument), self._description(prepared)
        stopping.check(instrument)
        trained = train(prepared, instrument, stopping, stage(progress))
        self._model = AdaptiveModel(
            **description,
            noise_floor_=trained.noise_floor,
            policy_=trained.policy,
            error_=trained.error,
            mean_cost_=trained.mean_cost,
            n_held_out_=prepared.reserve.n_groups if prepared.reserve else 0,
        )
        return prepared
