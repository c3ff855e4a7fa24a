"""The sensors that a solver may visit, as one vector: pattern parameters, then time shares."""

from dataclasses import dataclass

import numpy as np

from tasksense.core.arrays import Array
from tasksense.core.instrument import Instrument
from tasksense.core.measured import SensorGradient
from tasksense.core.sensor import Sensor
from tasksense.designs.constraints import Box, Constraint, nearest_level

_LOG_SHARE_LIMIT = np.log(100) / 2  # no exposure is under a hundredth of the longest


@dataclass(frozen=True, eq=False)
class SensorSpace:
    """With no `constraint`, only the exposures of the `start` sensor are free."""

    start: Sensor
    constraint: Constraint | None
    lower: Array
    upper: Array

    @classmethod
    def around(cls, start: Sensor, constraint: Constraint | None) -> tuple["SensorSpace", Array]:
        """The space, and the point in it that is nearest to `start`."""
        patterns = np.empty(0) if constraint is None else constraint.encode(start.patterns).ravel()
        low, high = (0.0, 0.0) if constraint is None else constraint.limits
        logs = np.log(np.maximum(start.exposures / start.exposures.max(), 1e-12))
        logs -= max(logs.min() / 2, -_LOG_SHARE_LIMIT)
        logs = logs if start.instrument.total_time is not None else logs[:0]
        reach = np.full(len(logs), _LOG_SHARE_LIMIT)
        lower = np.concatenate([np.full(len(patterns), low), -reach])
        upper = np.concatenate([np.full(len(patterns), high), reach])
        point = np.concatenate([patterns, logs]).clip(lower, upper)
        return cls(start, constraint, lower, upper), point

    @property
    def instrument(self) -> Instrument:
        return self.start.instrument

    @property
    def n_shares(self) -> int:
        return 0 if self.instrument.total_time is None else self.start.n_measurements

    def _parameters(self, point: Array) -> Array:
        return point[: len(point) - self.n_shares].reshape(self.start.n_measurements, -1)

    def sensor(self, point: Array) -> Sensor:
        patterns, exposures = self.start.patterns, self.start.exposures
        if self.constraint is not None:
            patterns = self.constraint.decode(self._parameters(point))
        if self.n_shares:
            shares = np.exp(point[-self.n_shares :])
            exposures = self.instrument.even_exposures(self.n_shares) * shares / shares.mean()
        return Sensor.relaxed(patterns, self.instrument, exposures)

    def pull_back(self, point: Array, sensor: Sensor, gradient: SensorGradient) -> Array:
        parts = []
        if self.constraint is not None:
            parts.append(self.constraint.pull_back(self._parameters(point), gradient.patterns))
        if self.n_shares:
            times = sensor.exposures
            parts.append(times * (gradient.exposures - gradient.exposures @ times / times.sum()))
        return np.concatenate([part.ravel() for part in parts])

    @property
    def can_pin(self) -> bool:
        """Whether the parameters are themselves entries that must end on a level."""
        box = self.constraint
        return isinstance(box, Box) and box.n_levels is not None and box.bumps is None

    def pinned(self, point: Array, share: float) -> tuple["SensorSpace", Array]:
        """Fix on its level that `share` of the entries which lie nearest to one."""
        assert self.constraint is not None
        entries = self._parameters(point)
        rounded = nearest_level(entries, self.constraint.levels_around(entries)).ravel()
        distance = np.abs(entries.ravel() - rounded)
        distance[(self.lower == self.upper)[: entries.size]] = -1
        fixed = np.argsort(distance, kind="stable")[: round(share * entries.size)]
        lower, upper = self.lower.copy(), self.upper.copy()
        lower[fixed] = upper[fixed] = rounded[fixed]
        return SensorSpace(self.start, self.constraint, lower, upper), point.clip(lower, upper)

    def share_on_levels(self, point: Array) -> float:
        assert self.constraint is not None
        entries = self._parameters(point)
        return float(
            np.mean(entries == nearest_level(entries, self.constraint.levels_around(entries)))
        )
