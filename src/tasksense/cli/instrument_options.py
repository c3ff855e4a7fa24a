"""The options that describe the instrument: one for each setting of `Instrument`."""

import re
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from tasksense.core.errors import InputError

if TYPE_CHECKING:
    from tasksense.hardware.instrument import Instrument
    from tasksense.io import Dataset


@dataclass(frozen=True)
class InstrumentOptions:
    patterns: Annotated[
        str,
        Option(
            metavar="KIND",
            help="What can be played: real, nonnegative, binary, signed, select or catalogue.",
        ),
    ] = "real"
    noise_variance: Annotated[
        float, Option(help="Variance of the read noise on each reading.", show_default=False)
    ] = 0.0
    snr_db: Annotated[
        float | None, Option(help="Read noise, in dB below the signals' mean feature variance.")
    ] = None
    shot_noise: Annotated[
        bool, Option("--shot-noise", help="Readings are counts; signals are photon rates.")
    ] = False
    dark_rate: Annotated[
        float, Option(help="Dark counts per unit of time.", show_default=False)
    ] = 0.0
    total_time: Annotated[
        float | None, Option(help="Time for one decision, which the exposures share.")
    ] = None
    photons: Annotated[
        float | None, Option(help="The budget as photons a decision. Implies --shot-noise.")
    ] = None
    overhead: Annotated[
        float, Option(help="Time lost at each physical exposure.", show_default=False)
    ] = 0.0
    detectors: Annotated[
        int, Option(help="1 plays the halves of a signed pattern in turn, 2 at once.")
    ] = 1
    response: Annotated[
        Path | None,
        Option(metavar="FILE", help="The share of each feature that reaches the detector."),
    ] = None
    catalogue: Annotated[
        Path | None, Option(metavar="FILE", help="Filter curves, from 0 to 1, to choose from.")
    ] = None
    bandwidth: Annotated[int, Option(help="Neighbouring features in a select pattern.")] = 1
    smoothness: Annotated[
        float,
        Option(help="Finest detail of a nonnegative pattern, in features.", show_default=False),
    ] = 0.0
    bits: Annotated[int | None, Option(help="Quantise real or nonnegative entries.")] = None
    off: Annotated[
        str | None,
        Option(metavar="LIST", help="Features to keep off, counted from 0, as in 0-4,17."),
    ] = None

    def build(self, data: "Dataset") -> tuple["Instrument", tuple[str, ...] | None]:
        """The instrument for `data`, with its bad bands off, and the names of any filters."""
        from tasksense.hardware.instrument import Instrument

        n_features, filter_names = data.X.shape[1], None
        settings = asdict(self)
        settings["shot_noise"] |= self.photons is not None
        off = ~data.good_features
        for features in _ranges(self.off, n_features):
            off[features] = True
        settings["off"] = off if off.any() else None
        if self.response is not None:
            curves = _read_curves(self.response, data).X
            if len(curves) != 1:
                raise InputError(f"--response needs one curve; {self.response} has {len(curves)}.")
            settings["response"] = curves[0]
        if self.catalogue is not None:
            filters = _read_curves(self.catalogue, data)
            settings["catalogue"] = filters.X
            filter_names = None if filters.ids is None else tuple(map(str, filters.ids))
        return Instrument(**settings), filter_names


def _read_curves(path: Path, data: "Dataset") -> "Dataset":
    from tasksense.io import read_curves

    return read_curves(path, data.X.shape[1], data.wavelengths)


def _ranges(text: str | None, n_features: int) -> list[slice]:
    ranges = []
    for part in text.split(",") if text else ():
        found = re.fullmatch(r"\s*(\d{1,9})\s*(?:-\s*(\d{1,9})\s*)?", part)
        if not found or not int(found[1]) <= int(found[2] or found[1]) < n_features:
            raise InputError(
                f"--off takes feature numbers from 0 to {n_features - 1} and rising ranges of"
                f" them, as in 0-4,17, not {part!r}."
            )
        ranges.append(slice(int(found[1]), int(found[2] or found[1]) + 1))
    return ranges
