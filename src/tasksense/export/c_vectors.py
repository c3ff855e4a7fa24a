"""The test vectors that exported C checks itself on."""

from typing import Any

import numpy as np

from tasksense.core.rule import REJECTED, DecisionRule
from tasksense.fitted.parts import Classifier, sensor_of

_N_READINGS, _N_RUNS = 24, 8


def fixed_vectors(rule: DecisionRule) -> dict[str, Any]:
    """Readings at the classes, between them and far outside, none of them near a tie."""
    rng = np.random.default_rng(0)
    centres = rule.scores.centres
    starts, ends = centres[rng.integers(len(centres), size=(2, 8 * _N_READINGS))]
    shares = np.resize([0.0, 0.2, 0.45, 0.0, 0.35, -3.0], (len(starts), 1))
    readings = starts + shares * (ends - starts)
    nudges = 1e-4 * np.ptp(centres, axis=0) * rng.normal(size=(4, *readings.shape))
    decisions, probabilities = rule.predict(readings), rule.predict_proba(readings)
    changes = sum(
        (rule.predict(nearby) != decisions)
        | (np.abs(rule.predict_proba(nearby) - probabilities).max(axis=1) > 0.01)
        for nearby in (*(readings + nudges), *(readings - nudges))
    )
    kept = np.argsort(changes, kind="stable")[:_N_READINGS]
    return {
        "readings": readings[kept],
        "decisions": decisions[kept],
        "probabilities": probabilities[kept],
    }


def adaptive_vectors(classifier: Classifier) -> dict[str, Any]:
    """Whole runs on noisy readings of the class means, their steps listed end to end."""
    from tasksense.adaptive.simulation import draw_step

    rng, policy = np.random.default_rng(0), classifier.policy_
    means = classifier.class_means_[np.arange(_N_RUNS) % policy.n_classes]
    indices = {label: index for index, label in enumerate(classifier.classes_.tolist())}
    names = ("patterns", "readings", "lengths", "decisions", "probabilities")
    vectors: dict[str, list[Any]] = {name: [] for name in names}
    for rates in sensor_of(classifier).rates(means):
        run = classifier.start()
        while not run.done:
            pattern = run.pattern_index
            (reading,) = draw_step(policy, rates[None], np.array([pattern]), run.n_steps, rng)
            run.update(reading)
            vectors["patterns"].append(pattern)
            vectors["readings"].append(reading)
        vectors["lengths"].append(run.n_steps)
        vectors["decisions"].append(indices.get(run.label, REJECTED))
        vectors["probabilities"].append(run.probabilities)
    return {name: np.array(values) for name, values in vectors.items()}
