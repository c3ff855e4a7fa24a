"""Stochastic gradient descent on a sensor and its head, through simulated readings."""

from dataclasses import dataclass

import numpy as np

from tasksense.core.arrays import Array, Indices
from tasksense.hardware.sensor import Sensor
from tasksense.optimise.adam import Adam
from tasksense.optimise.space import SensorSpace
from tasksense.rules.scores import Scores
from tasksense.training.heads.head import Head
from tasksense.training.simulator import Simulator
from tasksense.training.workspace import Workspace


@dataclass(frozen=True, eq=False)
class Network:
    """A sensor, and a head on its readings as they are whitened under that `jitter`."""

    sensor: Sensor
    head: Head
    jitter: float

    def scores(self, space: Workspace) -> Scores:
        """The head on raw readings."""
        return self.head.scores(space.simulator(self.sensor, self.jitter).frame)


def train_head(start: Network, space: Workspace, jitter: float, n_steps: int) -> Network:
    """With the sensor held still."""
    simulator, head, samples = (
        space.simulator(start.sensor, jitter),
        start.head.copy(),
        space.samples,
    )
    rates = simulator.rates(samples.points / samples.unit)
    for rows, rate in _schedule(space, n_steps):
        head.step(simulator.draw(rates[:, rows], space.rng), samples.labels[rows], rate)
    return Network(start.sensor, head, jitter)


def train_together(
    start: Network, space: Workspace, jitter: float, n_steps: int, is_last: bool = False
) -> Network:
    """Patterns, exposures and head. The last training ends with playable patterns."""
    samples, recipe, head = space.inside, space.recipe, start.head.copy()
    sensors, point = SensorSpace.around(space.enter(start.sensor), space.family)
    adam, variances = Adam(point, sensors.blocks), samples.jitter(jitter)
    rates = (recipe.row_rate, recipe.entry_rate, recipe.share_rate)
    begin, end = np.multiply(recipe.rounding_period, n_steps) if is_last else (0, n_steps)
    steps = np.linspace(begin, end, sensors.n_rounds * is_last).astype(int)
    rounds = {step: number for number, step in enumerate(steps.tolist())}
    for step, (rows, rate) in enumerate(_schedule(space, n_steps)):
        if step in rounds:
            sensors, point = sensors.pinned(point, rounds[step])
        sensor, batch = sensors.sensor(point), samples.compact_points.take(rows, axis=0)
        simulator, blur = Simulator(samples, sensor, variances), recipe.count_blur * (step <= end)
        readings = simulator.draw(simulator.rates(batch), space.rng, blur)
        readings_grad = head.step(readings, samples.labels[rows], rate)
        change = sensors.pull_back(point, sensor, simulator.pull_back(batch, readings_grad))
        adam.to_step(change, rate)
        sensors.move(point, change, *rates)
    trained = Network(space.leave(sensors.sensor(point)), head, jitter)
    if is_last and (playable := space.playable(trained.sensor)) is not trained.sensor:
        return train_head(Network(playable, head, jitter), space, jitter, n_steps)
    return trained


def _schedule(space: Workspace, n_steps: int) -> list[tuple[Indices, float]]:
    """Each step's rows, drawn as often as their weights ask, and its learning rate.

    The rate has a short rise, a plateau, and a long fall to zero.
    """
    recipe, rng, steps = space.recipe, space.rng, np.arange(n_steps)
    size = recipe.free_batch if space.family.has_power_budget else recipe.bounded_batch
    rows = rng.permutation(space.samples.drawn_rows(n_steps * size, rng)).reshape(n_steps, size)
    rates: Array = np.minimum((steps + 1) / 10, 1) * np.minimum(1, 1.5 * (1 - steps / n_steps))
    return list(zip(rows, rates.tolist(), strict=True))
