"""The compiled loops behind `ComponentScores`: `WIDTH` readings at a time, in constant memory."""

import numpy as np

from tasksense.core.arrays import Array, Indices
from tasksense.core.jit import kernel
from tasksense.core.lanes import WIDTH, exp, load, log, maximum, repeat, store
from tasksense.rules.decision_kernel import decide_tile
from tasksense.rules.scores import REJECTED


@kernel
def _score_components(tile: Array, table: Array, scores: Array) -> None:
    """Rows of `table` are laid out by `ComponentScores.table`."""
    size = len(tile)
    quadratic = table.shape[1] > size + 1
    for k in range(len(table)):
        score, at = repeat(table[k, 0]), 1
        if quadratic:
            for i in range(size):
                residual = repeat(table[k, at])
                for j in range(i + 1):
                    residual += table[k, np.uintp(at + 1 + j)] * load(tile, j)
                score -= residual * residual
                at += i + 2
        if at < table.shape[1]:
            for j in range(size):
                score += table[k, at + j] * load(tile, j)
        store(scores, k, score)


@kernel
def _pool_classes(scores: Array, starts: Indices) -> None:
    """Overwrite row c with the log of the summed densities of class c's components."""
    for c in range(len(starts) - 1):
        top = load(scores, starts[c])
        if starts[c + 1] - starts[c] > 1:
            for k in range(starts[c] + 1, starts[c + 1]):
                top = maximum(top, load(scores, k))
            mass = repeat(0.0)
            for k in range(starts[c], starts[c + 1]):
                mass += exp(maximum(load(scores, k) - top, -60.0))
            top += log(mass)
        store(scores, c, top)


@kernel
def _find_breaches(tile: Array, origin: Array, limits: Array, best: Array) -> None:
    """Replace the `best` scores by how far any value lies beyond its limit in `Gate.limits`."""
    size = len(origin)
    breach, brightness = limits[0] - load(best, 0), repeat(0.0)
    for j in range(size):
        reading = load(tile, j) + origin[j]
        breach = maximum(breach, limits[3 + j] - reading)
        brightness += limits[3 + size + j] * reading
    store(best, 0, maximum(breach, maximum(limits[1] - brightness, brightness - limits[2])))


@kernel
def score_readings(
    readings: Array, labels: Indices, out: Array, limits: Array, form: int, sharpness: float,
    origin: Array, table: Array, starts: Indices,
) -> bool:  # fmt: skip
    """Fill `labels` (n,), and `out` (n, L) in the given `form` unless it is empty.

    Returns whether every reading had a finite score.
    """
    tile = np.zeros((len(origin), WIDTH))
    scores = np.empty((len(table), WIDTH))
    pooled = scores[: len(starts) - 1]
    best = np.empty((1, WIDTH))
    winner = np.empty(WIDTH, np.intp)
    for first in range(0, len(readings), WIDTH):
        count = min(WIDTH, len(readings) - first)
        for j in range(len(origin)):
            for lane in range(count):
                tile[j, lane] = readings[np.uintp(first + lane), j] - origin[j]
        _score_components(tile, table, scores)
        if len(table) > len(pooled):
            _pool_classes(scores, starts)
        if not decide_tile(pooled, first, count, labels, out, form, sharpness, best, winner):
            return False
        if len(limits):
            _find_breaches(tile, origin, limits, best)
            for lane in range(count):
                if best[0, lane] > 0:
                    labels[np.uintp(first + lane)] = REJECTED
    return True
