"""No instrument is exact, and whatever takes full signals simulates its noise."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import kstest, norm, poisson, skellam
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from synthetic import INSTRUMENTS, blobs, bright_classes

from tasksense import (
    AdaptiveClassifier,
    ClassModel,
    CompressiveClassifier,
    Instrument,
    Sensor,
    design,
    error_probability,
    open_model,
)
from tasksense.hardware.noise import KeyedNoise


def smooth_spectra(n, seed, problem=0):
    """The classes differ plainly along loud shapes, and temptingly along very faint ones."""
    axis, rng = np.linspace(0, 1, 40), np.random.default_rng(problem)
    shapes = np.cos(np.pi * np.arange(12)[:, None] * axis) * np.geomspace(1, 1e-6, 12)[:, None]
    centres = rng.normal(size=(3, 12)) * np.r_[np.full(4, 1.5), np.full(8, 4.0)]
    rng = np.random.default_rng([problem, seed])
    y = rng.integers(3, size=n)
    return 10 + (centres[y] + rng.normal(size=(n, 12))) @ shapes, y


def to_five_digits(readings):
    return np.vectorize(lambda value: float(f"{value:.4e}"))(readings)


@pytest.mark.parametrize("kind", ["real", "nonnegative", "binary", "signed", "select", "catalogue"])
@given(st.integers(0, 10_000))
@settings(max_examples=3, deadline=None, derandomize=True)
def test_a_default_fit_survives_rounding_and_faint_noise(kind, problem):
    (X, y), (new, truth) = (smooth_spectra(n, seed, problem) for n, seed in ((450, 0), (2000, 1)))
    curves = np.exp(-((np.arange(40) - np.arange(0, 40, 2)[:, None]) ** 2) / 50)
    instrument = Instrument(kind, catalogue=curves if kind == "catalogue" else None)
    classifier = CompressiveClassifier(4, instrument, problem).fit(X, y)
    patterns, exact = classifier.patterns_, 1 - classifier.score(new, truth)
    if kind == "real":
        step = np.abs(patterns).max() / 2047
        patterns = np.round(patterns / step) * step
    noise = np.random.default_rng(0).normal(size=(len(new), 4)) * X.var(axis=0).mean() ** 0.5 / 1e3
    for readings in to_five_digits(new @ patterns.T), classifier.measure(new) + noise:
        assert np.mean(classifier.predict_readings(readings) != truth) < 1.2 * exact + 0.015
    assert classifier.noise_floor_ >= 0.9e-6 * X.var(axis=0).mean()


def test_an_adaptive_fit_survives_faint_noise():
    (X, y), (new, truth) = smooth_spectra(900, 0), smooth_spectra(300, 1)
    classifier, rng = AdaptiveClassifier(None, 2, 0).fit(X, y), np.random.default_rng(0)
    labels = []
    for signal in new:
        run = classifier.start()
        while not run.done:
            noise = rng.normal() * X.var(axis=0).mean() ** 0.5 / 1e3
            run.update(run.request()[0] @ signal + noise)
        labels.append(run.label)
    assert np.mean(labels != truth) < classifier.error_.high + 0.01


def test_stated_noise_is_taken_at_its_word_and_theory_stays_exact():
    X, y = blobs(50)
    assert CompressiveClassifier(2, Instrument(snr_db=40), 0).fit(X, y).noise_floor_ == 0
    exact = CompressiveClassifier(2, random_state=0).fit(X, y)
    np.testing.assert_allclose(exact.transform(X), X @ exact.patterns_.T)
    assert design(ClassModel.from_samples(X, y), 2, Instrument()).instrument.is_noiseless


@pytest.mark.parametrize(
    "classifier",
    [
        CompressiveClassifier(1, Instrument(noise_variance=25), 0),
        AdaptiveClassifier(Instrument(noise_variance=25), 1, 0),
    ],
)
def test_scikit_learns_tools_see_the_noise(classifier):
    X, y = blobs(1500, 2, 4, separation=6 / 2**0.5)
    truth = norm.cdf(3 / 26**0.5)  # and 0.999 without the noise
    scores = [cross_val_score(classifier, X, y, cv=2, scoring=how) for how in (None, "accuracy")]
    scores.append(cross_val_predict(classifier, X, y, cv=2) == y)
    if hasattr(classifier, "transform"):
        scores.append(cross_val_score(make_pipeline(classifier, LogisticRegression()), X, y, cv=2))
    np.testing.assert_allclose([np.mean(score) for score in scores], truth, atol=0.025)


@pytest.mark.parametrize("name", ["real", "binary, every noise", "signed"])
@pytest.mark.parametrize("adaptive", [False, True])
def test_a_signals_noise_ignores_order_and_company(name, adaptive, tmp_path):
    (X, y), instrument = bright_classes().sample(300, 0), INSTRUMENTS[name]
    fixed = CompressiveClassifier(2, instrument, 7, method="lda")
    classifier = (AdaptiveClassifier(instrument, 1.5, 7) if adaptive else fixed).fit(X, y)
    classifier.save(tmp_path / "model.npz")
    shares, order = classifier.predict_proba(X), np.random.default_rng(0).permutation(len(X))
    np.testing.assert_allclose(classifier.predict_proba(X[order[:90]]), shares[order[:90]], 1e-6)
    np.testing.assert_allclose(classifier.predict_proba(X * (1 + 2e-16)), shares, 1e-6)
    np.testing.assert_allclose(open_model(tmp_path / "model.npz").predict_proba(X), shares)
    assert classifier.score(X[order], y[order]) == pytest.approx(classifier.score(X, y), abs=1e-3)
    if not adaptive:
        other = clone(classifier).set_params(random_state=8).fit(X, y)
        noises = [(one.transform(X) - one.measure(X))[:, 0] for one in (classifier, other)]
        assert abs(np.corrcoef(noises)[0, 1]) < 0.2


def test_keyed_noise_has_the_right_distributions():
    noise = KeyedNoise.seeded(np.arange(20_000, dtype=np.uint64), 0)
    normals = noise.standard_normal((20_000, 3))
    assert min(kstest(column, "norm").pvalue for column in normals.T) > 0.001
    np.testing.assert_allclose(np.corrcoef(normals.T), np.eye(3), atol=0.03)
    means = np.array([0, 0.02, 0.7, 9, 400, 3e7])
    for counts, mean in zip(noise.poisson(np.tile(means, (20_000, 1))).T, means, strict=True):
        values, sizes = np.unique(counts, return_counts=True)
        np.testing.assert_allclose(sizes.cumsum() / 20_000, poisson.cdf(values, mean), atol=0.012)


@pytest.mark.parametrize("dark_rate", [0.0, 0.3])
def test_signed_counts_get_the_exact_skellam_error(dark_rate):
    spectra, counts = np.array([[0.05, 0.02], [6, 0.02]]), np.arange(-30.0, 60)
    instrument = Instrument("signed", shot_noise=True, dark_rate=dark_rate, detectors=2)
    joint = skellam.pmf(counts[:, None], *(spectra + dark_rate).T) / 2
    least = 1 - joint.max(axis=1).sum()
    model = ClassModel.from_factors(np.zeros((2, 2, 0)), spectra)
    measured = model.through(Sensor([[1, -1]], instrument))
    shares = measured.predict_proba(counts[25:50, None])
    np.testing.assert_allclose(shares, (joint / joint.sum(1, keepdims=True))[25:50], atol=1e-9)
    assert error_probability(measured, 0).value == pytest.approx(least, rel=0.1)
    for classifier in CompressiveClassifier(1, instrument, 0), AdaptiveClassifier(instrument, 1, 0):
        many = np.repeat(spectra, 10_000, axis=0), np.repeat([0, 1], 10_000)
        assert 1 - classifier.fit(spectra, [0, 1]).score(*many) < least + 0.003


def test_no_exposure_is_under_a_hundredth_of_the_longest():
    spectra = np.array([[9.0, 1, 5, 5], [1, 9, 5, 5]])
    model = ClassModel.from_factors(np.zeros((2, 4, 0)), spectra)
    exposures = design(model, 4, Instrument("select", shot_noise=True, total_time=1)).exposures
    assert exposures.min() / exposures.max() == pytest.approx(0.01, rel=0.05)
