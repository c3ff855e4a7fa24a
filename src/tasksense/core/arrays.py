"""Array types, and the checks that turn users' values into them."""

from collections.abc import Iterable, Iterator
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tasksense.core.errors import InputError

Array = NDArray[np.floating[Any]]
Indices = NDArray[np.intp]
Seed = int | np.random.Generator | np.random.RandomState | None

BLOCK_VALUES = 4_000_000  # 32 MB of float64
NO_WEIGHT = 1e-100  # stands for a prior of zero where its logarithm is needed


def generator(random_state: Seed) -> np.random.Generator:
    """A generator from any of the seeds that NumPy and scikit-learn users pass."""
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31))
    return np.random.default_rng(random_state)


def row_blocks(n_rows: int, n_columns: int) -> Iterator[slice]:
    """Consecutive slices of rows, each of a bounded number of values."""
    step = max(1, BLOCK_VALUES // max(1, n_columns))
    return (slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step))


def unmasked(values: Any) -> Any:
    """A masked array with NaN in its masked cells, which `np.asarray` would lay bare."""
    if getattr(values, "mask", None) is None or not isinstance(values, np.ndarray):
        return values
    return np.ma.filled(values.astype(float), np.nan)


def finite_array(values: ArrayLike, name: str, ndim: int) -> Array:
    """`values` as float64 with `ndim` axes, or an error that says where they are not finite."""
    try:
        array = np.asarray(unmasked(values), dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of numbers: {error}") from error
    if array.ndim != ndim:
        raise InputError(f"{name} must have {ndim} axes, but has shape {array.shape}.")
    if not np.isfinite(array).all():
        where = np.argwhere(~np.isfinite(array))[0].tolist()
        raise InputError(
            f"There is a NaN or an infinity in {name} at index {where}. Remove or replace it."
        )
    return array


def all_shaped(parts: Iterable[tuple[Any, tuple[int, ...]]], dtype: Any = float) -> bool:
    """Whether each array is finite, of that type, and of the shape beside it."""
    return all(a.shape == shape and a.dtype == dtype and np.isfinite(a).all() for a, shape in parts)


def whole_number(value: Any, name: str, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def amount(value: Any, name: str, *, positive: bool = False) -> float:
    """`value` as a finite float that is not negative."""
    if not isinstance(value, Real) or not 0 <= float(value) < np.inf or (positive and value == 0):
        least = "above 0" if positive else "of at least 0"
        raise InputError(f"{name} must be a finite number {least}, not {value!r}.")
    return float(value)


def shares(values: ArrayLike, name: str, size: int) -> Array:
    """`size` numbers that are not negative, scaled to sum to one."""
    array = finite_array(values, name, 1)
    if len(array) != size or (array < 0).any() or not array.any():
        raise InputError(
            f"{name} must be {size} numbers, none negative and not all 0, but are {array.tolist()}."
        )
    return array / array.sum()
