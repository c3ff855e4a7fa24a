"""A sensor's patterns as the frames that a mirror array shows, and their times."""

from dataclasses import dataclass

import numpy as np

from tasksense.core.arrays import Array, Indices
from tasksense.core.errors import InputError
from tasksense.export.devices import Device
from tasksense.hardware.sensor import Sensor

WHITE = 255


@dataclass(frozen=True, eq=False)
class Frames:
    """What is shown, and for how long.

    levels (F, N): 0 to 255. patterns (F,): the one that each frame belongs to. signs (F,): -1 for
    the negative half of a signed pattern. exposures_us (T,): one for each of the sensor's
    exposures. corrections (T,): the factors on readings that make up for rounding those.
    """

    levels: np.ndarray
    patterns: Indices
    signs: Array
    exposures_us: np.ndarray
    corrections: Array
    dark_us: float


def frames_of(sensor: Sensor, device: Device | None, time_unit: float) -> Frames:
    """Split signed patterns and time the frames, with `time_unit` seconds in the model's unit."""
    instrument = sensor.instrument
    halves = np.array([1.0, -1.0][: instrument.exposures_per_reading])
    shares = np.maximum(sensor.patterns[:, None] * halves[:, None], 0)
    levels = np.round(WHITE * shares).astype(np.uint8).reshape(-1, sensor.n_features)
    patterns = np.repeat(np.arange(sensor.n_measurements), len(halves))
    signs = np.tile(halves, sensor.n_measurements)
    wanted, dark = sensor.exposures * time_unit * 1e6, instrument.overhead * time_unit * 1e6
    if device is None:
        return Frames(levels, patterns, signs, wanted, np.ones(len(wanted)), dark)
    if device.most_frames is not None and len(levels) > device.most_frames:
        raise InputError(
            f"The design has {len(levels)} frames, but {device.name} holds {device.most_frames}."
            " Design with fewer measurements."
        )
    played = np.round(wanted).astype(np.int64)
    return Frames(levels, patterns, signs, played, wanted / played, round(dark))


def check_patterns(sensor: Sensor, device: Device | None) -> None:
    """Refuse patterns that the array cannot show exactly."""
    instrument, patterns = sensor.instrument, sensor.patterns
    steps = WHITE if device is None else 1
    if instrument.kind.has_power_budget or not np.allclose(
        patterns * steps, np.round(patterns * steps), rtol=0, atol=1e-6
    ):
        greys = ", or --patterns nonnegative --bits 8 for grey levels" * (device is None)
        raise InputError(
            f"{'A mirror array' if device is None else device.name} cannot play these"
            f" {instrument.patterns} patterns, and rounding them would change the readings."
            f" Design with --patterns binary or --patterns signed{greys}."
        )
    if instrument.is_differential and instrument.detectors == 2 and not patterns.all():
        raise InputError(
            "With two detectors every mirror lights one of them, so no feature can stay off."
            " Design with --detectors 1, or without --off and bad bands."
        )
