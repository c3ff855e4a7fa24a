"""All that fitting needs of a data set, in bounded memory and mergeable across its parts."""

from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tasksense.core.arrays import Array, Indices, row_blocks
from tasksense.core.errors import InputError
from tasksense.data.hashing import group_hashes, row_hashes
from tasksense.data.spikes import SpikeLimit, find_spikes

MOST_ROWS = 100_000
_MOST_VALUES = 100_000_000  # in a sample that stays in the caller's array
_MOST_COPIED_VALUES = 25_000_000
_LEAST_PER_CLASS = 4
_LARGEST_VALUE = 1e100


@dataclass(frozen=True, eq=False)
class ClassStatistics:
    """counts (L,), means (L, N), squares (L, N): summed squared deviations.

    lowest and highest (N,) are the extremes of each feature.
    """

    counts: Indices
    means: Array
    squares: Array
    lowest: Array
    highest: Array

    @classmethod
    def of(cls, signals: Array, labels: Indices, n_classes: int) -> "ClassStatistics":
        means, squares = np.zeros((2, n_classes, signals.shape[1]))
        for label in np.unique(labels):
            own = signals[labels == label]
            means[label] = own.mean(axis=0)
            own -= means[label]
            squares[label] = np.einsum("in,in->n", own, own)
        counts = np.bincount(labels, minlength=n_classes)
        return cls(counts, means, squares, signals.min(axis=0), signals.max(axis=0))

    def moments(self, priors: np.ndarray, passed: Array | float = 1.0) -> tuple[Array, float]:
        """The mean (N,) and mean feature variance of signals times `passed`, under these priors."""
        shares = priors / priors.sum()
        mean = shares @ self.means
        spread = self.squares / self.counts[:, None] + (self.means - mean) ** 2
        return mean * passed, float((shares @ spread * passed**2).mean())

    def merged(self, other: "ClassStatistics") -> "ClassStatistics":
        """The statistics of both parts together (Chan, Golub and LeVeque's update)."""
        counts = self.counts + other.counts
        share = (other.counts / np.maximum(counts, 1))[:, None]
        gap = other.means - self.means
        squares = self.squares + other.squares + gap**2 * share * self.counts[:, None]
        extremes = np.minimum(self.lowest, other.lowest), np.maximum(self.highest, other.highest)
        return ClassStatistics(counts, self.means + gap * share, squares, *extremes)


