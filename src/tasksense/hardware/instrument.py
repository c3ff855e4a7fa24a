"""What the hardware can play, what it may spend, and the noise that it adds."""

from dataclasses import KW_ONLY, dataclass, fields, replace
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from tasksense.core.arrays import Array, amount, finite_array, whole_number
from tasksense.core.errors import InputError
from tasksense.hardware.detectors import DETECTORS, usual_kind
from tasksense.hardware.detectors.detector import Detector
from tasksense.hardware.noise import NoiseSource
from tasksense.hardware.patterns import FAMILIES
from tasksense.hardware.patterns.family import Family, ListedFamily


@dataclass(frozen=True, eq=False, repr=False)
class Instrument:
    """The hardware. Reading m = exposure m * (pattern m . signal), then shot, then read noise.

    Parameters
    ----------
    patterns
        "real": squared entries sum to at most M. "nonnegative": 0 to 1. "binary": 0 or 1.
        "signed": +1 or -1. "select": one feature or band each. "catalogue": rows of `catalogue`.
    noise_variance
        Variance of the Gaussian noise on each reading.
    shot_noise
        Whether readings are photon counts. Signals are then photons per unit of time.
    dark_rate
        Dark counts per unit of time.
    total_time
        Time for one decision, which the exposures share. Without it every exposure is 1.
    snr_db
        Sets `noise_variance` to the signals' mean feature variance over 10^(snr_db / 10). With
        a total time, that is the variance of a feature exposed for all of it.
    photons
        Sets `total_time` so that an average signal sends this many photons to an open detector.
    overhead
        Time lost at each physical exposure.
    detectors
        A pattern with negative entries is the difference of two counts: one detector takes them
        in turn, each for the exposure time; two take them at once.
    response
        (N,) the share of each feature that reaches the detector.
    catalogue
        (n_filters, N) transmission curves to choose from.
    bandwidth
        How many neighbouring features a "select" pattern passes.
    smoothness
        For "nonnegative": the width, in features, of the finest detail that a filter can have.
    bits
        "real" or "nonnegative" entries take at most 2^bits evenly spaced values.
    off
        Indices, or a boolean mask, of features that every pattern leaves at 0.
    detector_kind
        The name of a detector that you added. By default it follows from the noise settings.

    >>> Instrument("binary", shot_noise=True, total_time=0.1)
    Instrument(patterns='binary', shot_noise=True, total_time=0.1)
    """

    patterns: str = "real"
    noise_variance: float = 0.0
    shot_noise: bool = False
    dark_rate: float = 0.0
    total_time: float | None = None
    _: KW_ONLY
    snr_db: float | None = None
    photons: float | None = None
    overhead: float = 0.0
    detectors: int = 1
    response: Any = None
    catalogue: Any = None
    bandwidth: int = 1
    smoothness: float = 0.0
    bits: int | None = None
    off: Any = None
    detector_kind: str | None = None

    def __post_init__(self) -> None:
        for name, table in ("patterns", FAMILIES), ("detector_kind", [*DETECTORS, None]):
            if not isinstance(kind := getattr(self, name), str | None) or kind not in table:
                kinds = ", ".join(filter(None, table))
                raise InputError(f"{name} must be one of {kinds}, not {kind!r}.")
        settled: dict[str, Any] = {"shot_noise": bool(self.shot_noise)}
        for name in ("noise_variance", "dark_rate", "overhead", "smoothness"):
            settled[name] = amount(getattr(self, name), name)
        for name in ("total_time", "photons"):
            if getattr(self, name) is not None:
                settled[name] = amount(getattr(self, name), name, positive=True)
        for name in ("detectors", "bandwidth", "bits"):
            if getattr(self, name) is not None:
                settled[name] = whole_number(getattr(self, name), name)
        if self.snr_db is not None:
            if not isinstance(self.snr_db, Real) or not abs(float(self.snr_db)) <= 300:
                raise InputError(f"snr_db must be between -300 and 300, not {self.snr_db!r}.")
            settled["snr_db"] = float(self.snr_db)
        for name, ndim in (("response", 1), ("catalogue", 2)):
            if getattr(self, name) is not None:
                settled[name] = finite_array(getattr(self, name), f"the {name}", ndim).copy()
        if self.off is not None:
            settled["off"] = _feature_indices(self.off)
        if self.catalogue is not None and self.patterns == "real":
            settled["patterns"] = "catalogue"
        for name, value in settled.items():
            object.__setattr__(self, name, value)
        self._refuse_contradictions()
        _ = self.detector  # now, so that using the instrument never changes it

    def _refuse_contradictions(self) -> None:
        faults = {
            "Give noise_variance or snr_db, not both.": (
                self.snr_db is not None and self.noise_variance > 0
            ),
            "Give total_time or photons, not both.": self.total_time and self.photons,
            "photons needs shot_noise=True.": self.photons and not self.shot_noise,
            "overhead needs a budget to come out of: give total_time or photons.": (
                self.overhead and not (self.total_time or self.photons)
            ),
            "detectors must be 1 or 2.": self.detectors > 2,
            "The response must not be negative, nor 0 everywhere.": (
                self.response is not None and ((self.response < 0).any() or not self.response.any())
            ),
        }
        for message, found in faults.items():
            if found:
                raise InputError(message)
        own = self._settings_of(self.kind)
        for name in self.settings().keys() - own.keys():
            if takers := [key for key, kind in FAMILIES.items() if name in self._settings_of(kind)]:
                raise InputError(f"{name} needs patterns={' or '.join(map(repr, takers))}.")
        self.kind.check_settings(**own)

    def _settings_of(self, part: Any) -> dict[str, Any]:
        """The settings that a family or a detector has fields for."""
        return {f.name: getattr(self, f.name) for f in fields(part) if f.name in _SETTINGS}

    @property
    def kind(self) -> type[Family]:
        """The class of the patterns' family."""
        return FAMILIES[self.patterns]

    def family(self, n_features: int) -> Family:
        """The patterns that can be played on signals of that many features."""
        return self.kind(self.usable(n_features), **self._settings_of(self.kind))

    @cached_property
    def detector(self) -> Detector:
        """The source of the noise."""
        counts = self.shot_noise or self.dark_rate > 0
        kind = DETECTORS[self.detector_kind or usual_kind(counts, self.kind.is_signed)]
        return kind(**self._settings_of(kind))

    def settings(self) -> dict[str, Any]:
        """The arguments that differ from their defaults."""
        values = ((field, getattr(self, field.name)) for field in fields(self))
        return {
            field.name: value
            for field, value in values
            if isinstance(value, np.ndarray) or value != field.default
        }

    def __repr__(self) -> str:
        shown = (
            f"{name}=<array {value.shape}>" if np.ndim(value) else f"{name}={value!r}"
            for name, value in self.settings().items()
        )
        return f"Instrument({', '.join(shown)})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Instrument) and all(
            np.array_equal(getattr(self, field.name), getattr(other, field.name))
            for field in fields(self)
        )

    def __hash__(self) -> int:
        return hash(repr(self))

    @property
    def is_resolved(self) -> bool:
        return self.snr_db is None and self.photons is None

    def resolved(self, mean_signal: Array, feature_variance: float) -> "Instrument":
        """This instrument for given signals, with `snr_db` and `photons` in absolute units."""
        self.check_features(len(mean_signal))
        instrument = self
        if self.photons is not None:
            flux = float(mean_signal.sum())
            if flux <= 0:
                raise InputError("The signals hold no light, so a budget of photons has no time.")
            instrument = replace(instrument, photons=None, total_time=self.photons / flux)
        if self.snr_db is not None:
            power = feature_variance * (instrument.total_time or 1.0) ** 2
            instrument = replace(
                instrument, snr_db=None, noise_variance=power / 10 ** (self.snr_db / 10)
            )
        return instrument

    def check_features(self, n_features: int) -> None:
        for name in ("response", "catalogue"):
            curves = getattr(self, name)
            if curves is not None and curves.shape[-1] != n_features:
                raise InputError(
                    f"The {name} has {curves.shape[-1]} features but the signals have"
                    f" {n_features}. Resample it to the signals' axis."
                )
        if self.off is not None and len(self.off) and self.off[-1] >= n_features:
            raise InputError(
                f"off names feature {self.off[-1]}, but features run from 0 to {n_features - 1}."
            )

    def usable(self, n_features: int) -> np.ndarray:
        """(N,) which features a pattern may switch on."""
        mask = np.ones(n_features, bool)
        if self.off is not None:
            mask[self.off] = False
        return mask

    def passed(self, n_features: int) -> Array:
        """(N,) the share of each feature that a pattern can send to the detector."""
        return self.usable(n_features) * (1.0 if self.response is None else self.response)

    @property
    def picks_options(self) -> bool:
        """Whether each pattern is one of a list: a band, or a filter of the catalogue."""
        return issubclass(self.kind, ListedFamily)

    @property
    def has_negative_entries(self) -> bool:
        return self.kind.is_signed

    @property
    def counts_photons(self) -> bool:
        return not self.detector.is_gaussian

    @property
    def is_noiseless(self) -> bool:
        return self.detector.is_noiseless and self.snr_db is None

    @property
    def is_differential(self) -> bool:
        """Whether a reading is the difference of two physical exposures."""
        is_optical = self.kind.is_signed and not self.kind.has_power_budget
        return is_optical or self.detector.is_differential

    @property
    def exposures_per_reading(self) -> int:
        """Physical exposures that follow each other in time."""
        return 2 if self.is_differential and self.detectors == 1 else 1

    def time_spent(self, exposures: Array) -> float:
        return float((exposures + self.overhead).sum() * self.exposures_per_reading)

    def cost(self, exposures: Array) -> float:
        """The number of readings or, under a total time, the time that they take."""
        return len(exposures) if self.total_time is None else self.time_spent(exposures)

    def even_exposures(self, n_measurements: int) -> Array:
        """(M,) equal exposures that spend the whole budget."""
        if self.total_time is None:
            return np.ones(n_measurements)
        count = n_measurements * self.exposures_per_reading
        if self.total_time <= count * self.overhead:
            raise InputError(
                f"The overhead of {count} exposures, {count * self.overhead:g}, leaves nothing of"
                f" the total time of {self.total_time:g}. Use fewer measurements or more time."
            )
        return np.full(n_measurements, self.total_time / count - self.overhead)

    def dark_level(self) -> float:
        """What dark counts add to the mean reading per unit of time. A difference cancels them."""
        return self.detector.dark_level

    def noise(self, light: Array, exposures: Array) -> Array:
        """Noise variance of readings, given the `light` per unit of time on the detectors."""
        return self.detector.variance(light, exposures)

    def noise_slopes(self, light: Array, exposures: Array) -> tuple[Array, Array]:
        """The derivatives of `noise` in `light` and in `exposures`."""
        return self.detector.slopes(light, exposures)

    def draw(self, net: Array, light: Array, exposures: Array, rng: NoiseSource) -> Array:
        """Noisy readings, given patterns . signals (`net`) and |patterns| . signals (`light`)."""
        return self.detector.draw(net, light, exposures, rng)


_SETTINGS = {field.name for field in fields(Instrument)}


def _feature_indices(off: Any) -> np.ndarray:
    array = np.atleast_1d(off)
    if array.dtype == bool:
        return np.flatnonzero(array)
    if array.size and (array.dtype.kind not in "iu" or array.min() < 0):
        raise InputError("off must be feature indices from 0, or a boolean mask.")
    return np.unique(array).astype(np.intp)
