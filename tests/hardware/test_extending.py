"""A new kind of pattern and a new detector, from this file alone."""

from dataclasses import dataclass

import numpy as np
import pytest
from synthetic import bright_classes

from tasksense import (
    AdaptiveClassifier,
    CompressiveClassifier,
    InputError,
    Instrument,
    Sensor,
    design,
    load,
)
from tasksense.hardware.detectors import DETECTORS, Detector
from tasksense.hardware.patterns import FAMILIES, Family


class Pairs(Family):
    """Grey levels, of which each covers two neighbouring features."""

    rule = "equal entries in pairs"

    def encode(self, patterns):
        return super().encode(patterns.reshape(len(patterns), -1, 2).mean(axis=2))

    def decode(self, parameters):
        return parameters.repeat(2, axis=1)

    def pull_back(self, parameters, gradient):
        return gradient.reshape(len(gradient), -1, 2).sum(axis=2)


@dataclass(frozen=True)
class Flicker(Detector):
    """Noise of 5% of the light."""

    is_gaussian = False

    def variance(self, light, exposures):
        return self.noise_variance + (0.05 * light * exposures) ** 2

    def slopes(self, light, exposures):
        return 2 * 0.05**2 * light * exposures**2, 2 * 0.05**2 * light**2 * exposures

    def draw(self, net, light, exposures, rng):
        spread = np.sqrt(self.variance(light, exposures))
        return net * exposures + spread * rng.standard_normal(net.shape)


@pytest.fixture(autouse=True)
def added(monkeypatch):
    monkeypatch.setitem(FAMILIES, "pairs", Pairs)
    monkeypatch.setitem(DETECTORS, "flicker", Flicker)


def test_they_are_designed_for_fitted_saved_and_checked(tmp_path):
    model, instrument = bright_classes(), Instrument("pairs", 0.1, detector_kind="flicker")
    (X, y), new = model.sample(900, 0), model.sample(5000, 1)
    fitted, random = (
        CompressiveClassifier(2, instrument, 0, method=method).fit(X, y)
        for method in ("auto", "random")
    )
    np.testing.assert_array_equal(fitted.patterns_[:, ::2], fitted.patterns_[:, 1::2])
    assert 1 - fitted.score(*new) < (1 - random.score(*new)) / 3
    readings = fitted.sensor_.read(np.tile(X[0], (5000, 1)), 0)
    expected = 0.1 + (0.05 * fitted.measure(X[:1])[0]) ** 2
    np.testing.assert_allclose(readings.var(axis=0), expected, rtol=0.1)
    fitted.save(tmp_path / "model.npz")
    assert load(tmp_path / "model.npz").score(*new) == fitted.score(*new)
    assert design(model, 2, instrument, random_state=0).parameters.shape == (2, 8)
    assert AdaptiveClassifier(instrument, 2, 0).fit(X, y).score(*new) > random.score(*new)
    with pytest.raises(InputError, match="equal entries in pairs"):
        Sensor([[0, 1]], instrument)
