"""An instrument with the patterns and exposures that it plays."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from tasksense.core.arrays import Array, Seed, finite_array, generator, row_blocks, unmasked
from tasksense.core.errors import InputError
from tasksense.hardware.instrument import Instrument
from tasksense.hardware.noise import KeyedNoise


@dataclass(frozen=True, eq=False, init=False)
class Sensor:
    """`patterns` (M, N), played by `instrument` for `exposures` (M,). It cannot be changed.

    Exposures default to 1, or to equal shares of the instrument's total time. The instrument must
    be able to play the patterns, but real ones are used as given, whatever their power. A sensor
    from a solver keeps the `parameters` (M, P) that made its patterns.

    >>> Sensor([[1, 0, 1]], Instrument("binary", total_time=2)).measure([[1, 5, 3]])
    array([[8.]])
    """

    patterns: Array
    instrument: Instrument
    exposures: Array
    parameters: Array | None

    def __init__(
        self,
        patterns: ArrayLike,
        instrument: Instrument,
        exposures: ArrayLike | None = None,
        parameters: Array | None = None,
    ) -> None:
        if not isinstance(instrument, Instrument):
            raise InputError(f"instrument must be an Instrument, not {type(instrument).__name__}.")
        rows = finite_array(patterns, "the patterns", 2).copy()
        if not rows.size:
            raise InputError("A sensor needs at least one pattern and one feature.")
        instrument.check_features(rows.shape[1])
        _check_playable(rows, instrument)
        times = instrument.even_exposures(len(rows)) if exposures is None else exposures
        times = finite_array(times, "the exposures", 1).copy()
        if len(times) != len(rows) or (times < 0).any():
            raise InputError(f"Give {len(rows)} exposures, none of them negative.")
        spent = instrument.time_spent(times)
        if instrument.total_time is not None and spent > instrument.total_time * (1 + 1e-6):
            raise InputError(
                f"The exposures take {spent:g}, more than the total time of"
                f" {instrument.total_time:g}. Shorten them."
            )
        rows.flags.writeable = times.flags.writeable = False
        vars(self).update(vars(Sensor.relaxed(rows, instrument, times, parameters)))

    @classmethod
    def relaxed(
        cls,
        patterns: Array,
        instrument: Instrument,
        exposures: Array,
        parameters: Array | None = None,
    ) -> "Sensor":
        """A sensor without checks, for solvers that pass through unplayable patterns."""
        sensor = cls.__new__(cls)
        parts = {"patterns": patterns, "instrument": instrument, "exposures": exposures}
        vars(sensor).update(parts, parameters=parameters)
        return sensor

    def but(self, instrument: Instrument | None = None, exposures: Array | None = None) -> "Sensor":
        """The same patterns on another instrument or for other exposures, without checks."""
        times = self.exposures if exposures is None else exposures
        return Sensor.relaxed(self.patterns, instrument or self.instrument, times, self.parameters)

    def signed(self, signs: Array, instrument: Instrument) -> "Sensor":
        """With each pattern times its sign, checked for that instrument."""
        parameters = self.parameters if (signs > 0).all() else None
        patterns = self.patterns * signs[:, None] + 0.0  # no -0.0
        return Sensor(patterns, instrument, self.exposures, parameters)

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
        return np.vstack([rows, np.abs(rows)]) if self.instrument.detector.is_differential else rows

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


def _check_playable(patterns: Array, instrument: Instrument) -> None:
    family = instrument.family(patterns.shape[1])
    if patterns[:, ~family.usable].any():
        raise InputError("A pattern uses a feature that the instrument keeps off. Set it to 0.")
    if not (fits := family.playable(patterns)).all():
        raise InputError(
            f"Pattern {fits.argmin()} is outside the instrument's range: {instrument.patterns}"
            f" patterns need {family.rule}. Change the pattern or the instrument's kind."
        )
