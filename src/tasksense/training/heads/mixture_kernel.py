"""The compiled loops that train a Gaussian mixture classifier on a batch of readings.

Component k is `maps[k]` (M, M + 1), a constant and a lower triangle that turn a reading u into
the residual z = c + W u, and `logits[k]`. Its score is logit + log det W - |z|^2 / 2. Gradients
are taken in the component's own frame, z -> z + d + D z, so that one step size suits tight and
wide components alike. Batches are float32 arrays of shape (M, tiles, WIDTH).
"""

import numpy as np

from tasksense.core.arrays import Array, Indices
from tasksense.core.jit import kernel
from tasksense.core.lanes import WIDTH, exp, load, log, maximum, repeat, store, total

__all__ = ["WIDTH", "loss_and_gradients", "move_components"]

_ZERO = np.float32(0.0)
_FAR = np.float32(1e9)
_FAINTEST = np.float32(-25.0)  # keeps products of exponentials clear of slow denormal numbers


@kernel
def _residuals(affine: Array, batch: Array, out: Array) -> None:
    for tile in range(batch.shape[1]):
        for i in range(len(batch)):
            residual = repeat(affine[i, 0])
            for j in range(i + 1):
                residual += affine[i, j + 1] * load(batch, (j, tile))
            store(out, (i, tile), residual)


@kernel
def _scores(maps: Array, logits: Array, batch: Array, residuals: Array, scores: Array) -> None:
    for k in range(len(maps)):
        offset = logits[k]
        for i in range(len(batch)):
            offset += np.log(maps[k, i, i + 1])
        _residuals(maps[k], batch, residuals)
        for tile in range(batch.shape[1]):
            squares = repeat(_ZERO)
            for i in range(len(batch)):
                squares += load(residuals, (i, tile)) * load(residuals, (i, tile))
            store(scores, (tile, k), offset - squares * 0.5)


@kernel
def _credit(
    scores: Array, owners: Indices, truth: Array, patience: float, own: Array, every: Array
) -> float:
    """Each component's share of a reading within the true class (`own`) and among all (`every`).

    Both are scaled by the slope of the loss, -log(p + patience), relative to that of -log p.
    """
    loss = 0.0
    for tile in range(len(scores)):
        top, own_top = repeat(-_FAR), repeat(-_FAR)
        for k in range(len(owners)):
            score = load(scores, (tile, k))
            masked = score + (load(truth, (tile, owners[k])) - 1.0) * _FAR
            store(own, (tile, k), masked)
            top, own_top = maximum(top, score), maximum(own_top, masked)
        mass, own_mass = repeat(_ZERO), repeat(_ZERO)
        for k in range(len(owners)):
            share = exp(maximum(load(scores, (tile, k)) - top, _FAINTEST))
            own_share = exp(maximum(load(own, (tile, k)) - own_top, _FAINTEST))
            store(every, (tile, k), share)
            store(own, (tile, k), own_share)
            mass, own_mass = mass + share, own_mass + own_share
        right = exp(maximum(own_top - top, _FAINTEST)) * own_mass / mass
        loss -= total(log(right + patience))
        slope = maximum(right / (right + patience), 1e-4)
        scale, own_scale = slope / mass, slope / own_mass
        for k in range(len(owners)):
            store(every, (tile, k), load(every, (tile, k)) * scale)
            store(own, (tile, k), load(own, (tile, k)) * own_scale)
    return loss


@kernel
def loss_and_gradients(
    maps: Array,
    logits: Array,
    owners: Indices,
    batch: Array,
    labels: Indices,
    patience: float,
    anchor: float,
    maps_grad: Array,
    logits_grad: Array,
    batch_grad: Array,
) -> float:
    """The summed loss, with its gradients written to the `_grad` arrays.

    `anchor` adds that much of the likelihood's gradient to the components' alone, which holds
    them to the readings of their class.
    """
    size, n_tiles, width = batch.shape
    truth = np.zeros((n_tiles, owners[-1] + 1, width), np.float32)
    for row in range(len(labels)):
        truth[row // width, labels[row], row % width] = 1
    residuals, weighted = np.empty_like(batch), np.empty_like(batch)
    scores = np.empty((n_tiles, len(maps), width), np.float32)
    own, every = np.empty_like(scores), np.empty_like(scores)
    _scores(maps, logits, batch, residuals, scores)
    loss = _credit(scores, owners, truth, patience, own, every)
    batch_grad.fill(0)
    for k in range(len(maps)):
        _residuals(maps[k], batch, residuals)
        pull, mass = repeat(_ZERO), repeat(_ZERO)
        for tile in range(n_tiles):
            excess = load(own, (tile, k)) - load(every, (tile, k))
            anchored = excess + load(own, (tile, k)) * anchor
            pull, mass = pull + excess, mass + anchored
            for j in range(size):
                store(weighted, (j, tile), anchored * load(residuals, (j, tile)))
                back = repeat(_ZERO)
                for i in range(j, size):
                    back += maps[k, i, j + 1] * load(residuals, (i, tile))
                store(batch_grad, (j, tile), load(batch_grad, (j, tile)) + excess * back)
        logits_grad[k] = -total(pull)
        for i in range(size):
            first = repeat(_ZERO)
            for tile in range(n_tiles):
                first += load(weighted, (i, tile))
            maps_grad[k, i, 0] = total(first)
            for j in range(i + 1):
                second = repeat(_ZERO)
                for tile in range(n_tiles):
                    second += load(weighted, (i, tile)) * load(residuals, (j, tile))
                maps_grad[k, i, j + 1] = total(second - mass if i == j else second)
    return loss


@kernel
def move_components(maps: Array, steps: Array) -> None:
    """Apply z -> z + d + D z, with `steps` laid out like `maps`."""
    for k in range(len(maps)):
        for i in range(maps.shape[1] - 1, -1, -1):
            growth = np.float32(1) + steps[k, i, i + 1]
            for column in range(i + 2):
                maps[k, i, column] *= growth
            maps[k, i, 0] += steps[k, i, 0]
            for j in range(i):
                for column in range(j + 2):
                    maps[k, i, column] += steps[k, i, j + 1] * maps[k, j, column]
