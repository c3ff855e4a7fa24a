"""Finding the few signals with a cosmic ray, a saturated cell or a code for a missing value."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from tasksense.core.arrays import Array, Indices, row_blocks
from tasksense.core.errors import InputError

_FOR_THE_MEDIAN = 65  # signals
_FAR = 10.0  # times the distance that three quarters of the signals stay within
_GAP = 3.0  # a heavy tail thins out gradually, while spikes stand apart from all below them
_MOST_SHARE, _MOST_OF_FEW = 0.1, 6
_MOST_SHOWN = 12
_A_KIND = 5  # unequal signals of one class that peak in one place are no accident


@dataclass(frozen=True, eq=False)
class SpikeLimit:
    """A signal has a spike if some feature lies further than `reach` from the `median` (N,)."""

    median: Array
    reach: float

    def distances(self, signals: np.ndarray) -> Array:
        distances = np.empty(len(signals))
        for rows in row_blocks(len(signals), 40 * len(self.median)):
            gaps = signals[rows] - self.median
            distances[rows] = np.abs(gaps, out=gaps).max(axis=1)
        return distances

    def is_passed(self, signals: np.ndarray) -> np.ndarray:
        return self.distances(signals) > self.reach


def find_spikes(
    signals_at: Callable[[slice | Indices], np.ndarray], labels: Indices
) -> tuple[np.ndarray, SpikeLimit]:
    """Which of the signals, given by row, have spikes, and the limit that the others stay within.

    A class that is itself far from the rest keeps its signals.
    """
    some = np.linspace(0, len(labels) - 1, min(len(labels), _FOR_THE_MEDIAN)).astype(np.intp)
    median = np.median(np.asarray(signals_at(some), float), axis=0)
    blocks = row_blocks(len(labels), 20 * len(median))
    distances = np.concatenate([SpikeLimit(median, 0).distances(signals_at(b)) for b in blocks])
    ordered = np.sort(distances)
    usual = ordered[(3 * len(ordered) - 1) // 4]
    most = max(int(_MOST_SHARE * len(ordered)), min(_MOST_OF_FEW, len(ordered) // 4))
    tail = ordered[-most - 1 :]
    apart = tail[1:][(tail[1:] > _FAR * usual) & (tail[1:] > _GAP * tail[:-1])]
    spiked = distances >= (apart[0] if len(apart) and usual else np.inf)
    for label in np.unique(labels[spiked]):
        own = np.flatnonzero(labels == label)
        spiked[own] &= distances[own] > _GAP * np.sort(distances[own])[(len(own) - 1) // 2]
        suspects = own[spiked[own]]
        places = np.abs(signals_at(suspects) - median).argmax(axis=1)
        for place in np.unique(places):
            alike = suspects[places == place]
            heights = signals_at(alike)[:, place]
            spiked[alike] = len(np.unique(heights)) < _A_KIND
    return spiked, SpikeLimit(median, max(_FAR * usual, _GAP * distances[~spiked].max()))


def masked_rows(signals: Any) -> Indices:
    """The rows of a masked array that have a masked cell."""
    mask = getattr(signals, "mask", False) if isinstance(signals, np.ndarray) else False
    if np.ndim(mask) != 2:
        return np.empty(0, np.intp)
    masked = np.any(mask, axis=1)
    if masked.all():
        raise InputError(
            "Every signal has a masked cell. Fill the cells, or take out the features with them."
        )
    return np.flatnonzero(masked)


def set_aside_note(rows: Indices) -> str:
    shown = ", ".join(map(str, rows[:_MOST_SHOWN])) + ", ..." * (len(rows) > _MOST_SHOWN)
    return (
        f"The fit set aside {len(rows):,} of the signals, for a masked cell or a value far beyond"
        f" all the others. Counted from 0, they are: {shown}."
    )
