"""The larger rule, on classes that a few Gaussians cannot model."""

from copy import copy

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from tasksense import CompressiveClassifier, InputError, Instrument, compare_designs, load
from tasksense.training import trainer


def ripples(count, seed):
    """Smooth pictures with four causes, whose classes lie in curved layers."""
    fixed, rng = np.random.default_rng(7), np.random.default_rng(seed)
    modes = gaussian_filter(fixed.normal(size=(4, 10, 10)), (0, 1, 1)).reshape(4, -1)
    causes = rng.uniform(-1, 1, (count, 4))
    y = (np.sin(causes @ fixed.normal(size=(4, 8)) * 3) @ fixed.normal(size=(8, 3))).argmax(axis=1)
    return 3 + causes @ modes + 0.02 * rng.normal(size=(count, 100)), y


DATA, NEW = ripples(4000, 0), ripples(4000, 1)
QUIET = Instrument(noise_variance=1e-4)


def fitted(instrument=QUIET, **settings):
    return CompressiveClassifier(14, instrument, 0, **settings).fit(*DATA)


@pytest.fixture(scope="module")
def network():
    return fitted()


@pytest.mark.parametrize(
    "instrument",
    [QUIET, Instrument("binary", shot_noise=True, photons=1e9), Instrument("select", 1e-4)],
    ids=lambda instrument: instrument.patterns,
)
def test_it_is_taken_where_it_beats_the_mixtures(instrument, monkeypatch):
    larger = fitted(instrument)
    monkeypatch.setattr(trainer, "best_perceptron", lambda *_: None)
    assert larger.rule_.scores.kind == "perceptron"
    assert 1 - larger.score(*NEW) < 0.8 * (1 - fitted(instrument).score(*NEW))


def test_it_is_not_taken_for_gaussian_classes():
    y = np.arange(4000) % 3
    X = np.random.default_rng(0).normal(size=(4000, 20)) + 2 * np.eye(3, 20)[y]
    assert CompressiveClassifier(14, QUIET, 0).fit(X, y).rule_.scores.kind == "components"


def test_it_is_calibrated_and_rejects_only_absurd_readings(network):
    readings = network.sensor_.read(NEW[0], 0)
    shares = network.predict_proba_readings(readings)
    right = np.mean(shares.argmax(axis=1) == NEW[1])
    assert shares.max(axis=1).mean() == pytest.approx(right, abs=0.04)
    assert np.mean(network.predict_readings(readings) == -1) < 0.001
    assert (network.predict_readings(1000 * readings) == -1).all()


def test_it_is_saved_whole_and_repeats_on_any_number_of_cores(network, tmp_path, monkeypatch):
    network.save(tmp_path / "model.npz")
    expected = network.predict_proba(NEW[0])
    np.testing.assert_array_equal(load(tmp_path / "model.npz").predict_proba(NEW[0]), expected)
    monkeypatch.setattr("tasksense.core.jit.thread_count", lambda: 1)
    np.testing.assert_array_equal(fitted().predict_proba(NEW[0]), expected)


def test_it_follows_priors_and_costs(network):
    def missed(classifier, label):
        return np.mean(classifier.predict(NEW[0][NEW[1] == label]) != label)

    costs = [[0, 6, 6], [1, 0, 1], [1, 1, 0]]
    wary = CompressiveClassifier(14, QUIET, 0, costs=costs, false_rejection=0.01)
    wary, without = wary.fit(*ripples(8000, 0)), fitted(priors=[0.7, 0.3, 0])
    assert {wary.rule_.scores.kind, without.rule_.scores.kind} == {"perceptron"}
    decisions = wary.predict(NEW[0])
    assert np.mean(decisions == -1) == pytest.approx(0.01, abs=0.008)
    assert np.mean(decisions[NEW[1] == 0] > 0) < missed(network, 0) / 2
    assert missed(without, 2) == 1
    assert missed(without, 0) < missed(network, 0) / 2


def test_it_is_recalibrated(network):
    built = network.sensor_.read(NEW[0], 0) * np.resize([0.9, 1.1], 14) + 0.3
    assert np.mean(network.predict_readings(built) != NEW[1]) > 0.6
    mended = copy(network).recalibrate(built[:2000], NEW[1][:2000])
    after = np.mean(mended.predict_readings(built[2000:]) != NEW[1][2000:])
    assert after < 1.1 - network.score(*NEW)


def test_its_held_out_error_is_that_on_new_signals(network):
    found = compare_designs(network, *DATA, baselines=(), random_state=0, effort=1.0)
    ((estimate,),) = (curve.values() for curve in found.errors.values())
    # The folds train on two thirds of the signals, so they err on the safe side.
    assert estimate.value / 1.6 < 1 - network.score(*NEW) < estimate.high


@pytest.mark.parametrize("false_rejection", [None, 0.05])
@pytest.mark.parametrize("cap", [750, 2500])
def test_a_cap_holds_for_the_rule_and_its_gate(cap, false_rejection):
    capped = fitted(max_parameters=cap, false_rejection=false_rejection)
    assert cap / 3 < capped.rule_.n_parameters <= cap


def test_a_cap_below_the_smallest_rule_is_refused_with_its_size():
    with pytest.raises(InputError, match="has 374 parameters"):
        fitted(max_parameters=373)
