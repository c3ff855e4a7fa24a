"""A whitening of wide signals that needs no N x N matrix."""

from dataclasses import dataclass

import numpy as np

from tasksense.core.arrays import Array


@dataclass(frozen=True, eq=False)
class Whitening:
    """W = (I + axes diag(gains - 1) axes') diag(scale), for which W S W' = I."""

    scale: Array
    axes: Array
    gains: Array

    @classmethod
    def diagonal(cls, scale: Array) -> "Whitening":
        return cls(scale, np.zeros((len(scale), 0)), np.zeros(0))

    def _along_axes(self, rows: Array, gains: Array) -> Array:
        return rows + (rows @ self.axes * (gains - 1)) @ self.axes.T if len(gains) else rows

    def whiten(self, signals: Array) -> Array:
        """signals @ W'."""
        return self._along_axes(signals * self.scale, self.gains)

    def patterns(self, rows: Array) -> Array:
        """rows @ W: the patterns that read from signals what `rows` read from whitened ones."""
        return self._along_axes(rows, self.gains) * self.scale

    def rows(self, patterns: Array) -> Array:
        """The inverse of `patterns`."""
        return self._along_axes(patterns / self.scale, 1 / self.gains)
