"""`tasksense recalibrate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from tasksense.cli.data_options import LabelOptions, ModelPath
from tasksense.cli.output import Output
from tasksense.cli.paths import label_files, protect_inputs
from tasksense.cli.training import data_facts, read_labelled
from tasksense.core.errors import InputError

if TYPE_CHECKING:
    import numpy as np

    from tasksense.io import Dataset


def recalibrate(
    model: ModelPath,
    path: Annotated[
        Path, Argument(metavar="READINGS", help="Labelled readings from the built instrument.")
    ],
    *,
    output: Annotated[Path, Option("--output", "-o", help="The new model file to write.")],
    reading: LabelOptions,
    out: Output,
) -> None:
    """Adapt a model to the built instrument, keeping its patterns."""
    from tasksense import CompressiveClassifier, load

    protect_inputs([output], (model, path, *label_files(path, reading.label)))
    classifier = load(model)
    if not isinstance(classifier, CompressiveClassifier):
        raise InputError("An adaptive model cannot be recalibrated. Design it again.")
    data = read_labelled(path, reading, out)
    readings = _in_order_of_play(data, classifier.sensor_.n_measurements, path.name)
    indices = _class_indices(data, classifier.classes_)
    outcome = classifier.recalibrate(readings, classifier.classes_[indices]).recalibration_
    classifier.save(output)
    out.say(f"Repair: {outcome.repair}.")
    out.say(f"Error on these {len(readings):,} readings before: {outcome.before}.")
    out.say(f"After, by cross-validation: {outcome.after or 'unknown, as they are too few'}.")
    out.say(f"Wrote {output}.")
    wrong = round(outcome.before.value * len(readings))
    facts = {"repair": outcome.repair, "error_before": outcome.before, "error_after": outcome.after}
    out.result({"output": output, "data": data_facts(data), "n_wrong_before": wrong} | facts)


def _in_order_of_play(data: "Dataset", n_measurements: int, name: str) -> "np.ndarray":
    """Headings such as m2, m1 are put in order, as `classify` does."""
    import numpy as np

    from tasksense.io.matching import Expected, match_by_heading

    expected = Expected(n_measurements, True, np.ones(n_measurements, bool))
    columns = match_by_heading(expected, None, data.feature_names, name, [])
    columns = np.arange(data.X.shape[1]) if columns is None else columns
    if len(columns) != n_measurements or not data.good_features[columns].all():
        raise InputError(
            f"{name} has {data.good_features[columns].sum()} values a sample, but the model takes"
            f" {n_measurements}. Give readings, not signals, and --ignore other columns."
        )
    return np.asarray(data.X[:, columns], float)


def _class_indices(data: "Dataset", classes: "np.ndarray") -> "np.ndarray":
    """Matched as text, since "7" is a number in one file and a word in another."""
    import numpy as np

    from tasksense.io.wording import names_of

    known = {str(label): index for index, label in enumerate(classes)}
    found, inverse = np.unique(np.asarray(data.y).astype(str), return_inverse=True)
    if unknown := [label for label in found if label not in known]:
        raise InputError(
            f"The model has no class {names_of(unknown)}. Its classes are {names_of(known)}."
        )
    return np.array([known[label] for label in found])[inverse]
