"""Filters or lamps that can be bought."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tasksense.core.arrays import Array
from tasksense.core.errors import InputError
from tasksense.hardware.patterns.family import ListedFamily


@dataclass(frozen=True, eq=False)
class Catalogue(ListedFamily):
    """Rows of the `catalogue` (any, N), with the features that are off set to 0."""

    catalogue: Array

    noun = "catalogue's usable filters"
    rule = "the shape of one of the catalogue's curves"

    @classmethod
    def check_settings(cls, **settings: Any) -> None:
        curves = settings["catalogue"]
        if curves is None:
            raise InputError("patterns='catalogue' needs a catalogue of filter curves. Give one.")
        if ((curves < 0) | (curves > 1)).any():
            raise InputError(
                "The catalogue's transmissions must lie between 0 and 1. Divide percentages by 100."
            )

    @cached_property
    def options(self) -> Any:
        from scipy import sparse

        curves = self.catalogue * self.usable
        return sparse.csr_array(curves[curves.any(axis=1)])

    def _row_of(self, pattern: Array) -> int:
        return int(np.abs(self.catalogue * self.usable - pattern).max(axis=1).argmin())

    def describe(self, pattern: Array, headings: Sequence[Any], names: Any = None) -> str:
        return names[self._row_of(pattern)] if names else f"filter {self._row_of(pattern)}"

    def part_numbers(self, patterns: Array) -> dict[str, list[int]]:
        return {"filter": [self._row_of(pattern) for pattern in patterns]}
