"""From a command's options to labelled data, an instrument and the estimator's settings."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tasksense.cli.data_options import DataOptions, LabelOptions
from tasksense.cli.estimator_options import EstimatorOptions
from tasksense.cli.instrument_options import InstrumentOptions
from tasksense.cli.label_check import refuse_amounts
from tasksense.cli.output import Output
from tasksense.cli.paths import label_files, protect_inputs
from tasksense.core.errors import InputError

if TYPE_CHECKING:
    import numpy as np

    from tasksense.hardware.instrument import Instrument
    from tasksense.io import Dataset


@dataclass(frozen=True)
class Training:
    """`settings` are keywords of `CompressiveClassifier`, and `axes` are keywords of its `fit`.

    `test` holds the rows that the file marks as a test set, which `data` then lacks.
    """

    data: "Dataset"
    instrument: "Instrument"
    settings: dict[str, Any]
    filter_names: tuple[str, ...] | None = None
    test: "Dataset | None" = None

    @property
    def labels(self) -> "np.ndarray":
        assert self.data.y is not None  # `prepare` refuses data without labels
        return self.data.y

    @property
    def n_test(self) -> int:
        return 0 if self.test is None else len(self.test.X)

    @property
    def axes(self) -> dict[str, Any]:
        names = ("wavelengths", "feature_names", "image_shape")
        return {name: getattr(self.data, name) for name in names}


def prepare(
    path: Path,
    reading: DataOptions,
    instrument: InstrumentOptions,
    estimator: EstimatorOptions,
    out: Output,
    outputs: Iterable[Path | None] = (),
    *,
    are_references: bool = False,
) -> Training:
    """Check `outputs`, read the data and say how they were read."""
    files = (instrument.response, instrument.catalogue, estimator.costs)
    protect_inputs(outputs, (path, *label_files(path, reading.label, reading.groups), *files))
    data = read_labelled(path, reading, out)
    if not are_references:
        refuse_amounts(data, reading.label)
    test, marks = None, data.is_test
    if marks is not None and marks.any():
        if marks.all():
            raise InputError(f"{path} marks every row is_test. Give a file with rows to train on.")
        data, test = _rows(data, ~marks), _rows(data, marks)
        out.say(f"Set aside the {len(test.X):,} rows marked is_test; {len(data.X):,} are left.")
    hardware, filter_names = instrument.build(data)
    return Training(data, hardware, estimator.build(data), filter_names, test)


def _rows(data: "Dataset", chosen: "np.ndarray") -> "Dataset":
    names = ("X", "y", "groups", "ids", "positions", "is_test")
    columns = {name: getattr(data, name) for name in names}
    return replace(data, **{name: v[chosen] for name, v in columns.items() if v is not None})


def read_labelled(path: Path, reading: LabelOptions, out: Output) -> "Dataset":
    data = read_dataset(path, reading, out)
    if data.y is None:
        raise InputError(f"{path} has no labels. Name their column or file with --label.")
    return data


def read_dataset(path: Path, reading: LabelOptions, out: Output) -> "Dataset":
    with out.progress(f"Reading {path.name}"):
        from tasksense.io import read_data

        data = read_data(path, **reading.keywords())
    out.say(data.describe())
    return data


def data_facts(data: "Dataset") -> dict[str, Any]:
    """How the data were read, for `Output.result`."""
    import numpy as np

    classes, counts = np.unique([] if data.y is None else data.y, return_counts=True)
    return {
        "source": data.source,
        "n_samples": len(data.X),
        "n_features": data.X.shape[1],
        "classes": classes,
        "class_counts": counts,
        "n_groups": None if data.groups is None else len(np.unique(data.groups)),
        "wavelengths": data.wavelengths,
        "feature_names": data.feature_names,
        "image_shape": data.image_shape,
        "bad_features": np.flatnonzero(~data.good_features),
        "notes": data.notes,
    }
