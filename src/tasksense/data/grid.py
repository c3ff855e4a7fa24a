"""The axis or the image on which the features lie, and small movements along it."""

import numpy as np

from tasksense.core.arrays import Array
from tasksense.data.samples import Samples

Grid = tuple[int, ...]  # rows, then any columns and colours; empty for features in no order

_LEAST_SIDE = 8
_LEAST_CORRELATION = 0.3
_LEAST_PEAK = 0.15  # by which the next row must resemble a pixel more than half a row away does
_AXES = 32
_DISTORTION = 0.7  # of the shift, at the grid's edge


def apparent_grid(samples: Samples) -> Grid:
    """An axis, if neighbouring features vary together; an image, if those a row apart do too."""
    size = len(samples.mean)
    if size < _LEAST_SIDE:
        return ()
    likeness = _autocorrelation(samples)
    if not likeness[1] > _LEAST_CORRELATION:
        return ()
    widths = [
        width
        for width in range(_LEAST_SIDE, size // _LEAST_SIDE + 1)
        if size % width == 0
        and likeness[width] > max(likeness[width - 1], likeness[width + 1], _LEAST_CORRELATION)
        and likeness[width] > likeness[width // 2] + _LEAST_PEAK
    ]
    width = max(widths, key=lambda width: likeness[width], default=None)
    return (size,) if width is None else (size // width, width)


def _autocorrelation(samples: Samples) -> Array:
    """(N,) of the signals' leading variations, by the distance between two features."""
    spreads = np.diag(np.sqrt(samples.within))[:_AXES]
    rows = samples.lift(np.vstack([spreads, samples.between[:_AXES]]))
    size = rows.shape[1]
    sums = np.fft.irfft((np.abs(np.fft.rfft(rows, 2 * size)) ** 2).sum(axis=0))[:size]
    return sums / max(sums[0], 1e-300)


def shift_maps(samples: Samples, grid: Grid, count: int, rng: np.random.Generator) -> Array:
    """(count, d + 1, d) float32: [point, 1] @ map is the change that moves a signal a little.

    It shifts by up to one feature along each axis, and is stretched and sheared a little less.
    Points are in the samples' unit.
    """
    from scipy.interpolate import RegularGridInterpolator

    assert samples.axes is not None
    sides, axes = grid[:2], samples.axes.astype(np.float32)
    pictures = np.column_stack([axes, (samples.mean / samples.unit).astype(np.float32)])
    at = RegularGridInterpolator([np.arange(side) for side in sides], pictures.reshape(*sides, -1))
    places, last = np.indices(sides).reshape(len(sides), -1).T, np.subtract(sides, 1)
    maps = []
    for _ in range(count // 2):
        distortion = _DISTORTION * rng.uniform(-1, 1, (len(sides),) * 2)
        moves = rng.uniform(-1, 1, len(sides)) + (2 * places / last - 1) @ distortion
        for moved in places + moves, places - moves:
            changes = at(moved.clip(0, last)).reshape(pictures.shape).astype(np.float32) - pictures
            maps.append(changes.T @ axes)
    return np.stack(maps)
