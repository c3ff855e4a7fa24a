import numpy as np
import pytest
from synthetic import INSTRUMENTS, bright_classes

from tasksense import InputError, Instrument, Sensor, design
from tasksense.designs.request import DesignRequest
from tasksense.optimise.objectives import UnionBound
from tasksense.optimise.solver import Problem


@pytest.mark.parametrize("off", [None, range(20, 31)])
@pytest.mark.parametrize("smoothness", [2, 6.5])
def test_a_smooth_filter_survives_the_trip_through_its_parameters(smoothness, off):
    family = Instrument("nonnegative", smoothness=smoothness, off=off).family(60)
    size = family.encode(np.zeros((1, 60))).shape[1]
    patterns = family.decode(np.random.default_rng(0).uniform(0.05, 0.95, (3, size)).round())
    assert np.ptp(patterns) > 0.9
    assert family.playable(patterns).all()
    np.testing.assert_allclose(family.decode(family.encode(patterns)), patterns, atol=0.02)


@pytest.mark.parametrize(
    ("patterns", "instrument"),
    [
        ([[0.1, 0.5, 1]], Instrument("nonnegative", bits=2)),
        ([[0.1, 0.2, 0.5, 0.61, 1]], Instrument(bits=3)),
        ([np.arange(40) % 2], Instrument("nonnegative", smoothness=5)),
        ([[1, 0, 1, 0]], Instrument("select", bandwidth=3)),
        ([[1, 0, 0, 0]], Instrument("select", bandwidth=3)),
    ],
)
def test_a_sensor_refuses_what_its_instrument_cannot_play(patterns, instrument):
    with pytest.raises(InputError, match="outside the instrument's range"):
        Sensor(patterns, instrument)


@pytest.mark.parametrize("name", INSTRUMENTS)
def test_a_designed_sensor_can_be_made_again_but_not_changed(name):
    sensor = design(bright_classes(), 2, INSTRUMENTS[name], "lda")
    again = Sensor(sensor.patterns.tolist(), sensor.instrument, sensor.exposures)
    np.testing.assert_array_equal(again.gains, sensor.gains)
    with pytest.raises(AttributeError):
        sensor.exposures = 2 * sensor.exposures
    with pytest.raises(ValueError, match="read-only"):
        sensor.patterns[0, 0] = 0


def test_a_failed_line_search_is_not_called_converged():
    class Misleading(UnionBound):
        def of_distances(self, layout, distances):
            value, slopes = super().of_distances(layout, distances)
            return value, -slopes

    request = DesignRequest(bright_classes(), 2, INSTRUMENTS["real"], np.random.default_rng(0))
    solutions = (
        Problem(request.model, objective, request.constraint).relax(request.random())
        for objective in (UnionBound(), Misleading())
    )
    assert [solution.converged for solution in solutions] == [True, False]
