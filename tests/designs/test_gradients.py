from dataclasses import replace

import numpy as np
import pytest
from synthetic import INSTRUMENTS, bright_classes

from tasksense import ClassModel
from tasksense.designs.request import DesignRequest
from tasksense.optimise.objectives import EntropyBound, UnionBound
from tasksense.optimise.space import SensorSpace

RNG = np.random.default_rng(0)
SPREAD = bright_classes(n_classes=4, floors=RNG.random((4, 16)))
MODELS = {
    "mixture": replace(SPREAD, owners=np.array([0, 1, 1, 2]), shared=RNG.normal(size=(16, 2))),
    "one floor": bright_classes(),
    "known rates": ClassModel.from_factors(np.zeros((3, 16, 0)), bright_classes().means / 10),
}
SMOOTH = [name for name, one in INSTRUMENTS.items() if one.patterns not in ("select", "catalogue")]


@pytest.mark.parametrize(
    "objective", [UnionBound(), EntropyBound(np.array([[0, 1, 2], [5, 0, 1], [1, 1, 0]]))]
)
@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("name", SMOOTH)
def test_gradients_match_central_differences(name, model, objective):
    rng, model = np.random.default_rng(1), MODELS[model]
    request = DesignRequest(model, 3, INSTRUMENTS[name], rng)
    space, point = SensorSpace.around(request.random(), request.constraint)
    point, direction = rng.uniform(0.1, 0.9, len(point)), rng.normal(size=len(point))
    measured = model.measured_by(space.sensor(point))
    gradient = space.pull_back(point, measured.sensor, measured.pull_back(objective(measured)[1]))
    above, below = (
        objective(model.measured_by(space.sensor(point + h * direction)))[0] for h in (1e-6, -1e-6)
    )
    assert gradient @ direction == pytest.approx((above - below) / 2e-6, rel=1e-5)
