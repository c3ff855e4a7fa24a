"""What the default check of readings costs: good readings turned away, and time.

Counted on the official test sets of usps and mnist. Times are those of `predict_readings` on a
million readings and on one, over the times of the same model without the check.
"""

from copy import copy
from dataclasses import replace

import numpy as np
from harness import best_time, heading, parse, parser_for, row, verdict
from inputs import train_and_test

from tasksense import CompressiveClassifier, Instrument

INSTRUMENTS = {
    "real, no noise": Instrument(),
    "real, 0 dB": Instrument(snr_db=0),
    "binary, 1,000 photons": Instrument("binary", shot_noise=True, photons=1000),
}


def time_ratio(classifier: CompressiveClassifier, readings: np.ndarray) -> float:
    unchecked = copy(classifier)
    unchecked._model = replace(classifier._model, rule_=replace(classifier.rule_, gate=None))
    with_check, without = (
        best_time(lambda model=model: model.predict_readings(readings), 0.5, 5)
        for model in (classifier, unchecked)
    )
    return with_check / without


if __name__ == "__main__":
    given = parse(parser_for(__doc__, data=True))
    columns = ("Instrument", "M", "Turned away", "Time, a million", "Time, one", "Targets")
    heading("The default check of readings", "Data", *columns)
    for name in filter(given.wants, ("usps", "mnist")):
        train, test = train_and_test(given.data, name)
        for title, instrument in INSTRUMENTS.items():
            X, new = (part.X.clip(0) if instrument.shot_noise else part.X for part in (train, test))
            for size in (4,) if given.quick else (2, 8, 16):
                classifier = CompressiveClassifier(size, instrument, 0).fit(X, train.y)
                readings = classifier.sensor_.read(np.tile(new, (5, 1)), 0)
                share = np.mean(classifier.predict_readings(readings) == classifier.reject_label_)
                many = np.resize(readings, (1_000_000, size))
                ratios = [time_ratio(classifier, some) for some in (many, readings[:1])]
                met = verdict(share < 0.001 and max(ratios) < 1.25)
                row(name, title, size, f"{share:.3%}", *(f"{r:.2f}" for r in ratios), met)
