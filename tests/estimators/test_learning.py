from copy import copy

import numpy as np
import pytest
from scipy.stats import norm
from sklearn.datasets import load_digits
from synthetic import INSTRUMENTS, blobs, bright_classes, count_table, exact_poisson_error

from tasksense import ClassModel, CompressiveClassifier, InputError, Instrument, Variation, design
from tasksense.designs.methods import METHODS


def fitted(X, y, size, instrument, **settings):
    return CompressiveClassifier(size, instrument, random_state=0, **settings).fit(X, y)


@pytest.mark.parametrize("name", INSTRUMENTS)
def test_samples_give_nearly_what_the_true_model_does(name):
    model, instrument = bright_classes(), INSTRUMENTS[name]
    classifier = fitted(*model.sample(900, 0), 2, instrument)
    measured = model.through(design(model, 2, instrument, random_state=0))
    readings, labels = measured.sample(20_000, 1)
    ideal = np.mean(measured.predict(readings) != labels)
    assert 1 - classifier.score(*model.sample(20_000, 2)) < 1.2 * ideal + 0.01
    if instrument.bits:
        assert len(np.unique(classifier.patterns_)) <= 2**instrument.bits


@pytest.mark.parametrize("method", sorted(set(METHODS) - {"auto", "null_space", "random"}))
def test_every_method_serves_the_estimator(method):
    # Six loud features of no use hide the four in which the classes differ.
    factors = [np.c_[np.eye(30)[:, own] * 3, np.eye(30)[:, 4:10] * 2] for own in ([0, 1], [2, 3])]
    model = ClassModel.from_factors(factors, [np.eye(30)[0] * 4, np.eye(30)[2] * 4], floors=0.01)
    samples, new, noisy = (
        model.sample(600, 0),
        model.sample(3000, 1),
        Instrument(noise_variance=0.3),
    )
    error, of_random = (
        1 - fitted(*samples, 3, noisy, method=name).score(*new) for name in (method, "random")
    )
    assert error < 0.7 * of_random


def test_the_default_beats_lda_where_classes_differ_in_their_spread():
    factors = [np.eye(12)[:, [0, 1]] * 4, np.eye(12)[:, [2, 3]] * 4, np.eye(12)[:, [0, 3]] * 4]
    loud = [np.c_[factor, np.eye(12)[:, 6:] * 5] for factor in factors]
    model, noisy = ClassModel.from_factors(loud, floors=0.1), Instrument(noise_variance=0.1)
    default, lda = (
        1 - fitted(*model.sample(900, 0), 3, noisy, method=method).score(*model.sample(5000, 1))
        for method in ("auto", "lda")
    )
    assert default < lda / 2


def test_training_the_patterns_beats_training_only_the_classifier(monkeypatch):
    def four_clusters(seed):
        """The classes have the same mean and variances in the one feature that parts them."""
        rng = np.random.default_rng(seed)
        y, X = rng.integers(2, size=3000), rng.normal(size=(3000, 3))
        far = rng.choice([-2, 0, 0, 0, 0, 0, 0, 2], 3000)
        X[:, 0] = np.where(y, far, rng.choice([-1, 1], 3000)) + 0.05 * X[:, 0]
        X[:, 1] += y
        return X, y

    monkeypatch.setitem(METHODS, "bound", METHODS["auto"])  # its patterns are not trained
    together, apart = (
        1 - fitted(*four_clusters(0), 2, None, method=way).score(*four_clusters(1))
        for way in ("auto", "bound")
    )
    assert together < apart / 2


def test_classes_in_subspaces_are_not_blurred_by_shrinkage():
    model = ClassModel.from_factors(np.random.default_rng(0).normal(size=(5, 24, 6)))
    classifier = fitted(*model.sample(300, 0), 3, Instrument(noise_variance=1e-6))
    assert classifier.score(*model.sample(5000, 1)) > 0.995


def test_mixtures_learn_what_one_gaussian_a_class_cannot():
    rng = np.random.default_rng(0)
    places = rng.integers(4, size=4000)
    X, y = rng.normal(size=(4000, 6)) * 0.1 + np.outer(places, np.eye(6)[0]), places % 2
    assert (
        fitted(X[:2000], y[:2000], 1, Instrument(noise_variance=1e-3)).score(X[2000:], y[2000:])
        > 0.99
    )


