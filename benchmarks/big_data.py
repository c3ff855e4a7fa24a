"""Fit and classify a 4 GB memory map, beside a fit in memory on a fifth of it.

Each runs in a new process. Its own memory is the anonymous part, sampled every 5 ms: mapped pages
belong to the file cache, which the system takes back when it needs them. Errors are counted on
new signals, through the noise. Cases: mapped, fifth, and plan, which is given the whole map and a
target of 20%. The file goes where TMPDIR points.
"""

import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from harness import duration, heading, memory, parse, parser_for, row, timed, verdict
from inputs import spectra_model

from tasksense import CompressiveClassifier, Instrument, plan

N_CLASSES = 10
BLOCK = 10_000
TEST_BLOCKS = 10


@dataclass(frozen=True)
class Outcome:
    n_signals: int
    fit_seconds: float
    classify_seconds: float
    peak: float
    classifier: CompressiveClassifier


class OwnMemory(threading.Thread):
    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.peak = 0.0

    def run(self) -> None:
        while True:
            self.peak = max(self.peak, memory("RssAnon"))
            time.sleep(0.005)


def write(folder: Path, n_signals: int, n_features: int) -> None:
    model, rng = spectra_model(n_features, N_CLASSES), np.random.default_rng(0)
    X = np.lib.format.open_memmap(folder / "X.npy", "w+", float, (n_signals, n_features))
    y = np.empty(n_signals, int)
    for start in range(0, n_signals, BLOCK):
        rows = slice(start, start + BLOCK)
        X[rows], y[rows] = model.sample(len(y[rows]), rng)
    X.flush()
    np.save(folder / "y.npy", y)


def fit_and_classify(folder: Path, case: str) -> Outcome:
    (watch := OwnMemory()).start()
    X, y = np.load(folder / "X.npy", mmap_mode="r"), np.load(folder / "y.npy")
    if case == "fifth":
        X, y = np.array(X[: len(y) // 5]), y[: len(y) // 5]
    classifier = CompressiveClassifier(4, Instrument(noise_variance=1), random_state=0)
    if case == "plan":
        found, fitting = timed(partial(plan, X, y, 0.2, classifier.instrument, random_state=0))
        classifier = found.nearest_classifier
    else:
        fitting = timed(partial(classifier.fit, X, y))[1]
    classifying = timed(partial(classifier.predict, X))[1]
    return Outcome(len(y), fitting, classifying, watch.peak, classifier)


def held_out_error(classifier: CompressiveClassifier, n_blocks: int) -> float:
    model = spectra_model(classifier.n_features_in_, N_CLASSES)
    scores = [classifier.score(*model.sample(BLOCK, 1 + block)) for block in range(n_blocks)]
    return 1 - float(np.mean(scores))


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--gigabytes", type=float, default=4)
    parser.add_argument("--features", type=int, default=500)
    given = parse(parser)
    size, outcomes, errors = 4e7 if given.quick else 1e9 * given.gigabytes, {}, {}
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as children,
    ):
        write(Path(folder), round(size / 8 / given.features), given.features)
        title = f"{size / 1e9:g} GB of float64: {given.features} features, {N_CLASSES} classes"
        heading(title, "Case", "Signals", "Fit", "Classify", "Own memory, MB", "Held-out error")
        for case in filter(given.wants, ("mapped", "fifth", "plan")):
            found = outcomes[case] = children.submit(fit_and_classify, Path(folder), case).result()
            errors[case] = held_out_error(found.classifier, 1 if given.quick else TEST_BLOCKS)
            times = map(duration, (found.fit_seconds, found.classify_seconds))
            row(case, f"{found.n_signals:,}", *times, f"{found.peak:,.0f}", f"{errors[case]:.2%}")
    if "mapped" in outcomes:
        print(f"\nOwn memory under 1 GB: {verdict(outcomes['mapped'].peak < 1000)}.")
    if {"mapped", "fifth"} <= set(outcomes):
        ratio = errors["mapped"] / errors["fifth"]
        slower = outcomes["mapped"].fit_seconds / outcomes["fifth"].fit_seconds
        print(f"Error, mapped / fifth: {ratio:.3f} (at most 1.05: {verdict(ratio <= 1.05)}).")
        print(f"Time to fit, mapped / fifth: {slower:.2f}.")


if __name__ == "__main__":
    main()
