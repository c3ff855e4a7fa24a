"""The M x M algebra of one training step, compiled because it is too small to repay NumPy calls."""

import numpy as np

from tasksense.core.arrays import Array
from tasksense.core.jit import kernel


@kernel
def _product(left: Array, right: Array) -> Array:
    result = np.zeros((left.shape[0], right.shape[1]))
    for i in range(left.shape[0]):
        for k in range(left.shape[1]):
            for j in range(right.shape[1]):
                result[i, j] += left[i, k] * right[k, j]
    return result


@kernel
def _transposed(matrix: Array) -> Array:
    result = np.empty_like(matrix)
    for i in range(len(matrix)):
        for j in range(len(matrix)):
            result[i, j] = matrix[j, i]
    return result


@kernel
def _root_and_inverse(covariance: Array, least: float) -> tuple[Array, Array]:
    """Cholesky's root, with pivots held above rounding so that redundant readings stay usable."""
    size = len(covariance)
    root, inverse = np.zeros((size, size)), np.zeros((size, size))
    for i in range(size):
        for j in range(i + 1):
            rest = covariance[i, j]
            for k in range(j):
                rest -= root[i, k] * root[j, k]
            rounding = 1e-13 * abs(covariance[j, j]) + least
            if j == i:
                root[i, i] = np.sqrt(max(rest, 0.0) + rounding)
            elif root[j, j] ** 2 > 2 * rounding:
                root[i, j] = rest / root[j, j]
        inverse[i, i] = 1 / root[i, i]
        for j in range(i):
            for k in range(j, i):
                inverse[i, j] -= root[i, k] * inverse[k, j] * inverse[i, i]
    return root, inverse


@kernel
def whiten(total: Array, blur: Array) -> tuple[Array, Array, Array]:
    """The whitener of `total`, and the root of the whitened `blur` with its inverse."""
    largest = 1e-180
    for i in range(len(total)):
        largest = max(largest, total[i, i])
    whitener = _root_and_inverse(total, 1e-20 * largest)[1]
    white_blur = _product(_product(whitener, blur), _transposed(whitener))
    root, inverse = _root_and_inverse(white_blur, 1e-9)
    return whitener, root, inverse


@kernel
def covariance_gradients(
    whitener: Array, inverse_root: Array, with_readings: Array, with_noise: Array
) -> tuple[Array, Array]:
    """Twice the gradients in `total` and in `blur`, which is also a part of the total.

    The arguments are the whitened readings' gradient times those readings, and times the unit
    noise that the blur's root was applied to. The second follows from Stein's lemma.
    """
    stein = _product(with_noise, inverse_root)
    total_grad, blur_grad = np.empty_like(stein), np.empty_like(stein)
    for i in range(len(stein)):
        for j in range(len(stein)):
            total_grad[i, j] = -with_readings[max(i, j), min(i, j)]
            blur_grad[i, j] = total_grad[i, j] + (stein[i, j] + stein[j, i]) / 2
    back = _transposed(whitener)
    return _product(_product(back, total_grad), whitener), _product(
        _product(back, blur_grad), whitener
    )