@pytest.mark.parametrize(("n_per_class", "n_features"), [(40, 100), (1000, 10)])
def test_probabilities_are_calibrated_on_new_signals(n_per_class, n_features):
    classifier = fitted(*blobs(n_per_class, 3, n_features, 2), 2, Instrument(noise_variance=0.3))
    X, y = blobs(3000, 3, n_features, 2, seed=1)
    shares = classifier.predict_proba_readings(classifier.sensor_.read(X, 0))
    assert shares.max(axis=1).mean() == pytest.approx(np.mean(shares.argmax(axis=1) == y), abs=0.08)


@pytest.mark.parametrize("settings", [{"priors": {0: 0.1, 1: 0.9}}, {"costs": [[0, 1], [9, 0]]}])
def test_priors_and_costs_move_the_boundary_to_where_bayes_puts_it(settings):
    classifier = fitted(
        *blobs(10_000, 2, 3, 2**0.5), 1, Instrument(noise_variance=1e-6), **settings
    )
    X, y = blobs(20_000, 2, 3, 2**0.5, seed=1)
    assert np.mean(classifier.predict(X[y == 0])) == pytest.approx(
        norm.sf(1 - np.log(9) / 2), abs=0.05
    )


def test_one_reference_spectrum_a_class_gives_the_exact_poisson_map_error():
    spectra = np.random.default_rng(0).gamma(0.7, 1.0, (3, 12))
    classifier = fitted(spectra, [0, 1, 2], 2, Instrument("binary", shot_noise=True, total_time=1))
    rates = spectra @ classifier.patterns_.T * classifier.exposures_
    counts, joint = count_table(rates)
    labels = classifier.predict_readings(counts)
    error = 1 - joint[np.arange(len(counts)), labels][labels >= 0].sum()
    assert error == pytest.approx(exact_poisson_error(rates), rel=1e-5)


def peaks(n_features=120):
    axis = np.arange(n_features)
    centres = [[20, 50, 90], [20, 55, 90], [24, 50, 100], [35, 50, 70]]
    spectra = 0.3 + np.exp(-((axis - np.array(centres)[:, :, None]) ** 2) / 18).sum(axis=1)
    return spectra / spectra.sum(axis=1, keepdims=True)


def test_a_design_told_of_brightness_errs_at_most_a_fifth_more_with_it():
    X, y = np.repeat(peaks(), 10_000, axis=0), np.repeat(range(4), 10_000)
    change, instrument = (
        Variation(brightness=0.3),
        Instrument("binary", shot_noise=True, photons=400),
    )
    told = fitted(peaks(), range(4), 4, instrument, variation=change)
    varied = change.apply(X, np.random.default_rng(0))
    assert 0.01 < 1 - told.score(varied, y) <= 1.2 * (1 - told.score(X, y))
    tempting = np.array([[0.7], [0.9], [1.1], [1.3]])  # brightness alone would tell these apart
    told, untold = (
        fitted(peaks() * tempting, range(4), 4, instrument, variation=v) for v in (change, None)
    )
    assert told.score(varied * tempting[y], y) > untold.score(varied * tempting[y], y) + 0.01


@pytest.mark.parametrize(
    "change", [Variation(baseline=0.003, baseline_degree=2), Variation(shift=2)]
)
def test_a_design_tolerates_the_baseline_and_shift_that_it_is_told_of(change):
    y, instrument = np.repeat(range(4), 2000), Instrument("binary", shot_noise=True, photons=5000)
    varied = change.apply(peaks()[y], np.random.default_rng(0))
    told, untold = (fitted(peaks(), range(4), 3, instrument, variation=v) for v in (change, None))
    assert 1 - told.score(varied, y) < (1 - untold.score(varied, y)) / 2


@pytest.mark.parametrize(("n_per_class", "n_features"), [(1000, 5), (40, 120)])
def test_stated_signal_noise_is_not_counted_twice(n_per_class, n_features):
    X, y = blobs(n_per_class, 2, n_features, separation=4)
    instrument, clean = (
        Instrument(noise_variance=4),
        4 * np.eye(2, n_features)[y].repeat(20, axis=0),
    )
    gaps = []
    for stated in 1.0, None:
        classifier = fitted(X, y, 1, instrument, signal_noise=stated)
        shares = classifier.predict_proba_readings(classifier.sensor_.read(clean, 0))
        gaps.append(np.mean(shares.argmax(axis=1) == y.repeat(20)) - shares.max(axis=1).mean())
    assert abs(gaps[0]) < 0.02
    assert gaps[0] < gaps[1]


