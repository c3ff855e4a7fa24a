"""Labelled signals, checked once, and read only in blocks or in samples of bounded size."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tasksense.core.arrays import Array, Indices, finite_array
from tasksense.core.errors import InputError
from tasksense.core.labels import encode_labels
from tasksense.data.chunked import in_row_chunks, is_chunked, lazy_rows, map_rows, summarise
from tasksense.data.spikes import masked_rows, set_aside_note
from tasksense.hardware.sensor import Sensor


@dataclass(frozen=True, eq=False)
class LabelledSignals:
    """X (n, N) keeps its own numeric type, and may be memory-mapped or a Dask array.

    `given` is X with its column names, if it had any. An instrument's relative settings refer to
    the `mean` (N,) and to the mean feature `variance`. Of the caller's rows, the `masked` ones are
    not in X, and the `spiked` ones play no part in those moments.
    """

    given: ArrayLike
    X: Any
    classes: np.ndarray
    labels: Indices
    mean: Array
    variance: float
    masked: Indices
    spiked: Indices

    @classmethod
    def of(cls, X: ArrayLike, y: ArrayLike | None) -> "LabelledSignals":
        signals = in_row_chunks(X) if is_chunked(X) else np.asarray(X)
        if signals.dtype.kind not in "fiu" or signals.ndim != 2:
            signals = finite_array(X, "the signals", 2)
        if y is None or not signals.size:
            raise InputError("Give signals of shape (n, N), and a label for each of them.")
        classes, labels = encode_labels(y, len(signals))
        given, masked = X if hasattr(X, "columns") else signals, masked_rows(X)
        if len(masked):
            given = signals = np.delete(signals, masked, axis=0)
            classes, labels = encode_labels(np.delete(classes[labels], masked), len(signals))
        summary, spiked, _ = summarise(signals, labels, len(classes)).without_spikes()
        moments = summary.statistics.moments(summary.statistics.counts)
        rows = np.delete(np.arange(len(signals) + len(masked)), masked)
        return cls(given, signals, classes, labels, *moments, masked, rows[spiked])

    def unmasked(self, column: ArrayLike | None) -> Any:
        """The caller's groups or positions, for the signals that are here."""
        is_whole = np.shape(column)[:1] == (len(self.labels) + len(self.masked),)  # type: ignore[arg-type]
        return (
            np.delete(np.asarray(column), self.masked, 0)
            if is_whole and len(self.masked)
            else column
        )

    @property
    def notes(self) -> list[str]:
        set_aside = np.union1d(self.masked, self.spiked)
        tested = " Those without a mask are still tested." * bool(len(self.spiked))
        return [set_aside_note(set_aside) + tested] if len(set_aside) else []

    @property
    def counts(self) -> np.ndarray:
        return np.bincount(self.labels)

    @property
    def n_features(self) -> int:
        return len(self.mean)

    def to_fit(self, rows: Indices) -> Any:
        """These signals, not copied, as an estimator's `fit` takes them."""
        return self.given if len(rows) == len(self.labels) else lazy_rows(self.X, rows)

    def copied(self, rows: Indices) -> np.ndarray:
        return np.asarray(self.X[rows])

    def rates(self, sensor: Sensor, rows: Indices) -> Array:
        """`Sensor.rates` of these signals."""
        return np.asarray(map_rows(sensor.rates, lazy_rows(self.X, rows)))

    def thinned(self, rows: Indices, count: int) -> Indices:
        """About `count` of the rows, or all if they are fewer. Each class keeps its share."""
        if len(rows) <= count:
            return rows
        by_class = rows[np.argsort(self.labels[rows], kind="stable")]
        firsts = np.unique(self.labels[by_class], return_index=True)[1]
        spread = np.linspace(0, len(rows) - 1, count).astype(np.intp)
        return np.sort(by_class[np.union1d(firsts, spread)])
