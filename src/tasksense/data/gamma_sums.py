"""The tail of a weighted sum of independent gamma variables."""

import numpy as np
from scipy.optimize import brentq

from tasksense.core.arrays import Array

_STEP = 0.2
_NODES = np.arange(0, 9, _STEP)
_NEGLIGIBLE = -16.0  # the log of a term's size against the first


def chance_above_zero(factors: Array, shapes: Array, drift: Array) -> tuple[float, float]:
    """P(sum of factors_i G_i > 0) for G_i ~ Gamma(shapes_i), and its slope along `drift`.

    Some factor must be positive, and some negative. The chance is the integral of M(s) / (2 pi i s)
    up the complex plane, where M is the moment generating function. It is taken by the trapezoidal
    rule on a hyperbola through the saddle point, which converges geometrically.

    >>> round(chance_above_zero(np.array([1.0, -3.0]), np.ones(2), np.zeros(2))[0], 5)
    0.25
    """
    top = factors.max()
    factors, drift = factors / top, drift / top
    masses = shapes * factors
    saddle = brentq(lambda s: s * (masses @ (1 / (1 - s * factors))) - 1, 0, 1 - 1e-14, rtol=1e-3)
    tilted = factors / (1 - saddle * factors)
    width = (shapes @ tilted**2 + saddle**-2) ** -0.5
    # Bent the right way, the path avoids the waves of a straight one. Bent wrongly, terms grow.
    paths = []
    for bend in (0.5, -0.5, 0.0):
        offsets = width * (1j * np.sinh(_NODES) + bend * (np.cosh(_NODES) - 1))
        real, imaginary = 1 - np.outer(offsets.real, tilted), -np.outer(offsets.imag, tilted)
        sizes = -np.log(real**2 + imaginary**2) @ shapes / 2
        small = np.flatnonzero(sizes < _NEGLIGIBLE)
        count = small[0] + 1 if len(small) else len(sizes)
        cost = sizes[:count].clip(_NEGLIGIBLE).sum() - _NEGLIGIBLE * count
        paths.append((cost, bend, offsets[:count], sizes[:count]))
    _, bend, offsets, sizes = min(paths, key=lambda path: path[0])
    nodes, rests = _NODES[: len(offsets)], 1 - np.outer(offsets, tilted)
    logs = sizes - 1j * (np.angle(rests) @ shapes) - shapes @ np.log1p(-saddle * factors)
    terms = np.exp(logs) * (1j * np.cosh(nodes) + bend * np.sinh(nodes)) * width * _STEP / np.pi
    terms[0] /= 2
    slopes = (1 / rests) @ (shapes * drift / (1 - saddle * factors))
    return float((terms / (saddle + offsets)).sum().imag), float((terms @ slopes).imag)