def test_rejection_keeps_its_rate_and_catches_a_new_class():
    X, y = blobs(600, separation=6)
    classifier = fitted(
        X, np.array(list("abc"))[y], 3, Instrument(noise_variance=0.1), false_rejection=0.1
    )
    known = classifier.sensor_.read(blobs(3000, separation=6, seed=1)[0], 0)
    assert np.mean(classifier.predict_readings(known) == "none of these") == pytest.approx(
        0.1, abs=0.035
    )
    assert np.mean(classifier.predict(-X) == "none of these") > 0.8
    with pytest.raises(InputError, match="at least 99"):
        fitted(*blobs(20), 2, None, false_rejection=0.01)


@pytest.mark.parametrize("name", ["real", "binary"])
@pytest.mark.parametrize(("mixing", "n_readings"), [(0.0, 15), (0.5, 300)])
def test_recalibration_undoes_a_drift_and_leaves_the_patterns(name, mixing, n_readings):
    model = bright_classes()
    classifier = fitted(*model.sample(600, 0), 2, INSTRUMENTS[name])
    X, y = model.sample(5000, 1)
    patterns, designed = classifier.patterns_.copy(), classifier.sensor_.read(X, 0)
    before = np.mean(classifier.predict_readings(designed) == y)
    built = designed @ np.array([[0.6, mixing], [-mixing, 1.4]]) + 3 * designed.std(axis=0)
    assert np.mean(classifier.predict_readings(built) == y) < before - 0.1
    classifier.recalibrate(built[:n_readings], y[:n_readings])
    assert np.mean(classifier.predict_readings(built) == y) > before - 0.04
    assert classifier.score(X, y) > before - 0.04
    np.testing.assert_array_equal(classifier.patterns_, patterns)


def test_recalibration_on_a_few_readings_without_drift_does_no_harm():
    model = bright_classes()
    classifier = fitted(*model.sample(600, 0), 4, INSTRUMENTS["binary"])
    X, y = model.sample(5000, 1)
    readings = classifier.sensor_.read(X, 0)
    before = classifier.predict_readings(readings)
    for rows in np.arange(60).reshape(5, 12):
        after = copy(classifier).recalibrate(readings[rows], y[rows]).predict_readings(readings)
        assert np.mean(after == y) > np.mean(before == y) - 0.002


def test_negative_signals_are_refused_under_shot_noise():
    with pytest.raises(InputError, match="negative"):
        fitted(*blobs(10), 2, INSTRUMENTS["binary"])


def test_a_study_gives_what_fit_does_and_grows_from_a_neighbour():
    X, y = blobs(200, 5, separation=4)
    classifier = CompressiveClassifier(2, Instrument(noise_variance=0.1), random_state=0)
    study = classifier.study(X, y)
    small = study.fit()
    np.testing.assert_array_equal(small.patterns_, classifier.fit(X, y).patterns_)
    new = blobs(400, 5, separation=4, seed=1)
    assert study.fit(4, start=small, effort=0.2).score(*new) > small.score(*new) + 0.03


def test_recalibration_keeps_a_rule_that_it_cannot_better_and_reports_both_errors():
    X, y = load_digits(return_X_y=True)
    classifier = fitted(X[:900], y[:900], 3, Instrument(snr_db=0))
    readings, truth = classifier.sensor_.read(X[900:], 0), y[900:]
    before = np.mean(classifier.predict_readings(readings) != truth)
    for rows in np.arange(400).reshape(10, 40):  # other writers, but no drift
        after = copy(classifier).recalibrate(readings[rows], truth[rows])
        assert np.mean(after.predict_readings(readings) != truth) < before + 0.005
    built = readings * [1.5, 0.7, 1] + 10
    outcome = classifier.recalibrate(built[:300], truth[:300]).recalibration_
    error = np.mean(classifier.predict_readings(built[300:]) != truth[300:])
    assert outcome.after.low - 0.03 < error < outcome.after.high + 0.03 < outcome.before.value
