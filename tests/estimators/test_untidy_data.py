"""Spikes, small classes, labelled columns, respelt labels and odd priors."""

import dask.array
import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn import config_context
from sklearn.model_selection import GridSearchCV, GroupKFold
from synthetic import blobs

from tasksense import (
    AdaptiveClassifier,
    ClassModel,
    CompressiveClassifier,
    InputError,
    Instrument,
    Sensor,
    design,
    error_probability,
    open_model,
)
from tasksense.data import summary

NOISY = Instrument(snr_db=10)
BOTH = pytest.mark.parametrize(
    "make",
    [
        lambda **more: CompressiveClassifier(2, NOISY, 0, **more),
        lambda **more: AdaptiveClassifier(NOISY, 2, 0, **more),
    ],
    ids=["fixed", "adaptive"],
)
SPOILT = [3, 50, 51, 170, 222, 299]


@BOTH
@pytest.mark.parametrize("spike", [500, -9999, 65535, 1e60, np.ma.masked])
def test_spiked_signals_are_set_aside_and_named(make, spike):
    X, y = blobs(100)
    spoilt = np.ma.array(X, copy=True) if spike is np.ma.masked else X.copy()
    spoilt[SPOILT, [0, 1, 2, 3, 3, 9]] = spike
    with pytest.warns(UserWarning, match="set aside 6 .* 3, 50, 51, 170, 222, 299"):
        classifier = make().fit(spoilt, y)
    clean = make().fit(np.delete(X, SPOILT, axis=0), np.delete(y, SPOILT))
    assert classifier.set_aside_.tolist() == SPOILT
    new = blobs(1000, seed=1)
    assert classifier.score(*new) == pytest.approx(clean.score(*new), abs=0.01)
    np.testing.assert_allclose(classifier.class_means_, clean.class_means_)


@pytest.mark.filterwarnings("ignore:The fit set aside")
def test_spikes_are_found_in_batches_in_chunks_and_beyond_the_sample(monkeypatch):
    X, y = blobs(100)
    X[SPOILT, 4] = 1e6
    batched = CompressiveClassifier(2, NOISY, 0)
    for rows in slice(0, 51), slice(51, 300):
        batched.partial_fit(X[rows], y[rows])
    monkeypatch.setattr(summary, "MOST_ROWS", 150)
    large = [
        CompressiveClassifier(2, NOISY, 0).fit(Z, y) for Z in (X, dask.array.from_array(X, 70))
    ]
    monkeypatch.undo()
    for classifier in batched, *large:
        assert classifier.set_aside_.tolist() == SPOILT
        assert classifier.score(*blobs(1000, seed=1)) > 0.93


@pytest.mark.filterwarnings("error")
def test_heavy_tails_a_bright_class_and_a_rare_peak_are_no_spikes():
    (X, y), rng = blobs(300), np.random.default_rng(0)
    bright, peaked = X.copy(), X.copy()
    bright[:4] *= 1000
    peaked[:8, 5] = rng.uniform(300, 400, 8)
    cases = (X * rng.lognormal(size=(900, 1)), y), (bright, np.r_[[3] * 4, y[4:]]), (peaked, y)
    for signals, labels in cases:
        assert not len(CompressiveClassifier(2, method="lda").fit(signals, labels).set_aside_)


def test_masked_cells_are_not_read_at_predict():
    X, y = blobs(20)
    classifier = CompressiveClassifier(2, NOISY, 0).fit(X, y)
    for method, values in (classifier.predict, X), (classifier.predict_readings, X[:, :2]):
        with pytest.raises(InputError, match="NaN"):
            method(np.ma.masked_greater(values, 2))


@pytest.mark.parametrize("seed", range(5))
def test_a_small_class_is_found_as_lda_finds_it(seed):
    rng, y = np.random.default_rng(seed), np.repeat([0, 1], [995, 5])
    X, new = rng.normal(size=(1000, 100)) + 0.87 * y[:, None], rng.normal(size=(2000, 100))
    classifier = CompressiveClassifier(2, Instrument(noise_variance=0.01), seed).fit(X, y)
    assert np.mean(classifier.predict(new + 0.87) != 1) < 0.04  # LDA misses 1 to 2%
    assert np.mean(classifier.predict(new) != 0) < 0.003


@BOTH
@pytest.mark.parametrize("names", [np.arange(400.0, 500, 10), np.arange(10), list("abcdefghij")])
def test_columns_are_taken_by_their_labels(make, names, tmp_path):
    X, y = blobs(40)
    frame = pd.DataFrame(X, columns=names)
    classifier = make().fit(frame, y)
    classifier.save(tmp_path / "model.npz")
    for model in classifier, open_model(tmp_path / "model.npz"):
        expected = model.predict_proba(frame)
        np.testing.assert_allclose(model.predict_proba(frame.iloc[:, ::-1]), expected)
        if names[0] != 0:
            renamed = frame.set_axis([*names[1:], names[0] * 2], axis=1)
            with pytest.raises(InputError, match=r"not the model's|lacks"):
                model.predict(renamed)
    assert (classifier.wavelengths_ is None) == (names[0] != 400)


