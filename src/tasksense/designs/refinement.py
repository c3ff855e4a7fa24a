"""Training patterns and classifier together on simulated readings of the samples."""

from dataclasses import dataclass

import numpy as np

from tasksense.core.arrays import Array, Indices
from tasksense.core.components import ComponentScores
from tasksense.core.sensor import Sensor
from tasksense.designs.constraints import Choice, Constraint
from tasksense.designs.space import SensorSpace
from tasksense.designs.stepper import Stepper
from tasksense.designs.workspace import MODEL_STRENGTH, Workspace
from tasksense.fitting.feed import Feed
from tasksense.fitting.head import Head, rate_schedule
from tasksense.fitting.samples import Samples

_REAL_BATCH = 256
_BOUNDED_BATCH = 512  # much of a step for mirrors costs the same for any batch
_PINNING_ROUNDS = 10
_SETTLED = 0.85  # the share of the last round after which the patterns hardly move


@dataclass(frozen=True, eq=False)
class Trainee:
    """A sensor in the features, and a classifier of its whitened readings."""

    sensor: Sensor
    head: Head

    @classmethod
    def of(cls, space: Workspace, sensor: Sensor) -> "Trainee":
        feed = Feed(space.samples, sensor, space.samples.jitter(MODEL_STRENGTH))
        return cls(sensor, Head.of(feed.mixture(space.brief.rng)))

    def scores(self, space: Workspace, strength: float) -> ComponentScores:
        """The classifier on raw readings, if it was trained under jitter of that `strength`."""
        feed = Feed(space.samples, self.sensor, space.samples.jitter(strength))
        return self.head.scores(feed.frame)

    def trained(
        self, space: Workspace, strength: float, n_steps: int, *, free: bool, last: bool = False
    ) -> "Trainee":
        """Train the classifier, and the patterns if `free`. The `last` round ends playable."""
        rng, jitter = space.brief.rng, space.samples.jitter(strength)
        if not free:
            return _train_head(self, space.samples, jitter, n_steps, rng)
        constraint = space.constraint
        assert not isinstance(constraint, Choice)
        inner = Trainee(space.enter(self.sensor), self.head)
        inner = _train_together(inner, space.inside, jitter, n_steps, rng, constraint, last)
        sensor = space.leave(inner.sensor)
        if last and (rounded := space.playable(sensor)) is not sensor:
            return _train_head(Trainee(rounded, inner.head), space.samples, jitter, n_steps, rng)
        return Trainee(sensor, inner.head)


def _batches(samples: Samples, sensor: Sensor, n_steps: int, rng: np.random.Generator) -> Indices:
    """(n_steps, batch size) rows, each drawn as often as its weight asks."""
    size = _REAL_BATCH if sensor.instrument.patterns == "real" else _BOUNDED_BATCH
    return rng.permutation(samples.drawn_rows(n_steps * size, rng)).reshape(n_steps, size)


def _train_head(
    trainee: Trainee, samples: Samples, jitter: Array, n_steps: int, rng: np.random.Generator
) -> Trainee:
    """Train the classifier alone."""
    feed, head = Feed(samples, trainee.sensor, jitter), trainee.head.copy()
    clean = feed.clean(samples.points)
    for rows, rate in zip(
        _batches(samples, trainee.sensor, n_steps, rng), rate_schedule(n_steps), strict=True
    ):
        head.step(feed.draw(clean[:, rows], rng), samples.labels[rows], rate)
    return Trainee(trainee.sensor, head)


def _train_together(
    trainee: Trainee,
    samples: Samples,
    jitter: Array,
    n_steps: int,
    rng: np.random.Generator,
    constraint: Constraint,
    to_levels: bool = False,
) -> Trainee:
    """Train patterns, exposures and classifier. `to_levels` pins the entries as training ends."""
    head = trainee.head.copy()
    space, point = SensorSpace.around(trainee.sensor, constraint)
    stepper = Stepper(space)
    unit = samples.unit
    points = np.divide(samples.points, unit, out=np.empty(samples.points.shape, np.float32))
    n_rounds = _PINNING_ROUNDS if to_levels and space.can_pin else 0
    pinning = np.linspace(0.4, _SETTLED, n_rounds) * n_steps
    rounds = {int(step): left for left, step in enumerate(reversed(pinning))}
    schedule = zip(
        _batches(samples, trainee.sensor, n_steps, rng), rate_schedule(n_steps), strict=True
    )
    for step, (rows, rate) in enumerate(schedule):
        if step in rounds:
            loose = 1 - space.share_on_levels(point)
            space, point = space.pinned(point, 1 - loose * (0.65 if rounds[step] else 0))
        sensor, batch = space.sensor(point), points.take(rows, axis=0)
        feed = Feed(samples, sensor, jitter)
        is_settling = to_levels and step > _SETTLED * n_steps
        readings = feed.draw(feed.clean(batch, unit), rng, smooth=not is_settling)
        in_readings = head.step(readings, samples.labels[rows], rate)
        gradient = space.pull_back(point, sensor, feed.pull_back(batch, in_readings, unit))
        stepper.step(space, point, gradient, rate)
    return Trainee(space.sensor(point), head)
