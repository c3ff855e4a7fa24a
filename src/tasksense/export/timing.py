"""From a model's unit of time to the seconds that a mirror array plays."""

import warnings

from tasksense.core.arrays import amount
from tasksense.core.errors import InputError
from tasksense.export.devices import DEVICES, Device
from tasksense.hardware.sensor import Sensor
from tasksense.runtime.parts import Classifier, sensor_of

_EASY_US = 1000  # an exposure that every board plays, and that whole microseconds hardly round


def photons_per_unit(classifier: Classifier) -> float | None:
    """What an average signal sends in the model's unit of time, if its budget was in photons."""
    photons = getattr(getattr(classifier, "instrument", None), "photons", None)
    return None if photons is None else photons / sensor_of(classifier).instrument.total_time


def seconds_per_unit(
    classifier: Classifier,
    device: Device | None,
    time_unit: float | None,
    photon_rate: float | None,
) -> float:
    """The model's unit of time, under which `device` can play every exposure."""
    sensor, photons = sensor_of(classifier), photons_per_unit(classifier)
    least, most = _playable_units(sensor, device)
    if photon_rate is not None:
        if time_unit is not None:
            raise InputError("Give --time-unit or --photon-rate, not both.")
        if photons is None:
            raise InputError("--photon-rate is for a model designed with --photons. Leave it out.")
        unit = photons / amount(photon_rate, "photon_rate", positive=True)
    elif time_unit is not None:
        unit = amount(time_unit, "time_unit", positive=True)
    elif photons is not None and _is_unit_free(sensor) and least <= most and not least <= 1 <= most:
        unit = min(max(_EASY_US / 1e6 / sensor.exposures.min(), least), most)
        warnings.warn(
            "The model counts photons, not seconds. The exported times are right only if an"
            f" average sample sends {photons / unit:.4g} photons a second to the array. Set the"
            " light to that, or give your rate as --photon-rate.",
            stacklevel=3,
        )
    else:
        unit = 1.0
    if device is not None and not least <= unit <= most:
        raise InputError(_fault(sensor, device, unit, photons))
    return unit


def _is_unit_free(sensor: Sensor) -> bool:
    """Dark counts and dead time are the hardware's own, so giving them fixes the unit."""
    return not (sensor.instrument.dark_rate or sensor.instrument.overhead)


def _playable_units(sensor: Sensor, device: Device | None) -> tuple[float, float]:
    """The least and the most seconds in the unit. Without a driver, only their common upper end."""
    # Times are rounded to whole microseconds.
    shortest = 0.0 if device is None else device.shortest_us - 0.49
    longest = min(one.longest_us for one in ([device] if device else DEVICES.values())) + 0.49
    frame = sensor.exposures.max() + sensor.instrument.overhead
    return shortest / 1e6 / sensor.exposures.min(), longest / 1e6 / frame


def _fault(sensor: Sensor, device: Device, unit: float, photons: float | None) -> str:
    least, most = _playable_units(sensor, device)
    shortest = sensor.exposures.min() * unit * 1e6
    longest = (sensor.exposures.max() + sensor.instrument.overhead) * unit * 1e6
    if least > most:
        return (
            f"The longest frame lasts {longest / shortest:,.0f} times the shortest exposure, but"
            f" {device.name} plays only {device.shortest_us} to {device.longest_us:,} µs. Design"
            " with fewer measurements (-m), or less --overhead if you gave one."
        )
    cause = (
        f"An exposure lasts {shortest:.4g} µs, but {device.name} needs at least"
        f" {device.shortest_us}."
        if unit < least
        else f"A frame lasts {longest:,.0f} µs, but {device.name} allows {device.longest_us:,}."
    )
    # A little inside the range, so that the rounded figures work too.
    least, most = 1.001 * least, most / 1.001
    if photons is not None:
        return (
            f"{cause} That is for {photons / unit:.4g} photons a second. Give a --photon-rate"
            f" from {photons / most:.4g} to {photons / least:.4g} and set the light to it, or"
            f" design with {'more' if unit < least else 'fewer'} --photons."
        )
    units = (
        f"The model's unit of time was taken as {unit:g} s. If it is another, give --time-unit:"
        f" {least:.4g} to {most:.4g} can be played."
    )
    if sensor.instrument.total_time is None:
        return f"{cause} Each exposure is one unit. {units}"
    return f"{cause} Design with a {'longer' if unit < least else 'shorter'} --total-time. {units}"
