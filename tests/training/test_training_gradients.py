import numpy as np
import pytest
from scipy.special import logsumexp
from synthetic import bright_classes

from tasksense import Instrument, Sensor
from tasksense.data.folds import validation_folds
from tasksense.data.reduction import Reduction
from tasksense.data.summary import Summary
from tasksense.training.heads.mixture_kernel import loss_and_gradients, move_components
from tasksense.training.simulator import Simulator

OWNERS = np.array([0, 0, 1, 2, 2])


def plain_loss(maps, logits, readings, labels):
    residuals = maps[:, :, :1] + maps[:, :, 1:] @ readings
    scores = (logits + np.linalg.slogdet(maps[:, :, 1:])[1])[:, None] - (residuals**2).sum(
        axis=1
    ) / 2
    right = np.exp(scores - logsumexp(scores, axis=0)) * (OWNERS[:, None] == labels)
    return -np.log(right.sum(axis=0) + 0.02).sum()


def test_the_heads_loss_and_gradients_match_a_plain_formula():
    rng = np.random.default_rng(0)
    maps = (np.tril(rng.normal(size=(5, 3, 4)), 1) * 0.2 + np.eye(3, 4, 1)).astype(np.float32)
    logits, readings = (
        rng.normal(size=5).astype(np.float32),
        rng.normal(size=(3, 64)).astype(np.float32),
    )
    labels, tiles = rng.integers(3, size=64), readings.reshape(3, 2, 32)
    gradients = [np.zeros_like(array) for array in (maps, logits, tiles)]
    loss = loss_and_gradients(maps, logits, OWNERS, tiles, labels, 0.02, 0.0, *gradients)
    assert loss == pytest.approx(plain_loss(maps, logits, readings, labels), rel=1e-5)
    steps = [np.tril(rng.normal(size=maps.shape), 1), rng.normal(size=5), rng.normal(size=(3, 64))]

    def moved(h):
        new = maps.astype(float)
        move_components(new, h * steps[0])
        return plain_loss(new, logits + h * steps[1], readings + h * steps[2], labels)

    slope = sum(np.vdot(gradient, step) for gradient, step in zip(gradients, steps, strict=True))
    assert slope == pytest.approx((moved(1e-6) - moved(-1e-6)) / 2e-6, rel=1e-3)


@pytest.mark.parametrize(
    "instrument",
    [
        Instrument("nonnegative", 2.0),
        Instrument("nonnegative", 1.0, True, 3.0),
        Instrument("real", 0, True),
    ],
)
def test_the_simulators_gradient_is_that_of_an_expected_quadratic_loss(instrument):
    rng = np.random.default_rng(0)
    X, y = bright_classes(n_features=5).sample(200, 0)
    reduction = Reduction.of(Summary.of(X, y, 3), np.ones(5), None, 5, rng)
    samples = validation_folds(reduction, np.full(3, 1 / 3), np.zeros(5), rng, False, 6, 75)[0]
    jitter, form = samples.jitter(3.0), np.array([[1.0, 0.4], [0.4, -2.0]])
    patterns, exposures = (
        rng.uniform(0.2, 1, (2, 5)) * ([1, -1, 1, 1, -1] if instrument.is_differential else 1),
        np.array([2.0, 0.7]),
    )

    def expected_loss(patterns, exposures):
        sensor = Sensor(patterns, instrument, exposures)
        gains, whitener = (
            sensor.gains @ samples.axes,
            Simulator(samples, sensor, jitter).frame.whitener,
        )
        light = np.abs(patterns) @ (samples.mean + samples.axes @ samples.points[0])
        second = np.outer(*[gains @ samples.points[0]] * 2) + gains * jitter @ gains.T
        return (
            np.trace(
                form
                @ whitener
                @ (second + np.diag(instrument.noise(light, exposures)))
                @ whitener.T
            )
            / 2
        )

    simulator, points = (
        Simulator(samples, Sensor(patterns, instrument, exposures), jitter),
        np.tile(samples.points[0] / samples.unit, (400_000, 1)),
    )
    gradient = simulator.pull_back(
        points, form @ simulator.draw(simulator.rates(points), rng) / len(points)
    )
    for turn, wait in (
        (rng.normal(size=(2, 5)), np.zeros(2)),
        (np.zeros((2, 5)), np.array([1.0, -1.0])),
    ):
        above, below = (
            expected_loss(patterns + h * turn, exposures + h * wait) for h in (1e-5, -1e-5)
        )
        slope = np.vdot(gradient.patterns, turn) + gradient.exposures @ wait
        assert slope == pytest.approx((above - below) / 2e-5, rel=0.03, abs=0.004)
