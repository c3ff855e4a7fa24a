"""Choosing single bands or pixels, against scikit-learn's forward selection and PySensors.

There is no noise, errors are held-out, and times are CPU seconds on one thread. The selector
runs QDA with its default five folds. SSPOC's basis, l1_penalty and final classifier (LDA or QDA)
are chosen on a third of the training groups. It needs the benchmarks extra.
"""

import os
import time
import warnings
from functools import partial
from itertools import product

import numpy as np
from harness import Options, duration, heading, parse, parser_for, row, timed, verdict
from inputs import Signals, train_and_test
from pysensors.basis import SVD, Identity
from pysensors.classification import SSPOC
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from tasksense import CompressiveClassifier, Instrument

DATA_SETS = ("salinas_a", "indian_pines", "usps")
PENALTIES = (1e-5, 1e-4, 1e-3, 1e-2, 1e-1)
QDA = partial(QuadraticDiscriminantAnalysis, reg_param=1e-3)


def error_on(bands: np.ndarray, rule: type, train: Signals, test: Signals) -> float:
    return 1 - rule().fit(train.X[:, bands], train.y).score(test.X[:, bands], test.y)


def sspoc_bands(train: Signals, modes: int | None, penalty: float, count: int) -> np.ndarray:
    """The sensors in order of weight, so that the first few are the choice for a smaller count."""
    basis = Identity() if modes is None else SVD(modes, random_state=0)
    with warnings.catch_warnings(action="ignore"):  # large penalties zero every weight
        found = SSPOC(basis, n_sensors=count, l1_penalty=penalty).fit(train.X, train.y, quiet=True)
    return found.selected_sensors


def sspoc_errors(train: Signals, test: Signals, counts: list[int]) -> dict[int, float]:
    inner, check = train.split(1 / 3, max(counts) + 1)
    settings = product((None, 10, 20), PENALTIES)
    orders = {setting: sspoc_bands(inner, *setting, max(counts)) for setting in settings}
    errors = {}
    for count in counts:
        checked = {
            (setting, rule): error_on(order[:count], rule, inner, check)
            for setting, order in orders.items()
            for rule in (LinearDiscriminantAnalysis, QDA)
        }
        setting, rule = min(checked, key=checked.get)
        errors[count] = error_on(sspoc_bands(train, *setting, count), rule, train, test)
    return errors


def run(name: str, options: Options) -> None:
    parts = train_and_test(options.data, name)
    stride, counts = (8, [2]) if options.quick else (1, [4, 8])
    train, test = (Signals(part.X[:, ::stride], part.y, part.groups) for part in parts)
    scaler = StandardScaler().fit(train.X)
    scaled = [Signals(scaler.transform(part.X), part.y, part.groups) for part in (train, test)]
    sspoc = sspoc_errors(*scaled, counts)
    classifier = CompressiveClassifier(2, Instrument("select"), random_state=0)
    classifier.fit(train.X[:, ::8], train.y)  # loads the compiled code
    for count in counts:
        classifier.set_params(n_measurements=count)
        seconds = timed(partial(classifier.fit, train.X, train.y, train.groups), time.process_time)[
            1
        ]
        own = 1 - classifier.score(test.X, test.y)
        selector = SequentialFeatureSelector(QDA(), n_features_to_select=count)
        peer_seconds = timed(partial(selector.fit, scaled[0].X, train.y), time.process_time)[1]
        forward = error_on(selector.get_support(), QDA, *scaled)
        share = seconds / peer_seconds
        row(
            name,
            count,
            *(f"{error:.2%}" for error in (own, forward, sspoc[count])),
            *(f"{own / peer:.2f}, {verdict(own <= peer)}" for peer in (forward, sspoc[count])),
            duration(seconds),
            duration(peer_seconds),
            f"{share:.3f}, {verdict(share <= 0.05)}",
        )


if __name__ == "__main__":
    given = parse(parser_for(__doc__, data=True))
    os.environ["NUMBA_NUM_THREADS"] = "1"
    errors = ("Error", "Selector's", "SSPOC's", "Error / selector's", "Error / SSPOC's")
    times = ("Time", "Selector's", "Time / selector's (at most 0.05)")
    heading("Selecting bands", "Data", "M", *errors, *times)
    with threadpool_limits(1):
        for data_set in filter(given.wants, DATA_SETS):
            run(data_set, given)
