"""Mirrors, each of which has two positions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tasksense.core.arrays import Array
from tasksense.hardware.patterns.family import Family


@dataclass(frozen=True, eq=False)
class Binary(Family):
    """Each mirror sends its feature to the detector, or away."""

    rule = "entries of 0 or 1"
    n_levels = 2

    def describe(self, pattern: Array, headings: Sequence[Any], names: Any = None) -> str:
        return f"{np.count_nonzero(pattern)} of {len(pattern)}"


@dataclass(frozen=True, eq=False)
class Signed(Family):
    """Each mirror adds its feature to the reading, or takes it away."""

    limits = (-1.0, 1.0)
    is_signed = True
    rule = "entries of +1 or -1"
    n_levels = 2
