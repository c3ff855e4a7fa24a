"""Thresholds for "none of these classes", set on signals that the fit never saw."""

import numpy as np

from tasksense.core.arrays import Array, amount
from tasksense.core.errors import InputError
from tasksense.core.rule import Gate
from tasksense.core.sensor import Sensor
from tasksense.fitting.evidence import Evidence
from tasksense.fitting.feed import Feed

_READINGS = 20_000
_STRENGTH = 0.05


def check_rate(false_rejection: float | None) -> float | None:
    if false_rejection is None:
        return None
    rate = amount(false_rejection, "false_rejection", positive=True)
    if rate >= 1:
        raise InputError("false_rejection is a share below 1: for 5% give 0.05.")
    return rate


def rejection_threshold(scores: Array, rate: float, n_signals: int) -> float:
    """The score below which `rate` of new signals fall, from readings of `n_signals` held out.

    As in conformal prediction, a new signal is counted in among the held-out ones.
    """
    if rate * (n_signals + 1) < 1:
        raise InputError(
            f"A false rejection of {rate:g} needs at least {np.ceil(1 / rate) - 1:.0f} independent"
            f" held-out signals, and a quarter of the data gives {n_signals}. Give more signals"
            " or a higher rate."
        )
    return float(
        np.quantile(scores, (rate * (n_signals + 1) - 0.5) / n_signals if rate < 0.5 else rate)
    )


def fit_gate(evidence: Evidence, sensor: Sensor, rate: float, rng: np.random.Generator) -> Gate:
    """A mixture fitted to the readings of `evidence.whole`, and a threshold on its density."""
    samples, reserve = evidence.whole, evidence.reserve
    if reserve is None:
        measured = samples.model().measured_by(sensor)
        density, n_signals = measured.density, _READINGS
        readings = measured.sample(_READINGS, rng)[0]
    else:
        density = Feed(samples, sensor, samples.jitter(_STRENGTH)).density(rng)
        readings = Feed(reserve, sensor, reserve.excess).readings(
            reserve.drawn_rows(_READINGS, rng), rng
        )
        n_signals = reserve.n_groups
    best = density.class_scores(readings).max(axis=1)
    return Gate(density, rejection_threshold(best, rate, n_signals))
