"""What marks a run of numbers as a spectral axis."""

import numpy as np

from tasksense.core.arrays import Array, Indices


def is_counter(values: Array, latest_start: int = 1) -> bool:
    """Whether values count up in ones from 0 or 1."""
    starts = len(values) > 0 and values[0] in range(latest_start + 1)
    return starts and bool((values[1:] == values[:-1] + 1).all())


@np.errstate(all="ignore")
def has_fractions(values: Array) -> bool:
    return bool((values % 1 > 0).any())


def is_ordered(values: Array) -> bool:
    """Whether values rise or fall throughout, but for a rare step back between detectors."""
    if len(values) < 2 or not np.isfinite(values).all():
        return False
    rises, falls = (values[1:] > values[:-1]).mean(), (values[1:] < values[:-1]).mean()
    return bool(max(rises, falls) >= 0.95)


@np.errstate(all="ignore")
def is_regular(values: Array) -> bool:
    """Whether ordered values have steps that change slowly, as on a spectrometer's axis."""
    if len(values) < 3 or not is_ordered(values):
        return False
    steps = np.diff(values)
    slack = 0.02 if len(values) < 8 else 0.15  # a long axis may be rounded coarsely
    return bool((np.abs(np.diff(steps)) <= slack * np.abs(steps[1:])).mean() >= 0.8)


@np.errstate(all="ignore")
def is_linear(values: Array) -> bool:
    """Whether at least eight values have steps of about one size, as no spectrum has."""
    steps = np.diff(values)
    return len(values) >= 8 and bool(np.ptp(steps) <= 0.3 * np.abs(steps).min())


@np.errstate(all="ignore")
def spectrum_numbers(axis: Array) -> Indices:
    """For each point, its spectrum: the axis starts again for each, or repeats each point."""
    if len(axis) < 2:
        return np.zeros(len(axis), np.intp)
    steps = np.diff(axis)
    starts = np.flatnonzero(np.r_[True, steps != 0])
    if 2 * len(starts) <= len(axis):
        return np.arange(len(axis)) - starts[np.r_[0, np.cumsum(steps != 0)]]
    back = -np.sign(np.sign(steps).sum()) * steps
    return np.r_[0, np.cumsum(back > np.ptp(axis) / 2)]


def first_spectrum(places: Array) -> Array:
    """The distinct points of the first spectrum, if `places` could be an axis; else none."""
    axis = places[np.isfinite(places)]
    if len(axis) < 2:
        return axis[:0]
    sizes = np.bincount(numbers := spectrum_numbers(axis))
    first = axis[numbers == 0]
    points = first[np.r_[True, first[1:] != first[:-1]]]
    is_alike = len(points) >= 4 and is_regular(points) and np.median(sizes) >= 0.8 * sizes[0]
    is_one = len(sizes) == 1 and is_ordered(points) and 3 * len(points) > 2 * len(first)
    return points if is_alike or is_one else axis[:0]


@np.errstate(all="ignore")
def is_near(places: Array, axis: Array) -> bool:
    gaps = np.abs(places - axis)
    known = np.isfinite(gaps)
    return bool(known.sum() > 2 and gaps[known].max() <= np.ptp(axis[known]) / 10)


@np.errstate(all="ignore")
def restates(values: Array, axis: Array) -> bool:
    """Whether values are the axis again, or the same in reciprocal units."""
    known = np.isfinite(values + axis)
    values, axis = values[known], axis[known]
    if not is_ordered(values[:8]) or values[0] == values[1]:
        return False
    return is_near(values, axis) or (
        len(axis) >= 8 and np.corrcoef(values, 1 / axis)[0, 1] ** 2 > 1 - 1e-8
    )
