"""Many fixed designs for one data set, sharing its statistics."""

from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike

from tasksense.core.arrays import amount
from tasksense.core.drift import Drift
from tasksense.core.instrument import Instrument
from tasksense.core.labels import cost_matrix
from tasksense.core.linalg import one_blas_thread
from tasksense.core.progress import Progress, stage
from tasksense.core.rule import DecisionRule
from tasksense.core.sensor import Sensor
from tasksense.designs.learning import learn
from tasksense.designs.methods import method_named, with_sign_rule
from tasksense.designs.request import check_measurements, check_size
from tasksense.designs.workspace import Brief
from tasksense.estimators.batches import TrainingData
from tasksense.estimators.groundwork import Groundwork, instrument_of
from tasksense.fitting.noise_floor import with_floor
from tasksense.fitting.rejection import check_rate, fit_gate
from tasksense.fitting.spikes import SpikeLimit

if TYPE_CHECKING:
    from tasksense.estimators.compressive import CompressiveClassifier


class Study:
    """What `CompressiveClassifier.study` returns."""

    def __init__(self, template: "CompressiveClassifier", data: TrainingData) -> None:
        self.template = template
        self._rate = check_rate(template.false_rejection)
        self._ground = Groundwork.of(template, data, reserve=self._rate is not None)
        self._fold_sensors: WeakKeyDictionary[CompressiveClassifier, list[Sensor]] = (
            WeakKeyDictionary()
        )

    def fit(
        self,
        n_measurements: int | None = None,
        instrument: Instrument | None = None,
        method: str | None = None,
        start: "CompressiveClassifier | None" = None,
        effort: float = 1.0,
        progress: Progress | None = None,
        costs: ArrayLike | None = None,
    ) -> "CompressiveClassifier":
        """A new fitted classifier, with the template's settings except for those given.

        `start`, an earlier result of this study, is where the search for patterns begins.
        `effort` scales the number of training steps. `costs` steer the bound and the decisions,
        but the signals keep the weights that the template's costs gave them.
        """
        given = {
            "n_measurements": n_measurements,
            "instrument": instrument,
            "method": method,
            "costs": costs,
        }
        classifier = copy(self.template)
        classifier.set_params(**{name: value for name, value in given.items() if value is not None})
        neighbours = None if start is None else self._fold_sensors.get(start)
        self.fit_into(classifier, neighbours, effort, progress)
        return classifier

    def fit_into(
        self,
        classifier: "CompressiveClassifier",
        neighbours: list[Sensor] | None = None,
        effort: float = 1.0,
        progress: Progress | None = None,
    ) -> None:
        ground, report = self._ground, stage(progress)
        costs = cost_matrix(classifier.costs, len(ground.priors))
        instrument = ground.resolve(instrument_of(classifier))
        size = check_measurements(classifier.n_measurements, instrument, len(ground.passed))
        check_size(len(ground.priors), size)
        rng = np.random.default_rng([ground.seed, size])
        effort, floor = (
            amount(effort, "effort", positive=True),
            ground.noise_floor(instrument, size),
        )
        assumed = replace(with_floor(instrument, floor), response=None)
        with one_blas_thread():
            method = method_named(classifier.method)
            brief = Brief(size, assumed, rng, costs, effort)
            learnt = learn(ground.evidence, brief, method, neighbours, report)
            scores = learnt.scores.shifted(-np.log(ground.stakes) / learnt.sharpness)
            scores = scores.ruling_out(ground.priors == 0)
            tail = learnt.held_out_tail
            gate = fit_gate(ground.evidence, learnt.sensor, scores, tail, self._rate, rng)
        ground.describe(classifier, floor, classifier.reject_label)
        patterns = with_sign_rule(learnt.sensor)
        signs = np.where(np.einsum("mn,mn->m", patterns, learnt.sensor.patterns) < 0, -1.0, 1.0)
        rule = DecisionRule(scores, learnt.sharpness, costs, gate)
        classifier.sensor_ = Sensor(patterns, instrument, learnt.sensor.exposures)
        classifier.rule_ = rule.carried(Drift(np.diag(signs), np.zeros(size)))
        classifier.drift_ = Drift.none(size)
        self._fold_sensors[classifier] = learnt.fold_sensors
        report(1.0)

    @property
    def spike_limit(self) -> SpikeLimit | None:
        return self._ground.spike_limit