@dataclass(frozen=True, eq=False)
class Summary:
    """Exact class statistics, and a sample of the signals: `source[rows]`.

    The sample is the signals of lowest hash in each class, in the order of their hashes. It is
    thus the same however the data were ordered or cut into parts. `labels`, `hashes`, `groups`
    (or None) and `numbers`, their rows in the whole data set, describe the sampled signals.
    """

    statistics: ClassStatistics
    source: np.ndarray
    rows: Indices
    labels: Indices
    hashes: np.ndarray
    groups: np.ndarray | None
    numbers: Indices

    @classmethod
    def of(
        cls,
        signals: np.ndarray,
        labels: Indices,
        n_classes: int,
        groups: ArrayLike | None = None,
        first_row: int = 0,
    ) -> "Summary":
        """One pass over `signals` (n, N), which may be memory-mapped and are not copied."""
        statistics, hashes = None, np.empty(len(signals), np.uint64)
        for rows in row_blocks(*signals.shape):
            block = np.asarray(signals[rows], dtype=float)
            if not -_LARGEST_VALUE < block.min() <= block.max() < _LARGEST_VALUE:
                row, feature = np.argwhere(~(np.abs(block) < _LARGEST_VALUE))[0]
                raise InputError(
                    f"Signal {first_row + rows.start + row} holds {block[row, feature]} at feature"
                    f" {feature}. Signals must have no NaN, infinity or value above 1e100: remove"
                    " or mend it."
                )
            part = ClassStatistics.of(block, labels[rows], n_classes)
            statistics = part if statistics is None else statistics.merged(part)
            hashes[rows] = row_hashes(block)
        assert statistics is not None
        grouped = None if groups is None else group_hashes(groups, len(signals))
        every = np.arange(len(signals))
        whole = cls(statistics, signals, every, labels, hashes, grouped, first_row + every)
        return whole._thinned(_MOST_VALUES)

    @property
    def is_complete(self) -> bool:
        return len(self.rows) == self.statistics.counts.sum()

    @property
    def fullness(self) -> float:
        """The share of a copied sample's room that this sample would take."""
        return len(self.rows) * max(1 / MOST_ROWS, self.source.shape[1] / _MOST_COPIED_VALUES)

    def relabelled(self, places: Indices, n_classes: int) -> "Summary":
        """With class i as class `places[i]` of `n_classes`."""
        old = self.statistics
        counts = np.zeros(n_classes, np.intp)
        means, squares = np.zeros((2, n_classes, len(old.lowest)))
        counts[places], means[places], squares[places] = old.counts, old.means, old.squares
        statistics = replace(old, counts=counts, means=means, squares=squares)
        return replace(self, statistics=statistics, labels=places[self.labels])

    def detached(self) -> "Summary":
        """With a copy of its sample, and no hold on the array that it came from."""
        thin = self._thinned(_MOST_COPIED_VALUES)
        return replace(
            thin, source=np.asarray(thin.source[thin.rows]), rows=np.arange(len(thin.rows))
        )

    def merged(self, *others: "Summary") -> "Summary":
        parts = (self, *others)
        labels = np.concatenate([part.labels for part in parts])
        groups = [part.hashes if part.groups is None else part.groups for part in parts]
        return Summary(
            reduce(ClassStatistics.merged, [part.statistics for part in parts]),
            np.concatenate([part.source[part.rows] for part in parts]),
            np.arange(len(labels)),
            labels,
            np.concatenate([part.hashes for part in parts]),
            None if all(part.groups is None for part in parts) else np.concatenate(groups),
            np.concatenate([part.numbers for part in parts]),
        ).detached()

    def _thinned(self, most_values: int) -> "Summary":
        """Small classes stay whole, and the large ones share what room is left equally."""
        order = np.lexsort((self.hashes, self.labels))
        ordered = self.labels[order]
        place = np.arange(len(order)) - np.searchsorted(ordered, ordered)
        room = min(MOST_ROWS, most_values // self.source.shape[1])
        quota = np.searchsorted(np.cumsum(np.bincount(place)), room, side="right")
        return self._only(order[place < max(quota, _LEAST_PER_CLASS)])

    def _only(self, kept: np.ndarray) -> "Summary":
        parts = (self.rows, self.labels, self.hashes, self.groups, self.numbers)
        sampled: list[Any] = [None if part is None else part[kept] for part in parts]
        return Summary(self.statistics, self.source, *sampled)

    def without_spikes(self) -> tuple["Summary", Indices, SpikeLimit | None]:
        """The summary of the sound signals, and the numbers of the sampled ones that are not.

        If signals outside the sample may have spikes too, the limit that they pass comes third.
        """
        old = self.statistics
        spiked, limit = find_spikes(lambda at: self.source[self.rows[at]], self.labels)
        is_suspect = (
            not self.is_complete and limit.is_passed(np.stack([old.lowest, old.highest])).any()
        )
        if not (spiked.any() or is_suspect):
            return self, np.empty(0, np.intp), None
        # A spike's square cannot be taken back out of a sum, so the sample stands in for all.
        sound, n_classes = self._only(~spiked), len(old.counts)
        parts = (
            ClassStatistics.of(
                np.asarray(self.source[sound.rows[at]], float), sound.labels[at], n_classes
            )
            for at in row_blocks(len(sound.rows), self.source.shape[1])
        )
        new = reduce(ClassStatistics.merged, parts)
        counts = old.counts - np.bincount(self.labels[spiked], minlength=n_classes)
        squares = new.squares * (counts / np.maximum(new.counts, 1))[:, None]
        sound = replace(sound, statistics=replace(new, counts=counts, squares=squares))
        return sound, np.sort(self.numbers[spiked]), limit if is_suspect else None
