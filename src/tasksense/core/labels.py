"""Users' labels, priors and costs in terms of class indices."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tasksense.core.arrays import Array, Indices, finite_array, shares
from tasksense.core.errors import InputError

MOST_CLASSES = 2000


def encode_labels(labels: ArrayLike, n_signals: int) -> tuple[np.ndarray, Indices]:
    """`label_indices` for a whole data set, which needs two classes or more."""
    classes, indices = label_indices(labels, n_signals)
    check_class_count(len(classes))
    return classes, indices


def check_class_count(n_classes: int) -> None:
    if n_classes < 2:
        raise InputError("Got one class and need at least two. Check the labels.")


def indices_among(labels: ArrayLike, classes: np.ndarray) -> Indices:
    """Each label's place in `classes`."""
    places = {label: place for place, label in enumerate(classes.tolist())}
    try:
        return np.array([places[label] for label in np.ravel(labels).tolist()], np.intp)
    except KeyError as error:
        raise InputError(f"The label {error} is not among the classes {list(places)}.") from error


def label_indices(labels: ArrayLike, n_signals: int) -> tuple[np.ndarray, Indices]:
    """The sorted distinct labels, and each signal's index among them."""
    array = np.asarray(labels)
    if array.shape != (n_signals,):
        raise InputError(f"Give one label for each of {n_signals} signals, not {array.shape}.")
    try:
        classes, indices = np.unique(array, return_inverse=True)
    except TypeError as error:
        raise InputError(
            "Some labels are missing, or text is mixed with numbers. Give every signal a label of"
            " one kind."
        ) from error
    if (classes != classes).any():
        raise InputError("Some labels are NaN. Label those signals or leave them out.")
    if len(classes) > MOST_CLASSES:
        raise InputError(
            f"Got {len(classes)} classes and the limit is {MOST_CLASSES}. Check that the labels"
            " are classes and not identifiers."
        )
    return classes, indices


def class_priors(priors: Any, classes: np.ndarray, counts: np.ndarray) -> Array:
    """(L,) from None (the counts), "uniform", a mapping from labels, or values in class order."""
    if priors is None:
        priors = counts
    elif isinstance(priors, str) and priors == "uniform":
        priors = np.ones(len(classes))
    elif isinstance(priors, Mapping):
        if set(priors) != set(classes.tolist()):
            raise InputError(f"priors must name exactly the classes {classes.tolist()}.")
        priors = [priors[label] for label in classes.tolist()]
    return shares(priors, "priors", len(classes))


def class_starts(owners: Indices) -> Indices:
    """(L + 1,) where each class's components start, and last their count."""
    return np.searchsorted(owners, np.arange(owners[-1] + 2))


def lists_every_class(owners: np.ndarray, n_classes: int) -> bool:
    """Whether `owners` runs upwards through the class indices, leaving none out."""
    in_order = owners.dtype.kind == "i" and np.array_equal(np.sort(owners, axis=None), owners)
    return in_order and np.array_equal(np.unique(owners), np.arange(n_classes))


def cost_matrix(costs: ArrayLike | None, n_classes: int) -> Array | None:
    """(L, L): the cost of deciding for the column's class when the row's is true."""
    if costs is None:
        return None
    matrix = finite_array(costs, "costs", 2)
    if matrix.shape != (n_classes, n_classes):
        raise InputError(f"costs must be {n_classes} x {n_classes}, not {matrix.shape}.")
    regret = regrets(matrix)
    if (regret < 0).any() or not regret.any():
        raise InputError("In costs, a wrong decision must cost more than the right one.")
    return matrix


def regrets(costs: Array) -> Array:
    """(L, L) what each decision costs more than the right one."""
    return costs - np.diag(costs)[:, None]
