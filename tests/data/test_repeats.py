"""Unmarked repeat scans are found, and independent signals are left alone."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

from tasksense import AdaptiveClassifier, CompressiveClassifier, Instrument
from tasksense.data.repeats import neighbours
from tasksense.planning import compare_designs
from tasksense.planning.holdout import hold_out


def found(X, y, groups=None):
    return hold_out(X, y, np.random.default_rng(0), groups).groups


def scanned(counts, scatter, kind="noise", seed=0):
    """Signals, labels and samples. `scatter` is a share of the spread between samples."""
    rng = np.random.default_rng(seed)
    samples = np.repeat(np.arange(len(counts)), counts)
    shapes = np.eye(80) if kind == "noise" else rng.standard_normal((20, 80))
    shapes = shapes if kind == "noise" else shapes * 0.65 ** np.arange(20)[:, None]
    spectra = rng.standard_normal((len(counts), len(shapes))) @ shapes
    noise = rng.standard_normal((len(samples), 80)) * spectra.std()
    if kind == "drifting spectra":
        noise = rng.standard_normal((len(samples), len(shapes))) @ shapes
    return 50 + spectra[samples] + scatter * noise + samples[:, None] % 3, samples % 3, samples


@pytest.mark.parametrize("kind", ["noise", "noisy spectra", "drifting spectra"])
@pytest.mark.parametrize("scatter", [1e-5, 0.05, 1 / 3])
@pytest.mark.parametrize(
    "counts", [[2] * 90, [10] * 60, [*range(1, 11)] * 9], ids=["2", "10", "any"]
)
def test_repeats_are_found(counts, scatter, kind):
    X, y, samples = scanned(counts, scatter, kind)
    assert adjusted_rand_score(samples, found(X, y)) > (0.95 if scatter < 0.1 else 0.8)


@pytest.mark.parametrize("counts", [[5] * 6, [30] * 24, [20] * 9, [3] * 20 + [1] * 200])
def test_few_samples_many_scans_and_some_samples_repeated(counts):
    X, y, samples = scanned(counts, 0.02)
    np.testing.assert_array_equal(found(X, y), samples)


def test_scans_of_two_sessions_are_paired_although_each_session_is_more_alike():
    X, y, samples = scanned([2] * 75, 0.05, "drifting spectra")
    X += np.arange(150)[:, None] % 2 * 3 * np.random.default_rng(1).standard_normal(80)
    assert adjusted_rand_score(samples, found(X, y)) > 0.9


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.integers(0, 10_000))
def test_the_groups_do_not_depend_on_the_order_or_the_units(seed):
    rng = np.random.default_rng(seed)
    X, y, _ = scanned(rng.integers(1, 8, 60), rng.uniform(0, 0.5), "drifting spectra", seed)
    order = rng.permutation(len(y))
    assert adjusted_rand_score(found(X, y)[order], found(X[order], y[order])) == 1
    X, y, samples = scanned([3] * 30, 0.05, seed=seed)
    np.testing.assert_array_equal(found(X * 10 ** rng.uniform(-60, 60), y), samples)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(
    st.integers(0, 10_000),
    st.sampled_from(["normal", "counts", "heavy tails", "clusters"]),
    st.sampled_from([1, 2, 3, 10, 100]),
    st.sampled_from([1, 4, 20, 150]),
)
def test_independent_signals_stay_apart(seed, kind, n_features, size):
    rng = np.random.default_rng(seed)
    y = np.repeat([0, 1, 2], [size, 60, 90])
    X = rng.standard_normal((len(y), n_features))
    if kind == "counts":
        X = rng.poisson(rng.choice([0.2, 2, 20]), X.shape)
    elif kind == "heavy tails":
        X /= np.sqrt(rng.chisquare(3, (len(y), 1)))
    elif kind == "clusters":
        X += 8 * rng.standard_normal((9, n_features))[3 * y + np.arange(len(y)) % 3 * (y > 0)]
    assert found(X, y).max() + 1 >= 0.98 * len(np.unique(X, axis=0))


def test_repeats_join_given_groups_and_equal_rows():
    X, y, samples = scanned([4] * 30, 0.05)
    marks = np.arange(120)
    marks[12] = marks[0]  # samples 0 and 3
    X, y, marks, samples = np.r_[X, X[4:5]], np.r_[y, 1], np.r_[marks, 28], np.r_[samples, 1]
    samples[samples == 3], samples[samples == 7] = 0, 1
    assert adjusted_rand_score(samples, found(X, y, marks)) == 1


def test_large_classes_are_searched_in_cells_from_any_kind_of_array(monkeypatch, tmp_path):
    monkeypatch.setattr(neighbours, "_CELL", 128)
    X, y, samples = scanned([3] * 900, 0.05)
    np.save(tmp_path / "X.npy", X)
    groups = found(np.load(tmp_path / "X.npy", mmap_mode="r"), y)
    assert adjusted_rand_score(samples, groups) > 0.99
    chunked = pytest.importorskip("dask.array").from_array(X, chunks=(700, 80))
    np.testing.assert_array_equal(found(chunked, y), groups)


def test_a_pixel_with_a_repeat_in_training_is_not_tested():
    X, y, samples = scanned([2] * 200, 0.05)
    positions = np.random.default_rng(0).permutation(np.argwhere(np.ones((20, 20))))
    holdout = hold_out(X, y, np.random.default_rng(0), positions=positions, buffer=0)
    assert len(holdout.tested) > 20
    assert not any(set(samples[f.train]) & set(samples[f.test]) for f in holdout.folds)


def alike_classes(n_samples, scans, seed):
    """Two classes with nothing to tell them apart but the samples themselves."""
    rng = np.random.default_rng(seed)
    samples = rng.permutation(np.repeat(np.arange(n_samples), scans))
    X = rng.standard_normal((n_samples, 100))[samples]
    return X + 0.1 * rng.standard_normal(X.shape), samples % 2


def test_held_out_figures_are_those_of_new_samples():
    X, y = alike_classes(80, 6, 0)
    instrument = Instrument(noise_variance=0.01)
    compared = compare_designs(CompressiveClassifier(2, instrument, 0), X, y, baselines=())
    assert compared.own[2].low < 0.5 < compared.own[2].high
    assert "over 80 independent samples. Repeat scans were found" in compared.split
    adaptive = AdaptiveClassifier(instrument, 3, random_state=0).fit(X, y)
    assert adaptive.error_.low < 0.5 < adaptive.error_.high


def test_false_rejection_holds_for_new_samples():
    X, y = alike_classes(160, 5, 0)
    instrument = Instrument(noise_variance=0.01)
    classifier = CompressiveClassifier(8, instrument, 0, false_rejection=0.1).fit(X, y)
    readings = classifier.sensor_.read(alike_classes(2000, 1, 1)[0], 0)
    assert 0.02 < np.mean(classifier.predict_readings(readings) == classifier.reject_label_) < 0.2
