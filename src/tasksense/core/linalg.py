"""Stable linear algebra on stacks of small matrices."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from threading import Lock
from typing import Any

import numpy as np

from tasksense.core.arrays import Array

_LEAST_FOR_LANCZOS = 256  # rows of a matrix, of which only a few eigenvectors are wanted
_BLAS_LIMIT = Lock()


@cache
def _thread_controller() -> Any:
    import scipy.linalg  # noqa: F401  # brings a BLAS of its own, which must be found too
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """For loops of small products, where BLAS threads cost more than they save.

    The limit is usually the whole process's. A second holder would take 1 for the count to
    restore, so it leaves the limit to the first.
    """
    with ExitStack() as held:
        if _BLAS_LIMIT.acquire(blocking=False):
            held.callback(_BLAS_LIMIT.release)
            held.enter_context(_thread_controller().limit(limits=1, user_api="blas"))
        yield


def transposed(stack: Array) -> Array:
    return np.swapaxes(stack, -1, -2)


def lower_root(*factors: Array) -> Array:
    """Lower-triangular R, with R R' = sum of F F' over factors (..., M, r), and a diagonal >= 0.

    QR of the factors keeps the small directions that forming F F' would round away.
    """
    upper: Any = np.linalg.qr(transposed(np.concatenate(factors, axis=-1)), mode="r")
    signs = np.where(np.diagonal(upper, axis1=-2, axis2=-1) < 0, -1.0, 1.0)
    return np.ascontiguousarray(transposed(upper * signs[..., None]))


def invert_lower(roots: Array) -> Array:
    # An upper-triangular matrix is never pivoted, so this is plain back substitution.
    return np.ascontiguousarray(transposed(np.linalg.inv(transposed(roots))))


def log_diagonal(roots: Array) -> Array:
    """Half the log determinant of roots @ roots.T."""
    return np.log(np.diagonal(roots, axis1=-2, axis2=-1)).sum(axis=-1)


def diagonal_matrices(rows: Array) -> Array:
    return rows[..., None] * np.eye(rows.shape[-1])


def log_sum_exp(values: Array, axis: int = -1) -> Array:
    """As SciPy's, at a tenth of its cost on small arrays. Needs one finite value along `axis`."""
    top = values.max(axis=axis, keepdims=True)
    mass = np.exp(np.maximum(values - top, -700.0)).sum(axis=axis)
    return np.log(mass) + np.squeeze(top, axis)


def softmax(values: Array, axis: int = -1) -> Array:
    from scipy.special import softmax

    with np.errstate(under="ignore"):
        return softmax(values, axis)


def fixed_signs(rows: Array) -> Array:
    """The rows, each negated if need be so that its entry of largest magnitude is positive."""
    largest = np.take_along_axis(rows, np.abs(rows).argmax(axis=1)[:, None], axis=1)
    return rows * np.where(largest < 0, -1.0, 1.0)


def leading_eigenvectors(
    product: Callable[[Array], Array], size: int, count: int, tolerance: float = 1e-12
) -> tuple[Array, Array]:
    """The `count` largest eigenvalues, ascending, and their vectors, from a matrix's `product`."""
    from scipy.sparse.linalg import LinearOperator, eigsh

    start = np.random.default_rng(0).standard_normal(size)
    return eigsh(LinearOperator((size, size), product, dtype=float), count, v0=start, tol=tolerance)


def principal_axes(rows: Array, rank: int | None = None) -> tuple[Array, Array]:
    """Eigenvalues (r,), descending, and eigenvectors (N, r) of rows' rows, above rounding.

    Works on the smaller of the two Gram matrices, so wide data never form an N x N matrix.
    """
    wide = len(rows) < rows.shape[1]
    short = rows if wide else rows.T
    if rank and len(short) > max(_LEAST_FOR_LANCZOS, 40 * rank) and short.any():
        values, vectors = leading_eigenvectors(lambda v: short @ (v @ short), len(short), rank)
    else:
        values, vectors = np.linalg.eigh(short @ short.T)
    keep = np.flatnonzero(values > max(values[-1], 0) * len(short) * 1e-15)[::-1][:rank]
    values, vectors = values[keep], vectors[:, keep]
    if wide:
        vectors = rows.T @ (vectors / np.sqrt(values))
    return values, fixed_signs(vectors.T).T


def orthonormal(rows: Array) -> Array:
    """Orthonormal rows whose first k span what the first k of `rows` do.

    More rows than features get orthonormal columns instead.
    """
    if len(rows) > rows.shape[1]:
        return orthonormal(rows.T).T
    basis, triangle = np.linalg.qr(rows.T)
    return (basis * np.where(np.diag(triangle) < 0, -1.0, 1.0)).T
