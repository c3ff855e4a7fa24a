"""What each part of the default fit buys: the error and time with it changed, over the default's.

Only the training halves are used, split again. Name a case with --match, or try a number of the
recipe with, for instance, --set mixture_rate=0.03.
"""

from ast import literal_eval
from functools import partial
from unittest.mock import patch

import numpy as np
from harness import heading, parse, parser_for, row, timed
from inputs import train_and_test

from tasksense import CompressiveClassifier, Instrument
from tasksense.training.recipe import Recipe

QUIET = Instrument(snr_db=30)
CELLS = [
    ("usps", QUIET, 16),
    ("satellite", QUIET, 4),
    ("indian_pines", QUIET, 16),
    ("isolet1", QUIET, 4),
    ("salinas_a", Instrument("binary", shot_noise=True, photons=10_000), 4),
    ("raman_chlorinated", Instrument("binary", shot_noise=True, photons=10_000), 4),
]
CHANGES = {
    "no optimism correction": {"corrects_optimism": False},
    "one stage of jitter": {"stage_jitters": (0.25,)},
    "no perceptron": {"perceptron_signals": np.inf},
    "no shifts": {"variants": tuple(pair for pair in Recipe.variants if not pair[1])},
    "no plain patterns": {"few_signals": 0.0},
}
FLOOR = 0.005  # added to each error, so that two tiny ones tie


def outcomes(splits: list, changes: dict, seeds: range) -> np.ndarray:
    """(cells, 2) each cell's mean error and seconds."""
    changed, results = partial(Recipe, **changes), []
    with (
        patch("tasksense.estimators.base.Recipe", changed),
        patch("tasksense.estimators.compressive.Recipe", changed),
    ):
        for (_, instrument, size), (train, test) in zip(CELLS, splits, strict=False):
            X, new = (part.X.clip(0) if instrument.shot_noise else part.X for part in (train, test))
            fits = (CompressiveClassifier(size, instrument, seed).fit for seed in seeds)
            runs = [timed(partial(fit, X, train.y)) for fit in fits]
            results.append([(1 - fit.score(new, test.y) + FLOOR, time) for fit, time in runs])
    return np.mean(results, axis=1)


if __name__ == "__main__":
    parser = parser_for(__doc__, data=True)
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE")
    given = parse(parser)
    own = {name: literal_eval(value) for name, value in (one.split("=") for one in given.set)}
    names = [name for name, *_ in CELLS[: 2 if given.quick else None]]
    splits = [train_and_test(given.data, name)[0].split(0.3, 2) for name in names]
    seeds = range(1 if given.quick else 3)
    outcomes(splits[:1], {}, range(1))  # compiles
    usual = outcomes(splits, {}, seeds)
    heading("Error over the default's", "Change", *names, "Time")
    for title, changes in ({" ".join(given.set): own} if own else CHANGES).items():
        if given.wants(title):
            errors, times = (outcomes(splits, changes, seeds) / usual).T
            row(title, *(f"{ratio:.2f}" for ratio in [*errors, np.exp(np.log(times).mean())]))
