"""`tasksense demo`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from tasksense.cli.design import BASELINES
from tasksense.cli.estimator_options import Seed
from tasksense.cli.models import comparison_facts, model_facts, show_sensor
from tasksense.cli.output import Output
from tasksense.cli.paths import protect_inputs

if TYPE_CHECKING:
    from tasksense.estimators.compressive import CompressiveClassifier
    from tasksense.planning import Comparison

_MEASUREMENTS, _COMPARED = 8, (1, 2, 4, 8, 12)
_SNR_DB = 10
_NEW_DIGITS = 300
_SHAPE = (8, 8)


def demo(
    *,
    output: Annotated[Path, Option("--output", "-o", help="The folder to write.")] = Path(
        "tasksense-demo"
    ),
    seed: Seed = 0,
    out: Output,
) -> None:
    """Do the whole job on scikit-learn's handwritten digits."""
    names = ("demo.png", "model.npz", "digits.npz", "readings.csv")
    files = picture, model, data, table = [output / name for name in names]
    protect_inputs(files, ())
    out.say(f"A single-pixel camera reads 8 x 8 handwritten digits, at {_SNR_DB} dB.")
    with out.progress("Designing (the first run also compiles)") as progress:
        from sklearn.datasets import load_digits
        from sklearn.model_selection import train_test_split

        from tasksense import CompressiveClassifier, Instrument
        from tasksense.planning import compare_designs

        images, digits = load_digits(return_X_y=True)
        X, new_X, y, new_y = train_test_split(
            images, digits, test_size=_NEW_DIGITS, stratify=digits, random_state=seed % 2**32
        )
        classifier = CompressiveClassifier(_MEASUREMENTS, Instrument(snr_db=_SNR_DB), seed)
        classifier.fit(X, y, image_shape=_SHAPE, progress=progress)
    show_sensor(classifier, out)
    with out.progress("Counting held-out errors") as progress:
        comparison = compare_designs(
            classifier,
            X,
            y,
            n_measurements=_COMPARED,
            baselines=BASELINES,
            random_state=seed,
            progress=progress,
        )
    out.say(f"\n{comparison}")
    readings = classifier.sensor_.read(new_X, seed)
    wrong = int((classifier.predict_readings(readings) != new_y).sum())
    out.say(
        f"\nFrom {_MEASUREMENTS} noisy readings each, the model gets {wrong} of {_NEW_DIGITS} new"
        f" digits wrong ({wrong / _NEW_DIGITS:.1%}, held-out)."
    )

    import numpy as np

    from tasksense.core.files import atomic_path
    from tasksense.io import write_csv

    _draw(classifier, comparison, picture)
    classifier.save(model)
    with atomic_path(data) as scratch:
        np.savez_compressed(scratch, X=X, y=y, image_shape=_SHAPE)
    write_csv(table, [f"m{m + 1}" for m in range(_MEASUREMENTS)], readings.round(4).tolist())
    out.say(f"Wrote {', '.join(names)} to {output}. Look at {picture}, then try:\n")
    for words in (
        ("classify", model, table, "-o", output / "labels.csv"),
        ("export", model, "--to", "c", "-o", output / "digits.c"),
        ("plan", data, "--target-error", 0.1, "--snr-db", _SNR_DB),
    ):
        out.say(f"  tasksense {shlex.join(str(word) for word in words)}")
    facts = {"outputs": files, "model": model_facts(classifier), "n_wrong": wrong}
    out.result(facts | {"n_new": _NEW_DIGITS} | comparison_facts(comparison))


def _draw(classifier: "CompressiveClassifier", comparison: "Comparison", path: Path) -> None:
    from tasksense.core.files import atomic_path
    from tasksense.report import new_figure, plot_errors, plot_images

    figure = new_figure(11, 4.2)
    patterns, errors = figure.subplots(1, 2)
    plot_images(patterns, classifier.patterns_, _SHAPE, columns=4)
    patterns.set_title(f"The {_MEASUREMENTS} designed patterns\nred adds, blue subtracts")
    plot_errors(errors, comparison.errors, chosen=_MEASUREMENTS)
    errors.set_title(f"Handwritten digits at {_SNR_DB} dB")
    with atomic_path(path) as scratch:
        figure.savefig(scratch, dpi=130)
