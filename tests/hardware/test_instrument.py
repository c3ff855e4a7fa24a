import subprocess
import sys

import numpy as np
import pytest
from synthetic import INSTRUMENTS, bright_classes

import tasksense
from tasksense import ClassModel, InputError, Instrument, Sensor, design
from tasksense.core.files import atomic_path


@pytest.mark.parametrize("name", INSTRUMENTS)
def test_measured_moments_are_those_of_simulated_signals(name):
    model = bright_classes()
    sensor = design(model, 3, INSTRUMENTS[name], "random", random_state=0)
    measured = model.through(sensor)
    signals, classes = model.sample(60_000, 0)
    for readings, labels in (sensor.read(signals, 1), classes), measured.sample(60_000, 2):
        whitened = (readings[labels == 1] - measured.means[1]) @ measured.whiteners[1].T
        np.testing.assert_allclose(whitened.mean(axis=0), 0, atol=0.04)
        np.testing.assert_allclose(np.cov(whitened.T), np.eye(3), atol=0.05)


def test_a_signed_pattern_subtracts_means_and_adds_variances():
    instrument = Instrument("signed", 0.5, shot_noise=True, dark_rate=1, response=[1, 0.5])
    readings = Sensor([[1, -1]], instrument, [2]).read(np.tile([10, 6], (100_000, 1)), 0)
    assert readings.mean() == pytest.approx(2 * (10 - 3), rel=0.01)
    assert readings.var() == pytest.approx(2 * (10 + 3 + 1 + 1) + 0.5, rel=0.02)


@pytest.mark.parametrize(("detectors", "exposure", "count"), [(1, 2, 4), (2, 5, 2)])
def test_physical_exposures_share_the_time(detectors, exposure, count):
    instrument = Instrument("signed", total_time=12, overhead=1, detectors=detectors)
    sensor = Sensor([[1, -1], [1, 1]], instrument)
    assert sensor.exposures.tolist() == [exposure] * 2
    assert sensor.n_physical_exposures == count


def test_relative_settings_follow_the_signals():
    model = ClassModel.from_factors([np.eye(2) * 3] * 2, [[10, 30], [18, 22]])
    assert model.resolve(Instrument(snr_db=20)).noise_variance == pytest.approx((9 + 16) / 100)
    timed = Instrument(snr_db=20, total_time=0.1)
    assert model.resolve(timed).noise_variance == pytest.approx((9 + 16) / 10_000)
    sensor = Sensor([[1, 1], [1, 0]], Instrument("binary", shot_noise=True, photons=1000))
    assert model.through(sensor).means[:, 0] == pytest.approx(500)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Instrument("mirror"), "one of real"),
        (lambda: Instrument(noise_variance=-1), "noise_variance"),
        (lambda: Instrument(noise_variance=np.nan), "noise_variance"),
        (lambda: Instrument(noise_variance=1, snr_db=3), "not both"),
        (lambda: Instrument("binary", photons=10), "shot_noise"),
        (lambda: Instrument("binary", bits=4), "bits"),
        (lambda: Instrument(catalogue=[[0, 80]]), "percentages"),
        (lambda: Instrument(off=[-1]), "indices"),
        (lambda: Sensor([[0.5, 1]], Instrument("binary")), "0 or 1"),
        (lambda: Sensor([[-0.5, 1]], Instrument("nonnegative")), "0 to 1"),
        (lambda: Sensor([[1, 0]], Instrument("signed")), r"\+1 or -1"),
        (lambda: Sensor([[1, 0, 1]], Instrument("select", bandwidth=2)), "one band"),
        (lambda: Sensor([[1, 0]], Instrument(catalogue=[[1, 1]])), "catalogue"),
        (lambda: Sensor([[1, 1]], Instrument(off=[1])), "keeps off"),
        (lambda: Sensor([[1]], Instrument(total_time=1), [2]), "total time"),
        (lambda: Sensor([[1], [1]], Instrument(total_time=1, overhead=0.5)), "overhead"),
        (lambda: Sensor([[1]], Instrument(response=[1, 1])), "Resample"),
        (lambda: design(bright_classes(), 3, Instrument(catalogue=np.eye(2, 16))), "only 2"),
        (lambda: ClassModel.from_covariances([np.eye(2), -np.eye(2)]), "negative eigenvalue"),
        (lambda: ClassModel.from_factors([np.eye(2)] * 2, priors=[1, -1]), "priors"),
        (
            lambda: ClassModel.from_factors([np.eye(2)] * 2, -np.eye(2)).resolve(
                INSTRUMENTS["binary"]
            ),
            "negative",
        ),
    ],
)
def test_impossible_requests_name_their_cause(make, cause):
    with pytest.raises(InputError, match=cause):
        make()


def test_unshrunk_samples_give_the_maximum_likelihood_covariance():
    X, y = bright_classes().sample(300, 0)
    model = ClassModel.from_samples(X, y, shrinkage=0)
    np.testing.assert_allclose(
        model.factor(2) @ model.factor(2).T, np.cov(X[y == 2].T, bias=True), atol=1e-12
    )
    np.testing.assert_allclose(
        ClassModel.from_samples(X, y, rank=2).variances.sum(1), model.variances.sum(1)
    )


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "model.npz"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_path(path) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("model.npz", "old")]


def test_every_public_name_loads_but_none_at_import():
    assert all(getattr(tasksense, name).__doc__ for name in tasksense.__all__)
    code = "import sys, tasksense; from tasksense import Instrument, design; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"sklearn", "numba", "matplotlib"} & set(loaded.stdout.split())
