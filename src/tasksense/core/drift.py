"""How the readings of an instrument as built differ from those that were designed."""

from dataclasses import dataclass

import numpy as np

from tasksense.core.arrays import Array, all_shaped
from tasksense.core.errors import InputError
from tasksense.core.linalg import invert_lower, lower_root
from tasksense.core.rule import ComponentScores


@dataclass(frozen=True, eq=False)
class Drift:
    """built reading = matrix @ designed reading + offset."""

    matrix: Array
    offset: Array

    @classmethod
    def none(cls, size: int) -> "Drift":
        return cls(np.eye(size), np.zeros(size))

    def check(self, size: int) -> None:
        if not all_shaped([(self.matrix, (size, size)), (self.offset, (size,))]):
            raise InputError("the drift does not fit the readings")

    def apply(self, readings: Array) -> Array:
        return readings @ self.matrix.T + self.offset

    def after(self, earlier: "Drift") -> "Drift":
        return Drift(self.matrix @ earlier.matrix, self.apply(earlier.offset))

    def carry(self, scores: ComponentScores) -> ComponentScores:
        """Scores that give built readings what `scores` gave the designed ones."""
        offsets, slopes, whiteners = scores.offsets, scores.slopes, scores.whiteners
        if slopes is not None:
            slopes = np.linalg.solve(self.matrix.T, slopes.T).T
            offsets = offsets - slopes @ self.offset
        if whiteners is not None:
            whiteners = invert_lower(lower_root(self.matrix @ invert_lower(whiteners)))
        return ComponentScores(
            scores.owners, offsets, self.apply(scores.centres), whiteners, slopes
        )
