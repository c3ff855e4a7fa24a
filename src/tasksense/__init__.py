"""Compressive classification: design a sensor's few measurements, and classify from them."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Names load on first use, so that importing the package costs nothing.
_HOMES = {
    "core.class_model": ["ClassModel"],
    "core.errors": ["InputError"],
    "core.estimate": ["Estimate"],
    "core.instrument": ["Instrument"],
    "core.measured": ["MeasuredModel"],
    "core.sensor": ["Sensor"],
    "fitting.variation": ["Variation"],
    "designs.methods": ["design"],
    "analysis": ["bhattacharyya", "log_union_bound", "error_probability", "error_bounds"],
    "designs": ["fewest_measurements"],
    "estimators.compressive": ["CompressiveClassifier"],
    "estimators.adaptive": ["AdaptiveClassifier"],
    "estimators.subspace": ["SubspaceClassifier"],
    "export": ["export_c", "export_csv", "export_dmd", "export_onnx"],
    "estimators.loading": ["load"],
    "fitted.opening": ["open_model"],
    "planning": ["Plan", "compare_designs", "plan"],
    "report": ["write_report"],
    "io": ["Dataset", "read_data"],
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names}
__all__ = sorted(_HOME_OF)


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"{__name__}.{_HOME_OF[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
