"""Error rates by simulation, each with a 95% interval."""

import numpy as np

from tasksense.analysis.tilted_counts import TiltedCounts
from tasksense.analysis.tilted_gaussians import TiltedGaussians
from tasksense.core.arrays import Array, Seed, generator, row_blocks, whole_number
from tasksense.core.errors import InputError
from tasksense.core.estimate import Estimate
from tasksense.core.jit import in_threads
from tasksense.core.linalg import one_blas_thread
from tasksense.model.measured import MeasuredModel, check_measured
from tasksense.rules.decision import DecisionRule

MOST_SAMPLES = 10_000_000
_Z = 1.959964
_ENOUGH_MISTAKES = 0.16  # of n_samples: at the default, an interval of 5% either way
_MOST_BATCHES = 100


def error_probability(
    measured: MeasuredModel, random_state: Seed = None, *, n_samples: int = 10_000
) -> Estimate:
    """The error of `measured.predict` on the model's own readings, with a 95% interval.

    Gaussian readings, and photon counts of known rates, are drawn where the classes meet and
    weighted back (importance sampling), so an error of 1e-20 is as precise as one of 0.1: a few
    percent. Other photon counts are simulated as the instrument makes them, up to 100 times
    `n_samples`; by default, errors below about 1e-6 then show only as the interval's upper end.

    >>> from tasksense import ClassModel, Instrument, Sensor
    >>> model = ClassModel.from_factors([[[0.0]], [[0.0]]], means=[[0], [12]])
    >>> measured = model.through(Sensor([[1]], Instrument(noise_variance=1)))
    >>> f"{error_probability(measured, random_state=0).value:.0e}"  # six standard deviations
    '1e-09'
    """
    rule = check_measured(measured).rule
    rng, count = generator(random_state), _checked_samples(n_samples)
    width = max(4 * _width(measured), min(20 * measured.n_measurements, 800))  # threads share them
    blocks = [rows.stop - rows.start for rows in row_blocks(count, width)]
    with one_blas_thread(), np.errstate(under="ignore"):
        if measured.sensor.instrument.counts_photons:
            if TiltedCounts.suits(measured):
                counts = TiltedCounts(measured)
                if counts.ceiling < 0.5:
                    # A count of mistakes is noisier than a posterior risk, and cheaper.
                    shares = [counts.shares(size, rng) for size in blocks * 4]
                    return _mean_of(np.concatenate(shares), counts.ceiling)
            return _counted_error(rule, measured, count, rng)
        tilted = TiltedGaussians(measured)
        if tilted.ceiling < 1:
            streams = zip(blocks, rng.spawn(len(blocks)), strict=True)
            shares = in_threads(lambda job: tilted.shares(*job), streams)
            return _mean_of(np.concatenate(shares), tilted.ceiling)
        draws = (measured.sample(size, rng)[0] for size in blocks)
        return _mean_of(np.concatenate([1 - rule.predict_proba(y).max(axis=1) for y in draws]))


def mismatched_error(
    assumed: MeasuredModel | DecisionRule,
    actual: MeasuredModel,
    random_state: Seed = None,
    *,
    n_samples: int = 10_000,
) -> Estimate:
    """The error of the classifier built on `assumed` when the readings follow `actual`.

    The two may differ in classes, priors, noise or patterns, but share L and M. `assumed` may also
    be a fitted classifier's `rule_`; a rejected reading then counts as an error. Mistakes are
    counted on up to 100 times `n_samples` readings.
    """
    rule = assumed if isinstance(assumed, DecisionRule) else check_measured(assumed).rule
    built_for = (rule.scores.n_classes, rule.scores.n_measurements)
    given = (check_measured(actual).n_classes, actual.n_measurements)
    if built_for != given:
        raise InputError(
            f"The classifier is for (classes, measurements) = {built_for}, but the readings have"
            f" {given}. Pass both models through sensors of one size, with the same classes."
        )
    return _counted_error(rule, actual, _checked_samples(n_samples), generator(random_state))


def _checked_samples(n_samples: int) -> int:
    if whole_number(n_samples, "n_samples", 10) > MOST_SAMPLES:
        raise InputError(f"n_samples is limited to {MOST_SAMPLES:,}. Ask for fewer.")
    return int(n_samples)


def _width(measured: MeasuredModel) -> int:
    return max(len(measured.owners), measured.n_measurements)


def _counted_error(
    rule: DecisionRule, actual: MeasuredModel, batch: int, rng: np.random.Generator
) -> Estimate:
    mistakes = drawn = 0
    while drawn < _MOST_BATCHES * batch and mistakes < _ENOUGH_MISTAKES * batch:
        for rows in row_blocks(batch, 4 * _width(actual)):
            readings, labels = actual.sample(rows.stop - rows.start, rng)
            mistakes += int((rule.predict(readings) != labels).sum())
        drawn += batch
    return _wilson(mistakes / drawn, drawn)


def _mean_of(shares: Array, scale: float = 1.0) -> Estimate:
    """`scale` times the mean of values in [0, 1], as so many coin tosses of the same variance."""
    count, mean = len(shares), min(float(shares.mean()), 1.0)
    variance = float(shares.var()) + 1 / count  # allows for one extreme value that was not drawn
    return _wilson(mean, count * max(mean * (1 - mean) / variance, 1), scale)


def _wilson(share: float, count: float, scale: float = 1.0) -> Estimate:
    pull = _Z**2 / count
    centre = (share + pull / 2) / (1 + pull)
    reach = (pull * share * (1 - share) + pull**2 / 4) ** 0.5 / (1 + pull)
    low, high = min(max(centre - reach, 0.0), share), max(min(centre + reach, 1.0), share)
    return Estimate(share * scale, low * scale, high * scale)