def test_readings_sorted_as_text_are_put_in_order():
    X, y = blobs(40, 12, 12, separation=6)
    classifier = CompressiveClassifier(12, NOISY, 0, method="lda").fit(X, y)
    readings = pd.DataFrame(classifier.transform(X), columns=[f"m{m}" for m in range(1, 13)])
    assert np.mean(classifier.predict_readings(readings.sort_index(axis=1)) == y) > 0.98


@BOTH
@pytest.mark.parametrize(
    ("stray", "cause"),
    [("oak ", "spaces"), ("Oak", "capitals"), (np.nan, "missing"), ("", "missing"), (3, "mixed")],
)
def test_stray_labels_do_not_become_classes(make, stray, cause):
    with pytest.raises(InputError, match=cause):
        make().fit(blobs(10, 2)[0], [stray] + ["oak"] * 9 + ["pine"] * 10)


@BOTH
def test_score_refuses_labels_of_another_type(make):
    X, y = blobs(30)
    for given, asked in (y, y.astype(str)), (y.astype(str), y):
        with pytest.raises(InputError, match="same type"):
            make().fit(X, given).score(X, asked)


@BOTH
@pytest.mark.parametrize("priors", [[0.5, 0, 0.5], [0, 1, 0]])
def test_a_class_with_a_prior_of_zero_is_never_predicted(make, priors):
    X, y = blobs(60, separation=6)
    classifier, absent = make(priors=priors).fit(X, y), np.equal(priors, 0)
    assert not np.isin(classifier.predict(np.vstack([X, 30 * X])), np.flatnonzero(absent)).any()
    assert classifier.predict_proba(X)[:, absent].max() < 1e-100
    assert classifier.score(X[~absent[y]], y[~absent[y]]) > 0.97


def test_a_class_model_takes_a_prior_of_zero():
    model = ClassModel.from_factors(np.zeros((3, 1, 0)), [[0], [90], [2]], [0.5, 0, 0.5])
    measured = model.through(Sensor([[1]], Instrument(noise_variance=1)))
    assert measured.predict([[0], [90]]).tolist() == [0, 2]
    assert error_probability(measured, 0).value == pytest.approx(norm.sf(1), rel=0.05)


def test_priors_that_do_not_sum_to_one_are_remarked_on():
    with pytest.warns(UserWarning, match="sum to 2"):
        classifier = CompressiveClassifier(1, NOISY, priors=[1.5, 0.5]).fit(*blobs(20, 2))
    assert classifier.priors_.tolist() == [0.75, 0.25]


def test_a_search_reaches_the_instruments_settings_and_passes_groups_on():
    (X, y), groups = blobs(60), np.arange(180) // 3
    classifier = CompressiveClassifier(2, random_state=0, method="lda")
    search = GridSearchCV(classifier, {"instrument__noise_variance": [30, 0.1]}, cv=GroupKFold(2))
    with config_context(enable_metadata_routing=True):
        search.fit(X, y, groups=groups)
    assert search.best_estimator_.get_params()["instrument__noise_variance"] == 0.1
    expected = classifier.set_params(instrument=Instrument(noise_variance=0.1)).fit(X, y, groups)
    np.testing.assert_array_equal(search.best_estimator_.rule_.sharpness, expected.rule_.sharpness)
    with pytest.raises(InputError, match="no setting 'nois'"):
        classifier.set_params(instrument__nois=1)


@pytest.mark.parametrize("scale", [1e-90, 1e-45, 1e39, 1e90])
@pytest.mark.parametrize(
    "instrument", [NOISY, None, Instrument("binary", shot_noise=True, photons=3000)]
)
def test_any_size_of_value_within_the_limit_is_taken(scale, instrument):
    (X, y), (new, truth) = blobs(40, separation=5), blobs(300, separation=5, seed=1)
    classifier = CompressiveClassifier(2, instrument, 0).fit((X + 6) * scale, y)
    assert classifier.score((new + 6) * scale, truth) > 0.95


def test_too_many_classes_times_measurements_and_no_signals_are_refused():
    X = np.random.default_rng(0).normal(size=(2000, 512))
    with pytest.raises(InputError, match="at most 32 measurements"):
        CompressiveClassifier(512, NOISY).fit(X, np.arange(2000))
    with pytest.raises(InputError, match="at most 32 measurements"):
        design(ClassModel.from_factors(np.zeros((2000, 512, 0)), X), 512, NOISY)
    with pytest.raises(ValueError, match="0 sample"):
        CompressiveClassifier().fit(dask.array.zeros((0, 5)), [])


def test_asking_for_the_sensor_after_a_batch_designs_nothing():
    X, y = blobs(30)
    classifier = CompressiveClassifier(2, NOISY, 0).partial_fit(X[:30], y[:30])
    assert hasattr(classifier, "sensor_")  # a design would fail here, on one class
    sensor = classifier.partial_fit(X[30:], y[30:]).sensor_
    np.testing.assert_array_equal(sensor.measure(X), classifier.measure(X))
