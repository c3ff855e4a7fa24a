import numpy as np
import pytest

from tasksense import CompressiveClassifier, Instrument, load
from tasksense.data.grid import shift_maps
from tasksense.training import trainer

AXIS = np.arange(900)


def mixtures(count, seed):
    """Noisy spectra of a few peaks. Class 1 has one at 200 or at 640."""
    rng = np.random.default_rng(seed)
    places = np.array([200, 640, 80, 330, 450, 560, 770])
    heights = rng.exponential(size=(count, 7)) * (rng.random((count, 7)) < 0.5)
    y, which = np.arange(count) % 2, rng.integers(2, size=count)
    heights[:, :2] = np.eye(2)[which] * (y * rng.uniform(0.25, 2, count))[:, None]
    peaks = np.exp(-(((AXIS - places[:, None]) / 8) ** 2))
    return np.abs(1 + heights @ peaks + 0.2 * rng.normal(size=(count, 900))), y


@pytest.mark.parametrize(
    "instrument",
    [
        Instrument("binary", shot_noise=True, photons=1e6, off=[203]),
        Instrument("nonnegative", 0.01),
        Instrument(noise_variance=1e-3),
    ],
    ids=lambda instrument: instrument.patterns,
)
def test_few_noisy_spectra_get_windows_on_the_peaks(instrument, monkeypatch, tmp_path):
    def fitted():
        return CompressiveClassifier(2, instrument, 0).fit(*mixtures(60, 0), wavelengths=AXIS)

    plain, new = fitted(), mixtures(2000, 1)
    assert (plain.patterns_[:, [200, 640]] > 0).sum(axis=0).tolist() == [1, 1]
    assert np.count_nonzero(plain.patterns_) < 80
    plain.save(tmp_path / "model.npz")
    assert load(tmp_path / "model.npz").score(*new) == plain.score(*new)
    monkeypatch.setattr(trainer, "plain_workspaces", lambda _: [])
    assert 1 - plain.score(*new) < (1 - fitted().score(*new)) / 2


@pytest.mark.parametrize("kind", ["binary", "signed", "real"])
def test_fine_patterns_are_kept_where_only_they_see_the_difference(kind):
    def combs(count, seed):
        y, noise = np.arange(count) % 2, np.random.default_rng(seed).normal(size=(count, 900))
        return 5 + 0.3 * np.outer(y, (-1) ** AXIS) + 0.3 * noise, y

    classifier = CompressiveClassifier(1, Instrument(kind, 0.01), 0)
    assert classifier.fit(*combs(60, 0), wavelengths=AXIS).score(*combs(500, 1)) > 0.99


def smooth_fields(shape, seed=0):
    from scipy.ndimage import gaussian_filter

    noise = np.random.default_rng(seed).normal(size=(400, *shape))
    return gaussian_filter(noise, [0] + [1.5] * len(shape)).reshape(400, -1)


def prepared(X, **axes):
    return CompressiveClassifier(random_state=0).study(X, np.arange(len(X)) % 2, **axes)._data


@pytest.mark.parametrize("shape", [(144,), (12, 12), (9, 16), (16, 9)])
def test_the_grid_is_found_from_the_signals_unless_they_are_in_no_order(shape):
    X = smooth_fields(shape)
    assert prepared(X).grid == shape
    assert prepared(X[:, np.random.default_rng(0).permutation(144)]).grid == ()
    assert prepared(X, image_shape=(8, 18)).grid == (8, 18)


def test_a_shift_map_moves_a_peak_by_about_a_feature_and_keeps_its_area():
    places = np.random.default_rng(0).uniform(12, 28, (400, 1))
    X = np.exp(-(((AXIS[:40] - places) / 3) ** 2))
    samples = prepared(X).whole
    maps = shift_maps(samples, (40,), 16, np.random.default_rng(0))
    points = samples.points / samples.unit
    before = samples.mean + samples.lift(samples.points)
    after = before + samples.unit * samples.lift(points @ maps[:, :-1] + maps[:, -1:])
    moves = after @ AXIS[:40] / after.sum(axis=2) - before @ AXIS[:40] / before.sum(axis=1)
    assert 0.7 < np.abs(moves).max() < 1.7
    assert abs(moves.mean()) < 0.01
    np.testing.assert_allclose(after.sum(axis=2) / before.sum(axis=1), 1, atol=0.05)
