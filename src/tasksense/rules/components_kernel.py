"""The compiled loops behind `DecisionRule`: `WIDTH` readings at a time, in constant memory."""

import numpy as np

from tasksense.core.arrays import Array, Indices
from tasksense.core.jit import kernel
from tasksense.core.lanes import WIDTH, exp, load, log, maximum, repeat, store
from tasksense.rules.scores import PROBABILITIES, REJECTED, SCORES

_FAINTEST = -650.0  # a log probability below which it is given as 0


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
def _normalise(tile: Array, sharpness: float, form: int) -> None:
    """Turn class scores (L, WIDTH) into probabilities or their logarithms."""
    top, mass = load(tile, 0), repeat(0.0)
    for c in range(1, len(tile)):
        top = maximum(top, load(tile, c))
    for c in range(len(tile)):
        relative = (load(tile, c) - top) * sharpness
        share = exp(maximum(relative, _FAINTEST))
        store(tile, c, share if form == PROBABILITIES else relative)
        mass += share
    if form == PROBABILITIES:
        scale, least = 1.0 / mass, exp(repeat(_FAINTEST))
        for c in range(len(tile)):
            store(tile, c, (load(tile, c) - least) * scale)
    else:
        mass = log(mass)
        for c in range(len(tile)):
            store(tile, c, load(tile, c) - mass)


@kernel
def _apply_limits(tile: Array, origin: Array, limits: Array, best: Array, winner: Indices) -> None:
    """`limits` are laid out by `Gate.limits`. A breach is how far a value lies beyond its limit."""
    size = len(origin)
    breach, brightness = limits[0] - load(best, 0), repeat(0.0)
    for j in range(size):
        reading = load(tile, j) + origin[j]
        breach = maximum(breach, limits[3 + j] - reading)
        brightness += limits[3 + size + j] * reading
    store(best, 0, maximum(breach, maximum(limits[1] - brightness, brightness - limits[2])))
    for lane in range(WIDTH):
        winner[lane] = REJECTED if best[0, lane] > 0 else winner[lane]


@kernel
def score_readings(
    readings: Array, labels: Indices, out: Array,
    origin: Array, table: Array, starts: Indices, limits: Array, form: int, sharpness: float,
) -> int:  # fmt: skip
    """Fill `labels` (n,), and `out` (n, L) in the given `form` unless it is empty.

    Returns the first row whose score is not finite, or -1.
    """
    n_classes = len(starts) - 1
    tile = np.zeros((len(origin), WIDTH))
    scores = np.empty((len(table), WIDTH))
    best = np.empty((1, WIDTH))
    winner = np.empty(WIDTH, np.intp)
    for first in range(0, len(readings), WIDTH):
        count = min(WIDTH, len(readings) - first)
        for j in range(len(origin)):
            for lane in range(count):
                tile[j, lane] = readings[np.uintp(first + lane), j] - origin[j]
        _score_components(tile, table, scores)
        if len(table) > n_classes:
            _pool_classes(scores, starts)
        for lane in range(WIDTH):
            best[0, lane], winner[lane] = scores[0, lane], 0
        for c in range(1, n_classes):
            for lane in range(WIDTH):
                better = scores[c, lane] > best[0, lane]
                winner[lane] = c if better else winner[lane]
                best[0, lane] = scores[c, lane] if better else best[0, lane]
        for lane in range(count):
            if not np.isfinite(best[0, lane]):
                return first + lane
        if len(limits):
            _apply_limits(tile, origin, limits, best, winner)
        for lane in range(count):
            labels[np.uintp(first + lane)] = winner[lane]
        if len(out):
            if form != SCORES:
                _normalise(scores[:n_classes], sharpness, form)
            for lane in range(count):
                for c in range(n_classes):
                    out[np.uintp(first + lane), c] = scores[c, lane]
    return -1
