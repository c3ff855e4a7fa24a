"""The compiled loops over pairs of Gaussians: Bhattacharyya distances and their gradients.

They work on a tile of pairs at a time. With a last axis of `WIDTH`, the scratch arrays hold that
many pairs in lanes; without it, the same code takes the pairs one by one.
"""

import numpy as np

from tasksense.core.arrays import Array, Indices
from tasksense.core.jit import kernel
from tasksense.core.lanes import WIDTH, load, log, sqrt, store

_FACTORS_TO_A_LOG = 8  # each is below 1e26, so their product stays finite


def scratch(size: int, n_pairs: int) -> tuple[Array, Array, Array]:
    """`joint`, `gap` and `block`. Lanes of large matrices would overflow the cache."""
    lanes = (WIDTH,) if size <= 16 or (size <= 28 and n_pairs >= WIDTH) else ()
    joint, gap = np.empty((size, size, *lanes)), np.empty((size + 1, *lanes))
    return joint, gap, np.empty((size + 1, 2 * size + 1, *lanes))


@kernel
def _join(
    means: Array, roots: Array, pairs: Indices, joint: Array, gap: Array, spare: Array
) -> None:
    """Set `joint` to the root of C_i + C_j, and `gap` to the mean gap that it whitens, then K_ij.

    The root comes from Householder steps on the two triangles, so no covariance is formed.
    """
    size, width = len(joint), gap.size // len(gap)
    firsts, gaps = joint.reshape(size, size, width), gap.reshape(size + 1, width)
    seconds = spare.reshape(size + 1, 2 * size + 1, width)
    for lane in range(width):
        a, b = pairs[min(lane, len(pairs) - 1), 0], pairs[min(lane, len(pairs) - 1), 1]
        for i in range(size):
            gaps[i, lane] = means[np.uintp(a), i] - means[np.uintp(b), i]
            for j in range(i + 1):
                firsts[i, j, lane] = roots[np.uintp(a), i, j]
                seconds[i, j, lane] = roots[np.uintp(b), i, j]
    zero = load(joint, (0, 0)) * 0.0
    distance, ratio = zero, zero + 1.0
    for i in range(size):
        tail, rest = zero, load(gap, i)
        for j in range(i + 1):
            tail += load(spare, (i, j)) * load(spare, (i, j))
        pivot = load(joint, (i, i))
        norm = sqrt(pivot * pivot + tail)
        head = pivot + norm
        scale = 1.0 / (norm * head)
        for row in range(i + 1, size):
            overlap = head * load(joint, (row, i))
            for j in range(i + 1):
                overlap += load(spare, (i, j)) * load(spare, (row, j))
            overlap *= scale
            store(joint, (row, i), overlap * head - load(joint, (row, i)))
            for j in range(i + 1):
                store(spare, (row, j), load(spare, (row, j)) - overlap * load(spare, (i, j)))
        store(joint, (i, i), norm)
        for j in range(i):
            rest -= load(joint, (i, j)) * load(gap, j)
        rest *= head * scale
        store(gap, i, rest)
        distance += rest * rest * 0.25
        # No earlier step has touched column i, so these are still the two roots' diagonals.
        ratio *= norm * norm / (2.0 * pivot * load(spare, (i, i)))
        if (i + 1) % _FACTORS_TO_A_LOG == 0 or i == size - 1:
            distance, ratio = distance + log(ratio) * 0.5, zero + 1.0
    store(gap, size, distance)


@kernel
def pair_distances(
    means: Array, roots: Array, pairs: Indices, distances: Array, joints: Array, gaps: Array,
    joint: Array, gap: Array, block: Array,
) -> None:  # fmt: skip
    """Fill `distances` (P,) and, unless they are empty, `joints` (P, M, M) and `gaps` (P, M)."""
    size, width = len(joint), gap.size // len(gap)
    tile_joints, tile_gaps = joint.reshape(size, size, width), gap.reshape(size + 1, width)
    for first in range(0, len(pairs), width):
        _join(means, roots, pairs[first:], joint, gap, block)
        for lane in range(min(width, len(pairs) - first)):
            distances[first + lane] = max(tile_gaps[size, lane], 0.0)
            for i in range(size if len(joints) else 0):
                gaps[first + lane, i] = tile_gaps[i, lane]
                for j in range(i + 1):
                    joints[first + lane, i, j] = tile_joints[i, j, lane]


@kernel
def _differentiate(joint: Array, gap: Array, block: Array) -> None:
    """Turn the two roots in `block`, whose columns alternate, into K_ij's gradient in them.

    The last column becomes the gradient in the first mean. The last row is scratch.
    """
    size = len(joint)
    last, zero = 2 * size, load(joint, (0, 0)) * 0.0
    for column in range(last):
        store(block, (size, column), zero)
    for i in range(size):
        for j in range(i):
            factor = load(joint, (i, j))
            for column in range(2 * j + 2):
                at = (i, column)
                store(block, at, load(block, at) - factor * load(block, (j, column)))
        inverse, half = 1.0 / load(joint, (i, i)), load(gap, i) * 0.5
        for column in range(2 * i + 2):
            whitened = load(block, (i, column)) * inverse
            store(block, (i, column), whitened)
            store(block, (size, column), load(block, (size, column)) + half * whitened)
        for column in range(2 * i + 2, last):
            store(block, (i, column), zero)
        store(block, (i, last), half)
    store(block, (size, last), zero)
    for i in range(size - 1, -1, -1):
        inverse = 1.0 / load(joint, (i, i))
        for j in range(i + 1, size + 1):
            factor = load(joint, (j, i)) if j < size else load(gap, i)
            for column in range(last + 1):
                at = (i, column)
                store(block, at, load(block, at) - factor * load(block, (j, column)))
        for column in range(last + 1):
            store(block, (i, column), load(block, (i, column)) * inverse)


@kernel
def add_pair_gradients(
    means: Array, roots: Array, pairs: Indices, slopes: Array, means_grad: Array, roots_grad: Array,
    joint: Array, gap: Array, block: Array,
) -> None:  # fmt: skip
    """Add the gradient of sum(slopes * K), less the terms in each component's own determinant."""
    size, width = len(joint), gap.size // len(gap)
    tile = block.reshape(size + 1, 2 * size + 1, width)
    for first in range(0, len(pairs), width):
        _join(means, roots, pairs[first:], joint, gap, block)
        for lane in range(width):
            p = min(first + lane, len(pairs) - 1)
            a, b = np.uintp(pairs[p, 0]), np.uintp(pairs[p, 1])
            for i in range(size):
                for j in range(i + 1):
                    tile[i, 2 * j, lane], tile[i, 2 * j + 1, lane] = roots[a, i, j], roots[b, i, j]
        _differentiate(joint, gap, block)
        for lane in range(min(width, len(pairs) - first)):
            a, b = np.uintp(pairs[first + lane, 0]), np.uintp(pairs[first + lane, 1])
            slope = slopes[first + lane]
            for i in range(size):
                for j in range(size):
                    roots_grad[a, i, j] += slope * tile[i, 2 * j, lane]
                    roots_grad[b, i, j] += slope * tile[i, 2 * j + 1, lane]
                means_grad[a, i] += slope * tile[i, 2 * size, lane]
                means_grad[b, i] -= slope * tile[i, 2 * size, lane]
