"""Spectra on axes of their own, brought onto one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tasksense.core.arrays import Array
from tasksense.core.errors import InputError
from tasksense.io.limits import check_loadable

UNIT_FACTORS = (1.0, 1e3, 1e-3)  # the same unit, or nm against µm
_LEAST_SHARE = 0.8  # of the usual range, for axes to count as alike


class Spectra(NamedTuple):
    name: str
    axis: Array  # (N,)
    values: Array  # (n, N)


@np.errstate(all="ignore")
def on_one_axis(
    parts: Sequence[Spectra], notes: list[str], onto: Array | None = None
) -> tuple[Array, Array]:
    """An axis and all the values on it: `onto`, or else the range that the parts share."""
    axis = parts[0].axis if onto is None else onto
    wanted = axis.tobytes()
    if all(part.axis.tobytes() == wanted for part in parts):
        return axis, parts[0].values if len(parts) == 1 else np.vstack([p.values for p in parts])
    ends = np.sort([(part.axis[0], part.axis[-1]) for part in parts], axis=1)
    if onto is None:
        axis, factor = _shared(parts, ends), 1.0
    else:
        factor = _factor(parts, ends, onto)
    notes += [f"multiplied the wavelengths by {factor:g}"] * (factor != 1)
    notes.append(f"resampled onto {len(axis):,} points from {axis[0]:g} to {axis[-1]:g}")
    check_loadable(parts[0].name, (sum(len(part.values) for part in parts), len(axis)))
    rows, points = [], axis / factor
    for _, own, values in parts:
        order = own.argsort(kind="stable")
        rows += [np.interp(points, own[order], spectrum[order]) for spectrum in values]
    return axis, np.array(rows)


def _shared(parts: Sequence[Spectra], ends: Array) -> Array:
    """The shared range, rising, at the spacing of a part of the usual length."""
    low, high, usual = ends[:, 0].max(), ends[:, 1].min(), np.median(ends, axis=0)
    if not high - low >= _LEAST_SHARE * (usual[1] - usual[0]) > 0:
        odd = int(np.maximum(ends[:, 0] - usual[0], usual[1] - ends[:, 1]).argmax())
        raise InputError(
            f"{parts[odd].name} runs from {ends[odd, 0]:g} to {ends[odd, 1]:g}, but most spectra"
            f" from {usual[0]:g} to {usual[1]:g}. Leave it out with --ignore, or cut all the"
            " spectra to one range."
        )
    points = np.unique(sorted(parts, key=lambda part: len(part.axis))[len(parts) // 2].axis)
    index = np.arange(len(points))
    first, last = np.interp([low, high], points, index)
    places = np.linspace(first, last, round(last - first) + 1)
    return np.interp(places, index, points).clip(low, high)


def _factor(parts: Sequence[Spectra], ends: Array, onto: Array) -> float:
    """What brings the parts to the unit of `onto`, which they must cover to within half a step."""
    slack = (ends[:, 1] - ends[:, 0]) / [2 * max(1, len(part.axis) - 1) for part in parts]
    low, high = ends[:, 0] - slack, ends[:, 1] + slack
    covers = [(f * low <= onto.min()) & (onto.max() <= f * high) for f in UNIT_FACTORS]
    best = int(np.sum(covers, axis=1).argmax())
    if not covers[best].all():
        odd = int(covers[best].argmin())
        raise InputError(
            f"{parts[odd].name} runs from {ends[odd, 0]:g} to {ends[odd, 1]:g}, but"
            f" {onto.min():g} to {onto.max():g} is needed. Give data that cover it."
            " Extend the curves of filters with zeros where they pass no light."
        )
    return UNIT_FACTORS[best]
