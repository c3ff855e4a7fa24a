"""The compiled loop behind `PerceptronScores`. Lanes run over a layer's units."""

import numpy as np

from tasksense.core.arrays import Array, Indices
from tasksense.core.jit import kernel
from tasksense.core.lanes import WIDTH, load, maximum, repeat, store
from tasksense.rules.decision_kernel import decide_tile

_TOGETHER = 4  # readings that share each load of the weights


def in_panels(layer: Array) -> Array:
    """Weights (inputs, units) as (panels, inputs, WIDTH), padded with zeros."""
    padded = np.pad(layer, [(0, 0), (0, -layer.shape[1] % WIDTH)])
    return np.ascontiguousarray(padded.reshape(len(layer), -1, WIDTH).swapaxes(0, 1))


@kernel
def _layer(inputs: Array, count: int, panels: Array, least: float, outputs: Array) -> None:
    """outputs = max([inputs, 1] @ weights, least), for the first `count` rows."""
    size, floor = panels.shape[1] - 1, repeat(panels.dtype.type(least))
    tiles = outputs.reshape(WIDTH, -1, WIDTH)
    for panel in range(len(panels)):
        for row in range(0, count, _TOGETHER):
            a = b = c = d = load(panels, (panel, size))
            at = np.uintp(row)
            for i in range(size):
                weights = load(panels, (panel, i))
                a += inputs[at, i] * weights
                b += inputs[at + np.uintp(1), i] * weights
                c += inputs[at + np.uintp(2), i] * weights
                d += inputs[at + np.uintp(3), i] * weights
            store(tiles, (row, panel), maximum(floor, a))
            store(tiles, (row + 1, panel), maximum(floor, b))
            store(tiles, (row + 2, panel), maximum(floor, c))
            store(tiles, (row + 3, panel), maximum(floor, d))


@kernel
def score_readings(
    readings: Array, labels: Indices, out: Array, limits: Array, form: int, sharpness: float,
    origin: Array, whitener: Array, first: Array, second: Array, last: Array, offsets: Array,
) -> bool:  # fmt: skip
    """As for components. There are no `limits`, which only a density can be held against."""
    size = len(origin)
    centred, whitened = np.zeros((WIDTH, size)), np.empty((WIDTH, len(whitener) * WIDTH))
    inputs = np.zeros((WIDTH, size), np.float32)
    # With a spare panel, since rows a power of two apart would compete for cache lines.
    wide = np.empty((WIDTH, (len(first) + 1) * WIDTH), np.float32)
    narrow = np.empty((WIDTH, len(second) * WIDTH), np.float32)
    sums = np.empty((WIDTH, len(last) * WIDTH), np.float32)
    scores, best = np.zeros((len(offsets), WIDTH)), np.empty((1, WIDTH))
    winners = np.empty(WIDTH, np.intp)
    for start in range(0, len(readings), WIDTH):
        count = min(WIDTH, len(readings) - start)
        for row in range(count):
            for j in range(size):
                centred[row, j] = readings[np.uintp(start + row), j] - origin[j]
        _layer(centred, count, whitener, -np.inf, whitened)
        for row in range(count):
            for j in range(size):
                inputs[row, j] = whitened[row, j]
        _layer(inputs, count, first, 0.0, wide)
        _layer(wide, count, second, 0.0, narrow)
        _layer(narrow, count, last, -np.inf, sums)
        for row in range(count):
            # A ReLU could turn an infinite input into a finite score.
            poison = 0.0 * inputs[row].sum()
            for c in range(len(offsets)):
                scores[c, row] = sums[row, c] + offsets[c] + poison
        if not decide_tile(scores, start, count, labels, out, form, sharpness, best, winners):
            return False
    return True
