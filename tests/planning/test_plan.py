"""Whole plans, on problems whose answer is known."""

import pickle
import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import norm

from tasksense import (
    ClassModel,
    CompressiveClassifier,
    InputError,
    Instrument,
    Variation,
    load,
    plan,
)
from tasksense.planning import compare_designs

QUIET = Instrument(noise_variance=0.01)
QUICK = {"random_state": 0, "baselines": (), "n_folds": 2, "max_measurements": 2, "effort": 0.1}


def blobs(means, counts, seed=0):
    means = np.asarray(means, float)
    y = np.repeat(np.arange(len(means)), counts)
    return means[y] + np.random.default_rng(seed).standard_normal((len(y), means.shape[1])), y


def two_classes(gap, counts, seed=0):
    return blobs([[0, 0, 0], [gap, 0, 0]], counts, seed)


def class_errors(classifier, X, y):
    wrong = classifier.predict_readings(classifier.sensor_.read(X, 1)) != y
    return np.bincount(y, wrong) / np.bincount(y)


@pytest.fixture(scope="module")
def corners():
    """Each of three features halves the classes, so one reading a feature is needed."""
    means = 8 * np.array([[i % 2, i // 2 % 2, i // 4, 0, 0, 0] for i in range(8)])
    X, y = blobs(means, 40)
    return X, y, plan(X, y, 0.05, Instrument("select", 0.01), random_state=0, n_folds=2, effort=0.1)


def test_it_finds_the_least_count_and_returns_its_classifier(corners, tmp_path):
    X, y, result = corners
    assert result.n_measurements == result.amount == 3
    assert result.error.kind == "held-out" and result.error.high <= 0.05 < result.curve[2].low
    assert sorted(result.classifier.patterns_.argmax(axis=1)) == [0, 1, 2]
    result.classifier.save(tmp_path / "model.npz")
    assert load(tmp_path / "model.npz").score(X, y) > 0.98


def test_baselines_and_theory_stand_beside_the_curve(corners):
    result = corners[2]
    assert list(result.curves) == ["designed", "random", "pca", "lda"]
    assert all(3 in curve for curve in result.curves.values())
    assert result.theory.bounds[3].upper < 0.01 < 0.05 < result.theory.bounds[2].lower < 0.5
    assert str(result).startswith("With 3 measurements the target of 5% error is met")
    assert "<table>" in result._repr_html_()
    assert str(pickle.loads(pickle.dumps(result))) == str(result)


def test_the_recorded_settings_repeat_an_unseeded_run():
    X, y = two_classes(3, 60)
    first = plan(X, y, 0.2, Instrument(snr_db=10), **QUICK | {"random_state": None})
    again = plan(X, y, **first.settings)
    assert again.error == first.error
    np.testing.assert_array_equal(
        again.nearest_classifier.patterns_, first.nearest_classifier.patterns_
    )


def test_shuffled_labels_are_out_of_reach():
    X, y = blobs(4 * np.eye(3, 60), 30)
    result = plan(X, np.random.default_rng(1).permutation(y), 0.3, QUIET, **QUICK)
    assert result.n_measurements is None and result.classifier is None
    assert result.obstacle.cause == "no signal" and result.error.value > 0.5


@pytest.mark.parametrize("jitter", [0.0, 0.01])
def test_labels_that_only_repeats_could_teach_are_out_of_reach(jitter):
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(30), 6)
    X = rng.standard_normal((30, 60))[groups] + jitter * rng.standard_normal((180, 60))
    for marks in (groups, None):
        result = plan(X, groups % 2, 0.2, QUIET, marks, **QUICK)
        assert not result.is_met and "over 30 independent" in result.evidence
        assert ("Repeat scans were found" in str(result)) == (jitter > 0 and marks is None)


def test_too_few_signals_and_how_many_would_do():
    result = plan(*two_classes(20, 15), 0.02, QUIET, **QUICK)
    assert result.error.value == 0 and result.obstacle.cause == "too few signals"
    needed = result.obstacle.signals_needed
    assert 183 <= needed <= 220  # log(0.025) / log(0.98) signals without a mistake
    assert plan(*two_classes(20, needed // 2), 0.02, QUIET, **QUICK).n_measurements == 1


def test_one_signal_a_class_cannot_be_tested():
    X = np.random.default_rng(0).random((5, 40))
    result = plan(X, list("abcde"), 0.05, QUIET)
    assert result.obstacle.cause == "too few signals" and "too few to hold any out" in str(result)
    comparison = compare_designs(CompressiveClassifier(2, QUIET), X, list("abcde"))
    assert not comparison.errors and "too few to hold any out" in str(comparison)


def test_it_blames_the_noise():
    result = plan(*two_classes(8, 100), 0.05, Instrument(noise_variance=100), **QUICK)
    assert result.obstacle.cause == "noise" and result.obstacle.without_noise.value < 0.03


def test_it_blames_the_limit_on_measurements(corners):
    result = plan(*corners[:2], 0.05, Instrument("select", 0.01), **QUICK)
    assert result.obstacle.cause == "too few measurements"


def test_a_baseline_that_meets_the_target_is_named():
    X, y = blobs([[0] * 5, [8] + [0] * 4], 150)
    X[:, 1] *= 20
    settings = QUICK | {"method": "pca", "baselines": ("lda",), "max_measurements": 1}
    result = plan(X, y, 0.05, QUIET, **settings)
    assert not result.is_met and any("method 'lda'" in note for note in result.notes)
    assert result.obstacle.all_features.value <= result.curves["lda"][1].value


def test_the_error_includes_the_stated_variation():
    """Levels 1 and 1.5, each within 30%, overlap from 1.05 to 1.3, where the first is likelier."""
    y = np.arange(400) % 2
    X = (1 + y[:, None] / 2) + 1e-3 * np.random.default_rng(0).standard_normal((400, 1))
    instrument, variation = Instrument(noise_variance=1e-6), Variation(brightness=0.3)
    result = plan(X, y, 0.05, instrument, variation=variation, **QUICK)
    classifier = CompressiveClassifier(1, instrument, 0, variation=variation)
    compared = compare_designs(classifier, X, y, baselines=())
    assert not result.is_met
    for error in (result.error, compared.own[1]):
        assert error.value == pytest.approx(0.25 / 0.9 / 2, abs=0.03)


def test_it_names_the_classes_that_overlap():
    X, y = blobs([[0, 0, 0], [9, 0, 0], [9, 0.5, 0]], 100)
    result = plan(X, np.array(["ash", "elm", "oak"])[y], 0.05, QUIET, **QUICK)
    assert (result.obstacle.cause, result.obstacle.pair) == ("overlap", ("elm", "oak"))
    assert result.obstacle.all_features.value == pytest.approx(2 / 3 * norm.sf(0.25), abs=0.06)


def test_the_classifier_follows_the_metric():
    X, y = two_classes(2, [1900, 100])
    fresh = two_classes(2, 5000, seed=1)
    overall = plan(X, y, 0.08, QUIET, **QUICK)
    assert class_errors(overall.classifier, *fresh)[1] > 0.5
    assert any("Guessing" in note for note in overall.notes)
    for wanted in ({"metric": "balanced"}, {"costs": [[0, 1 / 1.9], [10, 0]]}):
        errors = class_errors(plan(X, y, 0.3, QUIET, **wanted, **QUICK).classifier, *fresh)
        assert errors == pytest.approx([norm.sf(1)] * 2, abs=0.06)


def test_a_worst_class_target_evens_out_the_classes():
    """The middle class errs on both sides: 32% under equal priors, 23% at best."""
    means = [[-2, 0], [0, 0], [2, 0]]
    result = plan(*blobs(means, 1500), 0.28, QUIET, metric="worst", **QUICK)
    assert class_errors(result.classifier, *blobs(means, 10_000, seed=1)).max() < 0.26


def test_the_most_noise_on_data_is_near_the_closed_form():
    settings = QUICK | {"max_measurements": None, "solve_for": "noise", "n_measurements": 1}
    result = plan(*two_classes(8, 1500), 0.1, Instrument(), **settings)
    exact = (4 / norm.isf(0.1)) ** 2 - 1
    assert 0.75 * exact < result.amount <= exact
    assert result.classifier.sensor_.instrument.noise_variance == result.amount


@pytest.mark.parametrize("target", [0.05, 1e-9])
def test_the_least_time_for_a_class_model_is_near_the_closed_form(target):
    model = ClassModel.from_factors(np.zeros((2, 2, 1)), [[0, 0], [2, 0]])
    settings = {"solve_for": "time", "n_measurements": 1, "baselines": (), "random_state": 0}
    result = plan(model, None, target, Instrument(noise_variance=1), **settings)
    assert norm.isf(target) <= result.amount <= 1.13 * norm.isf(target)
    assert result.error.kind == "model estimate"
    for variance, estimate in result.noise_curve.items():
        assert estimate.value == pytest.approx(norm.sf(result.amount / variance**0.5), rel=0.1)


def test_a_class_model_with_a_worst_class_target():
    model = ClassModel.from_factors(np.zeros((3, 2, 1)), [[-2, 0], [0, 0], [2, 0]], floors=1)
    result = plan(model, list("abc"), 0.26, QUIET, metric="worst", random_state=0, baselines=())
    assert result.n_measurements == 1
    assert set(result.classifier.predict_readings([[-9], [0], [9]])) == set("abc")


def test_adaptive_sensing_reaches_the_fixed_error_in_less_time():
    X, y = blobs([[100, 200], [200, 200]], 300)
    counter = Instrument("binary", shot_noise=True, total_time=0.2)
    result = plan(X, y, 0.1, counter, adaptive=True, **QUICK)
    times = sorted(result.adaptive)
    assert times[-1] <= 0.2 and result.adaptive[times[0]].low > 3 * result.error.value
    # Stopping early saves time; no rule can err less than one that reads the whole 0.2.
    assert result.adaptive[max(t for t in times if t < 0.15)].value < 1.3 * result.error.value
    assert min(error.high for error in result.adaptive.values()) > norm.sf(1.85)


def test_designs_are_compared_on_held_out_signals():
    X, y = blobs([[0] * 10, [4] + [0] * 9], 300)
    X[:, 1] *= 10  # what PCA will follow
    found = compare_designs(CompressiveClassifier(1, QUIET, 0), X, y, baselines=("pca", "lda"))
    assert found.own[1].low < norm.sf(2) < found.own[1].high
    assert found.errors["lda"][1].value < 0.05 and found.errors["pca"][1].value > 0.4


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"target_error": 5}, "0.05"),
        ({"target_error": float("nan")}, "target_error"),
        ({"y": None}, "label"),
        ({"y": [0] * 20}, "one class"),
        ({"X": np.full((20, 3), np.nan)}, "NaN"),
        ({"instrument": "binary"}, "Instrument"),
        ({"groups": [1, 2]}, "one group for each"),
        ({"positions": [[0, 0]]}, "one position for each"),
        ({"buffer": 2}, "positions"),
        ({"metric": "f1"}, "metric"),
        ({"metric": "cost"}, "costs"),
        ({"metric": "balanced", "priors": [1, 2]}, "priors"),
        ({"solve_for": "time"}, "n_measurements"),
        ({"n_measurements": 2}, "solve_for"),
        ({"solve_for": "time", "n_measurements": 1, "instrument": Instrument()}, "noise"),
        ({"baselines": ["best"]}, "method"),
    ],
)
def test_bad_input_is_named(change, words):
    X, y = two_classes(3, 10)
    with pytest.raises(InputError, match=words):
        plan(**{"X": X, "y": y, "target_error": 0.1, "instrument": QUIET} | change)


def test_a_slice_of_the_benchmark_keeps_the_promise():
    run = runpy.run_path(Path(__file__).parents[2] / "benchmarks" / "planner.py")["run_problem"]
    outcomes = [run(*one) for one in enumerate(["small", "grouped", "large", "scans shuffled"])]
    given = [outcome for outcome in outcomes if outcome.planned]
    assert len(given) >= 2 and all(outcome.holds for outcome in given)
    assert all(outcome.is_near_least for outcome in outcomes if outcome.kind == "large")
