"""The kinds of detector, one a file. `DETECTORS` maps `Instrument.detector_kind` to them."""

from tasksense.hardware.detectors.counter import Counter
from tasksense.hardware.detectors.detector import Detector
from tasksense.hardware.detectors.difference import Difference

DETECTORS: dict[str, type[Detector]] = {
    "analogue": Detector,
    "counter": Counter,
    "difference": Difference,
}


def usual_kind(counts_photons: bool, is_signed: bool) -> str:
    """The kind that the noise settings and the patterns imply."""
    return "analogue" if not counts_photons else "difference" if is_signed else "counter"
