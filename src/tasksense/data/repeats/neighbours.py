"""Each signal's nearest neighbours in its class, from a short sketch of every signal."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from tasksense.core.arrays import Array, Indices, row_blocks
from tasksense.data.chunked import lazy_rows, map_rows

_PRINCIPAL = 16  # columns of a sketch that are principal components
_RANDOM = 32
_AXIS_SIGNALS = 300
_RESOLUTION = 1e-6  # of a sketch's length, which float32 still tells apart
_CELL = 2048
_TREES = 4


def sketch(X: Any, rows: Indices, labels: Indices) -> tuple[Array, Array]:
    """(n, d) float32 points about as far apart as `X[rows]`, and the leading columns' spread.

    Each class is centred. Those columns are the principal components within the classes.
    The others are a random
    projection of the rest. The spread stops at the first column that varies by less than the
    steps in which the values come, as counts of 0 and 1 do. `labels` (n,) are sorted.
    """
    # In pairs, so that even the smallest classes show how they vary.
    firsts = np.linspace(0, len(rows) - 2, _AXIS_SIGNALS // 2).astype(np.intp)
    some = np.union1d(firsts, firsts + 1)
    signals = np.asarray(X[rows[some]], dtype=float)
    origin, steps = signals.mean(axis=0), np.diff(np.sort(signals, axis=0), axis=0)
    grain = steps.min(axis=0, where=steps > 0, initial=np.inf)
    for own in class_slices(labels[some]):
        signals[own] -= signals[own].mean(axis=0)
    unit = np.abs(signals).max() or 1.0
    signals /= unit
    rng = np.random.default_rng(0)
    span = np.linalg.qr(signals.T @ (signals @ (signals.T @ _mixing(len(signals), rng))))[0]
    scores = signals @ span
    variances, turn = np.linalg.eigh(scores.T @ scores / len(scores))
    axes = span @ turn[:, ::-1]
    if len(axes) > _RANDOM:
        axes, mixing = axes[:, :_PRINCIPAL], _mixing(len(axes), rng) / _RANDOM**0.5
        axes = np.hstack([axes, mixing - axes @ (axes.T @ mixing)])
    order = np.argsort(rows)  # files and chunks are read from front to back
    project = partial(_projected, origin=origin, axes=axes / unit)
    points = np.empty((len(rows), axes.shape[1]), np.float32)
    for block in row_blocks(*points.shape):
        points[order[block]] = np.asarray(map_rows(project, lazy_rows(X, rows[order[block]])))
    for own in class_slices(labels):
        points[own] -= points[own].mean(axis=0, dtype=float)
    spread = np.sqrt(np.maximum(variances[::-1][:_PRINCIPAL], 0))
    rounding = np.sqrt(np.nan_to_num(grain / unit, posinf=0) ** 2 @ axes[:, : len(spread)] ** 2)
    is_smooth = spread > np.maximum(_RESOLUTION * spread[0], rounding)
    return points, spread[np.logical_and.accumulate(is_smooth)]


def _mixing(n_rows: int, rng: np.random.Generator) -> Array:
    return rng.standard_normal((n_rows, _RANDOM))


def _projected(signals: np.ndarray, origin: Array, axes: Array) -> Array:
    return np.clip((signals - origin) @ axes, -1e15, 1e15).astype(np.float32)


def class_slices(labels: Indices) -> list[slice]:
    """The run of each class in sorted `labels`."""
    edges = [0, *(np.flatnonzero(np.diff(labels)) + 1).tolist(), len(labels)]
    return [slice(*pair) for pair in pairwise(edges)]


def nearest(points: Array, queries: Indices, count: int) -> tuple[Indices, Array]:
    """(q, count) the other `points` nearest to `points[queries]`, and their rising distances."""
    own = points[queries].astype(float)
    lengths = np.einsum("qd,qd->q", own, own)[:, None]
    found, squares = [], []
    for block in row_blocks(len(points), max(len(queries), points.shape[1])):
        others = points[block].astype(float)
        gaps = (-2 * own) @ others.T
        gaps += np.einsum("nd,nd->n", others, others)
        inside = (block.start <= queries) & (queries < block.stop)
        gaps[inside, queries[inside] - block.start] = np.inf
        best = np.argpartition(gaps, min(count, len(others)) - 1, axis=1)[:, :count]
        found.append(best + block.start)
        squares.append(np.take_along_axis(gaps, best, axis=1))
    order = np.argsort(np.hstack(squares), axis=1)[:, :count]
    indices, gaps = (np.take_along_axis(np.hstack(x), order, axis=1) for x in (found, squares))
    return indices, np.sqrt(np.maximum(gaps + lengths, _RESOLUTION**2 * lengths + 1e-60))


def cells(points: Array) -> Iterator[Indices]:
    """Sets of rows in which to look for neighbours, so that the search takes linear time.

    Few points are one cell. Many are cut up by a few random trees, each of which keeps most
    close pairs together.
    """
    if len(points) <= _TREES * _CELL:
        yield np.arange(len(points))
        return
    rng = np.random.default_rng(0)
    pending = [np.arange(len(points))] * _TREES
    while pending:
        rows = pending.pop()
        if len(rows) <= _CELL:
            yield rows
            continue
        direction = np.subtract(*points[rng.choice(rows, 2, replace=False)])
        blocks = row_blocks(len(rows), points.shape[1])
        places = np.concatenate([points[rows[block]] @ direction for block in blocks])
        pending += np.array_split(rows[np.argpartition(places, len(rows) // 2)], 2)
