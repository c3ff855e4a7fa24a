from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax
from synthetic import random_perceptron

from tasksense import InputError
from tasksense.rules.decision import DecisionRule
from tasksense.rules.drift import Drift


def by_formula(network, readings):
    values = (readings - network.origin) @ network.whitener.T
    for layer in network.first, network.second:
        values = np.maximum(values @ layer[:-1] + layer[-1], 0)
    return values @ network.slopes.T + network.offsets


@pytest.mark.parametrize("seed", range(12))
def test_the_scores_are_those_of_the_formula_at_any_size(seed):
    rng = np.random.default_rng(seed)
    size, wide, narrow, n_classes = rng.integers(2, [40, 130, 70, 45])
    network = random_perceptron(rng, size, (wide, narrow), n_classes, origin=1e7)
    readings = 1e7 + rng.normal(size=(rng.choice([1, 3, 33, 2000]), size))
    expected = by_formula(network, readings)
    np.testing.assert_allclose(network.class_scores(readings), expected, atol=1e-4)
    rule = DecisionRule(network, 0.5)
    np.testing.assert_allclose(rule.predict_proba(readings), softmax(expected / 2, 1), atol=1e-4)
    np.testing.assert_array_equal(rule.predict(readings), expected.argmax(axis=1))


def test_a_drift_is_carried_and_a_class_can_be_ruled_out():
    rng = np.random.default_rng(0)
    network, readings = random_perceptron(rng), 3 * rng.normal(size=(500, 3))
    drift = Drift(np.eye(3) + 0.3 * rng.normal(size=(3, 3)), rng.normal(size=3))
    carried = network.carried(drift).class_scores(drift.apply(readings))
    np.testing.assert_allclose(carried, by_formula(network, readings), atol=1e-4)
    common = np.bincount(network.decide(readings)).argmax()
    assert common not in network.ruling_out(np.arange(4) == common).decide(readings)


@pytest.mark.parametrize("broken", [np.nan, np.inf, -np.inf, 1e300])
def test_a_reading_that_cannot_be_scored_is_refused(broken):
    rule = DecisionRule(random_perceptron(np.random.default_rng(0)))
    with pytest.raises(InputError, match=r"NaN|too large"):
        rule.predict_proba([[0, 0, 0], [1, broken, 1]])


@pytest.mark.parametrize("name", ["first", "second", "slopes", "whitener", "origin", "offsets"])
def test_stored_arrays_that_do_not_fit_are_refused(name):
    network = random_perceptron(np.random.default_rng(0))
    network.check(4, 3)
    with pytest.raises(InputError, match="do not fit"):
        replace(network, **{name: getattr(network, name)[1:]}).check(4, 3)
