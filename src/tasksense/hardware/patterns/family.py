"""What a kind of pattern must say about itself."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from tasksense.core.arrays import Array
from tasksense.core.whitening import Whitening

FIVE_DIGITS = 1e-4**2 / 12  # the variance of rounding a unit value to that many
SLACK = 1e-9


@dataclass(frozen=True, eq=False)
class Family:
    """The patterns (M, N) that an instrument can play, as a function of parameters (M, P).

    As it stands, each entry is a parameter within `limits`. A subclass changes what differs. Its
    further fields are filled from the `Instrument` settings of the same names.
    """

    usable: np.ndarray  # (N,) the features that are not kept off

    limits: ClassVar[tuple[float, float]] = (0.0, 1.0)  # of each parameter
    is_signed: ClassVar[bool] = False  # entries may be negative
    has_power_budget: ClassVar[bool] = False  # entries are unbounded, and their squares are limited

    @classmethod
    def check_settings(cls, **settings: Any) -> None:
        """Raise an `InputError` for values of the further fields that make no sense."""

    @property
    def rule(self) -> str:
        """What a playable pattern has, for messages."""
        return f"entries from {self.limits[0]:g} to {self.limits[1]:g}"

    @property
    def n_levels(self) -> int | None:
        """How many evenly spaced values an entry can take, unless it can take any."""
        return None

    @property
    def can_pin(self) -> bool:
        """Whether the parameters are themselves entries, which must end on a level."""
        return self.n_levels is not None

    @property
    def combines_freely(self) -> bool:
        """Whether any sum of playable patterns is playable, but for its power."""
        return False

    @property
    def typical_power(self) -> float:
        """The sum of squares of the part of a typical pattern that varies."""
        return len(self.usable) / 4

    def rounding_variance(self, mean: Array, variance: float) -> float:
        """Of a reading at unit exposure, for signals of that mean (N,) and feature variance."""
        return FIVE_DIGITS * self.typical_power * (float(mean @ mean) + len(mean) * variance)

    def encode(self, patterns: Array) -> Array:
        """Parameters whose patterns are nearest to these."""
        return patterns.clip(*self.limits)

    def decode(self, parameters: Array) -> Array:
        return parameters * self.usable

    def pull_back(self, parameters: Array, gradient: Array) -> Array:
        """A gradient in the patterns as one in the parameters."""
        return gradient * self.usable

    def preconditioned(self, whitening: Callable[[], Whitening]) -> Self:
        """The same patterns, with parameters in which a solver moves faster."""
        return self

    def along(self, directions: Array) -> Array:
        """Playable patterns that follow real directions, with no search."""
        return self.rounded(self.decode(self.encode(np.where(directions > 0, *self.limits[::-1]))))

    def levels_around(self, patterns: Array) -> tuple[Array, Array] | None:
        """The playable values just below and above each entry; None if all values play."""
        if self.n_levels is None:
            return None
        (low, high), gaps = self.limits, self.n_levels - 1
        below = np.floor((patterns - low) / (high - low) * gaps).clip(0, gaps - 1)
        first, second = (low + (high - low) * (below + step) / gaps for step in (0, 1))
        return first * self.usable, second * self.usable

    def rounded(self, patterns: Array) -> Array:
        """Each entry on its nearest level."""
        if (levels := self.levels_around(patterns)) is None:
            return patterns
        return np.where(patterns - levels[0] <= levels[1] - patterns, *levels)

    def within_budget(self, patterns: Array) -> Array:
        return patterns

    def coarse_basis(self, n_parts: int) -> Array | None:
        """At most that many orthogonal rows (any, N) with no fine detail, if the family has such.

        Weighted by a pattern that is playable on that many features, their sum is playable.
        """
        return None

    def stripes(self, n_parts: int) -> Array:
        """(any, N) ones on each of about that many equal parts of the axis."""
        size = len(self.usable)
        stripes = (np.arange(size) * n_parts // size == np.arange(n_parts)[:, None]) & self.usable
        return stripes[stripes.any(axis=1)].astype(float)

    def playable(self, patterns: Array) -> np.ndarray:
        """(M,) whether each pattern can be played."""
        nearest = self.rounded(self.decode(self.encode(patterns)))
        return np.abs(nearest - patterns).max(axis=1) <= SLACK

    def describe(self, pattern: Array, headings: Sequence[Any], names: Any = None) -> str:
        """What the pattern passes, if a few words can say it. `names` are those of the options."""
        return ""

    def part_numbers(self, patterns: Array) -> dict[str, list[int]]:
        """Columns for a table of the patterns, which say what to mount."""
        return {}


@dataclass(frozen=True, eq=False)
class ListedFamily(Family):
    """Each pattern is a different one of the `options`. They are exchanged, and not trained."""

    noun: ClassVar[str]  # the options, for messages

    @cached_property
    def options(self) -> Any:
        """(any, N) sparse rows."""
        raise NotImplementedError

    def nearest(self, directions: Array) -> list[int]:
        """For each direction in turn, the unused option that is most nearly parallel to it."""
        norms = np.sqrt((self.options * self.options).sum(axis=1))
        chosen: list[int] = []
        for match in np.abs(directions @ self.options.T) / norms:
            match[chosen] = -1
            chosen.append(int(match.argmax()))
        return chosen

    def along(self, directions: Array) -> Array:
        return self.options[np.array(self.nearest(directions))].toarray()

    def playable(self, patterns: Array) -> np.ndarray:
        squares = (self.options * self.options).sum(axis=1)
        if not len(squares):
            return np.zeros(len(patterns), bool)
        closest = self.options[(squares - 2 * patterns @ self.options.T).argmin(axis=1)].toarray()
        return np.abs(closest - patterns).max(axis=1) <= SLACK
