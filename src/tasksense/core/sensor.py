"""An instrument with the patterns and exposures that it plays."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from tasksense.core.arrays import Array, Seed, finite_array, generator, row_blocks, unmasked
from tasksense.core.errors import InputError
from tasksense.core.instrument import Instrument
from tasksense.core.noise import KeyedNoise

_SLACK = 1e-9


class Sensor:
    """`patterns` (M, N), played by `instrument` for `exposures` (M,).

    Exposures default to 1, or to equal shares of the instrument's total time. Real patterns are
    used as given, whatever their power; other kinds must lie in the instrument's range.

    >>> Sensor([[1, 0, 1]], Instrument("binary", total_time=2)).measure([[1, 5, 3]])
    array([[8.]])
    """

    patterns: Array
    instrument: Instrument
    exposures: Array

    def __init__(
        self, patterns: ArrayLike, instrument: Instrument, exposures: ArrayLike | None = None
    ) -> None:
        if not isinstance(instrument, Instrument):
            raise InputError(f"instrument must be an Instrument, not {type(instrument).__name__}.")
        self.patterns = finite_array(patterns, "the patterns", 2).copy()
        self.instrument = instrument
        if not self.patterns.size:
            raise InputError("A sensor needs at least one pattern and one feature.")
        instrument.check_features(self.n_features)
        _check_range(self.patterns, instrument)
        if exposures is None:
            exposures = instrument.even_exposures(self.n_measurements)
        self.exposures = finite_array(exposures, "the exposures", 1).copy()
        if len(self.exposures) != self.n_measurements or (self.exposures < 0).any():
            raise InputError(f"Give {self.n_measurements} exposures, none of them negative.")
        spent = instrument.time_spent(self.exposures)
        if instrument.total_time is not None and spent > instrument.total_time * (1 + 1e-6):
            raise InputError(
                f"The exposures take {spent:g}, more than the total time of"
                f" {instrument.total_time:g}. Shorten them."
            )

    @classmethod
    def relaxed(cls, patterns: Array, instrument: Instrument, exposures: Array) -> "Sensor":
        """A sensor without checks, for solvers that pass through unplayable patterns."""
        sensor = cls.__new__(cls)
        sensor.patterns, sensor.instrument, sensor.exposures = patterns, instrument, exposures
        return sensor

    def __repr__(self) -> str:
        return f"Sensor(<patterns {self.patterns.shape}>, {self.instrument!r})"

    @property
    def n_measurements(self) -> int:
        return self.patterns.shape[0]

    @property
    def n_features(self) -> int:
        return self.patterns.shape[1]

    @property
    def n_physical_exposures(self) -> int:
        """Exposures in one decision: a signed pattern on one detector takes two."""
        return self.n_measurements * self.instrument.exposures_per_reading

    @cached_property
    def throughput(self) -> Array:
        """(M, N) the patterns times the instrument's response."""
        response = self.instrument.response
        return self.patterns if response is None else self.patterns * response

    @cached_property
    def gains(self) -> Array:
        """(M, N): the mean reading is gains @ signal + `dark_counts`."""
        return self.throughput * self.exposures[:, None]

    @property
    def detector_rows(self) -> Array:
        """The first M rows give the net light of a signal; the last M all that is detected."""
        rows = self.throughput
        return np.vstack([rows, np.abs(rows)]) if self.instrument.is_differential else rows

    @property
    def dark_counts(self) -> Array:
        return self.instrument.dark_level() * self.exposures

    def measure(self, signals: ArrayLike) -> Array:
        """(n, M) mean readings of signals (n, N), without noise."""
        return self.rates(signals)[:, : self.n_measurements] * self.exposures + self.dark_counts

    def read(self, signals: ArrayLike, random_state: Seed = None) -> Array:
        """(n, M) simulated readings of signals (n, N), with the instrument's noise."""
        return self.draw(self.rates(signals), random_state)

    def draw(self, rates: Array, random_state: Seed | KeyedNoise = None) -> Array:
        """`read` from the signals' `rates`, which can thus be computed once for many draws."""
        if not self.instrument.is_resolved:
            raise InputError(
                "snr_db and photons are relative to the classes. Use model.through(sensor).sensor."
            )
        net, light = rates[:, : self.n_measurements], rates[:, -self.n_measurements :]
        source = random_state if isinstance(random_state, KeyedNoise) else generator(random_state)
        return self.instrument.draw(net, light, self.exposures, source)

    def rates(self, signals: ArrayLike) -> Array:
        """What each of the `detector_rows` takes in per unit of time. Reads signals in blocks."""
        array = np.asarray(unmasked(signals))
        if array.ndim != 2 or array.shape[1] != self.n_features:
            raise InputError(
                f"The signals have shape {array.shape}, but the patterns have {self.n_features}"
                f" features. Give an array of shape (n, {self.n_features})."
            )
        rows = self.detector_rows
        rates = np.empty((len(array), len(rows)))
        with np.errstate(invalid="ignore", over="ignore"):
            for block in row_blocks(*array.shape):
                rates[block] = array[block].astype(float, copy=False) @ rows.T
        broken = np.flatnonzero(~np.isfinite(rates).all(axis=1))
        if len(broken):
            raise InputError(f"Signal {broken[0]} holds a NaN or an infinity. Remove or mend it.")
        return rates


def _check_range(patterns: Array, instrument: Instrument) -> None:
    usable = instrument.usable(patterns.shape[1])
    if patterns[:, ~usable].any():
        raise InputError("A pattern uses a feature that the instrument keeps off. Set it to 0.")
    kind, entries = instrument.patterns, patterns[:, usable]
    on_off = (entries == 0) | (entries == 1)
    if kind == "nonnegative":
        fits, rule = (entries >= -_SLACK) & (entries <= 1 + _SLACK), "entries from 0 to 1"
    elif kind == "binary":
        fits, rule = on_off, "entries of 0 or 1"
    elif kind == "signed":
        fits, rule = np.abs(entries) == 1, "entries of +1 or -1"
    elif kind == "select":
        extent = [np.ptp(on) + 1 if len(on) else np.inf for on in map(np.flatnonzero, patterns)]
        fits = on_off & (np.array(extent) <= instrument.bandwidth)[:, None]
        rule = f"ones on one band of at most {instrument.bandwidth} features, and zeros elsewhere"
    elif kind == "catalogue":
        curves = instrument.catalogue[:, usable]
        fits = np.array([[np.abs(curves - row).max(axis=1).min() <= _SLACK] for row in entries])
        rule = "the shape of one of the catalogue's curves"
    else:
        return
    if not fits.all():
        raise InputError(
            f"Pattern {np.argwhere(~fits)[0, 0]} is outside the instrument's range: {kind}"
            f" patterns need {rule}. Change the pattern or the instrument's kind."
        )
