"""The noise that a fit assumes in any instrument, since none is exact."""

from dataclasses import replace

import numpy as np

from tasksense.core.arrays import Array
from tasksense.core.instrument import Instrument

_UNSTATED_NOISE = 4e-6  # of the signals' variance: 54 dB down, so that 60 dB hardly matters
_FIVE_DIGITS = 1e-4**2 / 12  # the variance of rounding, for a unit value
_TWELVE_BITS = 2 * (2 / 4095) ** 2 / 12  # doubled: one instrument keeps its rounding, lucky or not
_PEAK_POWER = 25  # the largest squared entry of a typical real pattern, over the mean one
_MOST_ROUNDING = 1e-3  # of a reading's variance: beyond it, an offset must be taken off upstream


def noise_floor(instrument: Instrument, n_measurements: int, mean: Array, variance: float) -> float:
    """The least variance to allow for on a reading of signals with that `mean` (N,) and mean
    feature `variance`, or 0 where the resolved instrument's own noise is more.

    It covers readings kept to five digits, real patterns loaded with 12 bits unless `bits` is
    given, and noise 54 dB below the signals unless some noise is stated.
    """
    n_features, energy = len(mean), float(mean @ mean) + len(mean) * variance
    power, light = 1.0, float(np.abs(mean).sum())
    if instrument.patterns == "select":
        power, light = instrument.bandwidth, light * instrument.bandwidth / n_features
        rounding = _FIVE_DIGITS * power**2 * float((mean**2).max() + variance)
    elif instrument.patterns == "real":
        light /= n_features**0.5
        peak = 0.0 if instrument.bits else min(_PEAK_POWER / n_features, 1)
        rounding = (_FIVE_DIGITS + _TWELVE_BITS * peak) * energy
    else:
        power, light = n_features / 4, light / 4
        rounding = _FIVE_DIGITS * power * energy
    exposure = instrument.even_exposures(n_measurements)[:1]
    floor = min(rounding, _MOST_ROUNDING * variance * power) * exposure[0] ** 2
    if instrument.is_noiseless:
        floor += _UNSTATED_NOISE * variance * (instrument.total_time or 1.0) ** 2
    return float(floor) if floor > instrument.noise(np.array([light]), exposure)[0] else 0.0


def with_floor(instrument: Instrument, floor: float) -> Instrument:
    return replace(instrument, noise_variance=floor) if floor else instrument
