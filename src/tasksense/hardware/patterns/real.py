"""Free weights under a limit on their power."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from tasksense.core.arrays import Array
from tasksense.core.errors import InputError
from tasksense.core.linalg import orthonormal
from tasksense.core.whitening import Whitening
from tasksense.hardware.patterns.family import FIVE_DIGITS, Family

_TWELVE_BITS = 2 * (2 / 4095) ** 2 / 12  # doubled: one instrument keeps its rounding, lucky or not
_PEAK_POWER = 25  # the largest squared entry of a typical pattern, over the mean one
_MOST_CHECKED_BITS = 16  # finer steps cannot be told from rounding


@dataclass(frozen=True, eq=False)
class Real(Family):
    """Patterns whose squared entries sum to M. The parameters are their whitened rows."""

    bits: int | None = None
    whitening: Whitening = field(default=Whitening.diagonal(np.ones(1)), kw_only=True)

    limits = (-np.inf, np.inf)
    is_signed = True
    has_power_budget = True
    typical_power = 1.0

    @classmethod
    def check_settings(cls, **settings: Any) -> None:
        if not 2 <= (settings["bits"] or 2) <= 24:
            raise InputError("bits must be from 2 to 24 for real patterns.")

    @property
    def rule(self) -> str:
        return f"entries from at most 2^{self.bits} evenly spaced values"

    @property
    def combines_freely(self) -> bool:
        return self.bits is None

    def rounding_variance(self, mean: Array, variance: float) -> float:
        """Unless `bits` says otherwise, the weights are taken to be loaded with 12."""
        peak = 0.0 if self.bits else min(_PEAK_POWER / len(mean), 1)
        return super().rounding_variance(mean, variance) * (1 + peak * _TWELVE_BITS / FIVE_DIGITS)

    def preconditioned(self, whitening: Callable[[], Whitening]) -> Self:
        return replace(self, whitening=whitening())

    def _raw(self, parameters: Array) -> Array:
        return self.whitening.patterns(parameters) * self.usable

    def encode(self, patterns: Array) -> Array:
        return self.within_budget(self.whitening.rows(patterns * self.usable))

    def decode(self, parameters: Array) -> Array:
        return self.within_budget(self._raw(parameters))

    def pull_back(self, parameters: Array, gradient: Array) -> Array:
        raw = self._raw(parameters)
        power = np.vdot(raw, raw)
        tangent = (gradient - raw * (np.vdot(gradient, raw) / power)) * self.usable
        return self.whitening.whiten(tangent) * np.sqrt(len(raw) / power)

    def along(self, directions: Array) -> Array:
        rows = np.zeros_like(directions)
        rows[:, self.usable] = orthonormal(directions[:, self.usable])
        return self.within_budget(self.rounded(rows))

    def levels_around(self, patterns: Array) -> tuple[Array, Array] | None:
        if self.bits is None:
            return None
        top = 2 ** (self.bits - 1) - 1
        # With few levels, clipping the largest entries loses less than coarse steps do.
        steps = np.abs(patterns).max() / top * np.geomspace(1, 0.1, 24)
        losses = [
            np.linalg.norm(np.round(patterns / s).clip(-top, top) * s - patterns) for s in steps
        ]
        step = steps[np.argmin(losses)]
        scaled = (patterns / step).clip(-top, top)
        return np.floor(scaled) * step, np.ceil(scaled) * step

    def within_budget(self, patterns: Array) -> Array:
        return patterns * np.sqrt(len(patterns) / np.vdot(patterns, patterns))

    def coarse_basis(self, n_parts: int) -> Array | None:
        """The slowest cosines, along the usable features."""
        size = np.count_nonzero(self.usable)
        if self.bits is not None or size < n_parts:
            return None
        rows = np.zeros((n_parts, len(self.usable)))
        rows[:, self.usable] = np.cos(
            np.outer(range(n_parts), np.arange(size) + 0.5) * np.pi / size
        )
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)

    def playable(self, patterns: Array) -> np.ndarray:
        """Patterns are used as given, whatever their power."""
        if self.bits is None or self.bits > _MOST_CHECKED_BITS:
            return np.ones(len(patterns), bool)
        values = np.unique(patterns[:, self.usable])
        counts = np.arange(1, 2**self.bits)  # of the steps that could span the values
        for place in (values[1:-1] - values[0]) / np.ptp(values):
            counts = counts[np.abs(place * counts - np.round(place * counts)) < 1e-6]
            if not len(counts):
                break
        return np.full(len(patterns), len(counts) > 0)
