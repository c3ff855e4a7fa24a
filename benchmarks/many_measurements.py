"""Large data and many measurements. Run it on a quiet machine.

Cases: mnist and pixels (mnist.npz in --data), doubling and raman (other sets there), growth, rule.
"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from harness import Options, best_time, duration, heading, parse, parser_for, row, timed
from inputs import spectra_model, train_and_test

from tasksense import CompressiveClassifier, Instrument
from tasksense.export import export_onnx

DOUBLED = ("usps", "satellite", "indian_pines", "isolet1", "ftir_strawberry")


def error_of(classifier, X, y) -> float:
    return 1 - classifier.score(X, y)


def digits(options: Options, instrument: Instrument, sizes: tuple[int, ...]) -> None:
    train, test = train_and_test(options.data, "mnist")
    heading(f"MNIST, {instrument.patterns} patterns", "M", "Error", "Fit", "Parameters")
    CompressiveClassifier(16, instrument, 0).fit(train.X[:3000], train.y[:3000])  # compiles
    for size in sizes[: 1 if options.quick else None]:
        classifier = CompressiveClassifier(size, instrument, 0)
        seconds = timed(partial(classifier.fit, train.X, train.y, image_shape=(28, 28)))[1]
        error = error_of(classifier, test.X, test.y)
        row(size, f"{error:.2%}", duration(seconds), f"{classifier.rule_.n_parameters:,}")


def doubling(options: Options) -> None:
    sizes = [1, 2, 4, 8, 16, 32, 64]
    heading("Error in %, at 30 dB: mean and half range over the seeds", "Data", *map(str, sizes))
    for name in DOUBLED:
        train, test = train_and_test(options.data, name)
        studies = [
            CompressiveClassifier(1, Instrument(snr_db=30), seed).study(train.X, train.y)
            for seed in range(2 if options.quick else 3)
        ]
        errors = (
            [100 * error_of(study.fit(size), test.X, test.y) for study in studies]
            for size in sizes
            if size <= train.X.shape[1]
        )
        row(name, *(f"{np.mean(own):.1f} ± {np.ptp(own) / 2:.1f}" for own in errors))


def raman(options: Options) -> None:
    with np.load(options.data / "raman_chlorinated.npz") as file:
        X, y = file["X"].clip(0), file["y"]
    mirrors = Instrument("binary", shot_noise=True, photons=10_000)
    heading("Raman solvents, the first 76 spectra against the rest", "M", "Error over 4 seeds")
    for size in 2, 4, 8:
        fits = (CompressiveClassifier(size, mirrors, seed).fit(X[:76], y[:76]) for seed in range(4))
        row(size, f"{np.mean([error_of(fit, X[76:], y[76:]) for fit in fits]):.1%}")


def growth(options: Options) -> None:
    model = spectra_model(600, 10)
    data, new = model.sample(2000, 0), model.sample(5000, 1)
    heading("2,000 × 600", "Patterns", "M = 64", "M = 256", "Ratio", "Errors")
    for kind in ("real", "binary", "select")[: 1 if options.quick else None]:
        fits = [
            CompressiveClassifier(size, Instrument(kind, snr_db=10), 0) for size in (8, 64, 256)
        ]
        _, fewer, more = (timed(partial(fit.fit, *data))[1] for fit in fits)
        errors = " and ".join(f"{error_of(fit, *new):.1%}" for fit in fits[1:])
        row(kind, duration(fewer), duration(more), f"{more / fewer:.1f}", errors)


def rule(options: Options) -> None:
    from onnxruntime import InferenceSession

    heading("The perceptron rule", "M", "Parameters", "Readings", "Time", "/ ONNX Runtime's")
    for size, n_signals in (12, 6000), (32, 20_000):
        rng = np.random.default_rng(0)
        X = rng.normal(size=(n_signals, 50))
        y = (np.sin(X[:, :3] @ rng.normal(size=(3, 20)) * 2) @ rng.normal(size=(20, 10))).argmax(1)
        classifier = CompressiveClassifier(size, None, 0).fit(X, y)
        assert classifier.rule_.scores.kind == "perceptron"
        with tempfile.TemporaryDirectory() as folder:
            session = InferenceSession(export_onnx(classifier, Path(folder) / "rule.onnx")[0])
        many = np.resize(classifier.measure(X), (20_000 if options.quick else 1_000_000, size))
        for readings in many, many[:1]:
            own = best_time(partial(classifier.predict_readings, readings), 1, 2)
            peer = best_time(partial(session.run, ["label"], {"readings": readings}), 1, 2)
            counts = (f"{count:,}" for count in (classifier.rule_.n_parameters, len(readings)))
            row(size, *counts, duration(own), f"{own / peer:.2f}")


WITH_DATA = {
    "mnist": partial(digits, instrument=Instrument(), sizes=(8, 16, 32, 64)),
    "pixels": partial(digits, instrument=Instrument("select"), sizes=(50,)),
    "doubling": doubling,
    "raman": raman,
}

if __name__ == "__main__":
    given = parse(parser_for(__doc__, data=False))
    for title, case in (
        (WITH_DATA if given.data else {}) | {"growth": growth, "rule": rule}
    ).items():
        if given.wants(title):
            case(given)
