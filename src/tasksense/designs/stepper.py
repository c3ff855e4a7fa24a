"""Stochastic gradient steps in a `SensorSpace`."""

import numpy as np

from tasksense.core.arrays import Array
from tasksense.core.jit import kernel
from tasksense.designs.space import SensorSpace

ROW_RATE = 0.08  # of a real pattern's length
ENTRY_RATE = 0.12  # of the range of a bounded entry
SHARE_RATE = 0.015  # in the logarithm of an exposure


class Stepper:
    """Adam with one scale for each pattern, which keeps the shape of that pattern's gradient."""

    def __init__(self, space: SensorSpace) -> None:
        assert space.constraint is not None
        size, n_entries = space.start.n_measurements, len(space.lower) - space.n_shares
        self._ends = np.append(
            np.arange(size) * (n_entries // size), np.arange(n_entries, len(space.lower) + 1)
        )
        extent = space.constraint.limits[1] - space.constraint.limits[0]
        row_rate = ENTRY_RATE * extent if np.isfinite(extent) else ROW_RATE
        self._rates = np.array([row_rate] * size + [SHARE_RATE] * space.n_shares)
        self._momentum, self._power = np.zeros(len(space.lower)), np.zeros(len(self._rates))
        self._count = 0

    def step(self, space: SensorSpace, point: Array, gradient: Array, rate: float) -> None:
        """Move `point` in place, within the limits of `space`."""
        self._count += 1
        rates = self._rates * (rate * np.sqrt(1 - 0.98**self._count))
        _step(
            point,
            gradient,
            self._momentum,
            self._power,
            self._ends,
            rates,
            space.lower,
            space.upper,
        )


@kernel
def _step(
    point: Array,
    gradient: Array,
    momentum: Array,
    power: Array,
    ends: Array,
    rates: Array,
    lower: Array,
    upper: Array,
) -> None:
    for part in range(len(rates)):
        first, last = np.uintp(ends[part]), np.uintp(ends[part + 1])
        squares, length = 0.0, 0.0
        for i in range(first, last):
            momentum[i] += 0.1 * (gradient[i] - momentum[i])
            squares += gradient[i] ** 2
            length += point[i] ** 2
        power[part] += 0.02 * (squares - power[part])
        # Unbounded patterns have no scale but their own.
        scale = length if np.isinf(upper[first]) else last - first
        size = rates[part] * np.sqrt(scale / (power[part] + 1e-100))
        for i in range(first, last):
            point[i] = min(max(point[i] - size * momentum[i], lower[i]), upper[i])
