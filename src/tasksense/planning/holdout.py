"""Folds in which no test signal has a repeat, a copy or a close neighbour in training."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from tasksense.core.arrays import Array, Indices, amount, finite_array, whole_number
from tasksense.core.errors import InputError
from tasksense.data.hashing import group_hashes
from tasksense.data.splits import joined_groups, signal_hashes, stratified_folds, with_repeats

_MANY_GROUPS = 2000  # from here on, three folds leave enough to train on
_BLOCKS = 100
_LEAST_BLOCK = 8


@dataclass(frozen=True, eq=False)
class Fold:
    train: Indices
    test: Indices


@dataclass(frozen=True, eq=False)
class Holdout:
    """`groups` (n,) are the units that count as independent; `unit` names them in the plural."""

    groups: Indices
    folds: tuple[Fold, ...]
    unit: str
    detail: str = ""

    @property
    def tested(self) -> Indices:
        return tested_rows(self.folds)

    @property
    def n_groups(self) -> int:
        return int(self.groups.max()) + 1

    def __str__(self) -> str:
        if not self.folds:
            return (
                f"The data are too few to hold any out: no class has two independent {self.unit},"
                f" one to learn from and one to test.{self.detail}"
            )
        return (
            f"Cross-validated in {len(self.folds)} folds over {self.n_groups} independent"
            f" {self.unit}.{self.detail}"
        )


def tested_rows(folds: tuple[Fold, ...]) -> Indices:
    return np.concatenate([np.empty(0, np.intp), *(fold.test for fold in folds)])


def hold_out(
    X: Any,
    labels: Indices,
    rng: np.random.Generator,
    groups: ArrayLike | None = None,
    positions: ArrayLike | None = None,
    *,
    n_folds: int | None = None,
    block_size: float | None = None,
    buffer: float | None = None,
) -> Holdout:
    """Stratified folds of whole groups, each with every class in training.

    Equal rows and unmarked repeat scans join the groups. With `positions` (n, d) and no `groups`,
    the groups are square blocks of side `block_size`. Signals within `buffer` of a training signal,
    or with a repeat in training, are not tested. Trimming the test side rather
    than the training side lets a class that fills a single patch survive.
    """
    if positions is None and (block_size is not None or buffer is not None):
        raise InputError("block_size and buffer need the signals' positions. Give those too.")
    hashes = signal_hashes(X)
    marked = joined_groups(hashes, None if groups is None else group_hashes(groups, len(X)))
    samples = with_repeats(marked, X, np.arange(len(X)), labels, hashes)
    found = _found(marked, samples)
    if positions is None:
        units, unit = samples, "signals" if samples.max() + 1 == len(X) else "groups"
        detail = " Equal signals count as one group." * (groups is None and unit == "groups")
        unit, detail = ("samples", found) if found else (unit, detail)
        return Holdout(units, _folds(labels, units, n_folds, rng), unit, detail)
    places = finite_array(positions, "the positions", 2)
    if len(places) != len(X):
        raise InputError(f"Give one position for each of {len(X)} signals, not {len(places)}.")
    side = _default_side(places) if block_size is None else block_size
    side = amount(side, "block_size", positive=True)
    gap = side // 4 if buffer is None else amount(buffer, "buffer")
    if groups is None:
        corners = (places - places.min(axis=0)) // side
        units = np.unique(corners, axis=0, return_inverse=True)[1].ravel()
        unit, detail = "blocks", f" A block is {side:g} pixels across."
    else:
        units, unit, detail = samples, "groups", ""
    folds = (_buffered(fold, places, gap, samples) for fold in _folds(labels, units, n_folds, rng))
    kept = tuple(fold for fold in folds if len(fold.test))
    detail += f" Pixels within {gap:g} of a training pixel are not tested.{found}"
    return Holdout(units, kept, unit, detail)


def _found(marked: Indices, samples: Indices) -> str:
    """What the search for repeats added to the `marked` groups, in words."""
    joined = np.bincount(samples[np.unique(marked, return_index=True)[1]]) > 1
    if not joined.any():
        return ""
    count = int(joined.sum())
    return (
        f" Repeat scans were found: {joined[samples].sum()} of the {len(samples)} signals are so"
        f" alike that they count as {count} sample{'s' * (count > 1)}."
    )


def _folds(
    labels: Indices, groups: Indices, n_folds: int | None, rng: np.random.Generator
) -> tuple[Fold, ...]:
    if n_folds is None:
        n_folds = 3 if groups.max() >= _MANY_GROUPS else 5
    fold_of = stratified_folds(labels, groups, whole_number(n_folds, "n_folds", 2), rng)
    masks = (fold_of == fold for fold in np.unique(fold_of[fold_of >= 0]))
    return tuple(Fold(np.flatnonzero(~mask), np.flatnonzero(mask)) for mask in masks)


def _default_side(places: Array) -> float:
    """About `_BLOCKS` blocks over the area that the pixels fill."""
    return float(max(_LEAST_BLOCK, round((len(places) / _BLOCKS) ** (1 / places.shape[1]))))


def _buffered(fold: Fold, places: Array, gap: float, samples: Indices) -> Fold:
    distances = KDTree(places[fold.train]).query(places[fold.test], p=np.inf)[0]
    is_repeat = np.isin(samples[fold.test], samples[fold.train])
    return Fold(fold.train, fold.test[(distances > gap) & ~is_repeat])
