"""From class scores to labels and probabilities, for `WIDTH` readings at a time."""

import numpy as np

from tasksense.core.arrays import Array, Indices
from tasksense.core.jit import kernel
from tasksense.core.lanes import WIDTH, exp, load, log, maximum, repeat, store
from tasksense.rules.scores import PROBABILITIES, SCORES

_FAINTEST = -650.0  # a log probability below which it is given as 0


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
def decide_tile(
    scores: Array, first: int, count: int, labels: Indices, out: Array,
    form: int, sharpness: float, best: Array, winner: Indices,
) -> bool:  # fmt: skip
    """Fill `count` rows of `labels` and of any `out`, from row `first` on, and `best` (1, WIDTH).

    The `scores` (L, WIDTH) are used up. Returns whether every best score is finite.
    """
    for lane in range(WIDTH):
        best[0, lane], winner[lane] = scores[0, lane], 0
    for c in range(1, len(scores)):
        for lane in range(WIDTH):
            better = scores[c, lane] > best[0, lane]
            winner[lane] = c if better else winner[lane]
            best[0, lane] = scores[c, lane] if better else best[0, lane]
    for lane in range(count):
        if not np.isfinite(best[0, lane]):
            return False
        labels[np.uintp(first + lane)] = winner[lane]
    if len(out):
        if form != SCORES:
            _normalise(scores, sharpness, form)
        for lane in range(count):
            for c in range(len(scores)):
                out[np.uintp(first + lane), c] = scores[c, lane]
    return True
