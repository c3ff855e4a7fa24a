"""Many runs at once, on signals whose rates are known."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tasksense.adaptive.beliefs import Beliefs
from tasksense.adaptive.policy import Policy
from tasksense.core.arrays import Array, Indices
from tasksense.core.jit import in_threads
from tasksense.hardware.noise import KeyedNoise, NoiseSource

_RUNS_AT_ONCE = 64


@dataclass(frozen=True, eq=False)
class Traces:
    """What each of n runs would have ended with after each of T steps.

    benefits (n, T): the least so far, and -1 from the last step taken. labels and misfits (n, T).
    class_scores (n, L) and rejected (n,): at the last step taken.
    """

    benefits: Array
    labels: Indices
    misfits: Array
    class_scores: Array
    rejected: np.ndarray

    def last_steps(self, threshold: float) -> Indices:
        """(n,) where each run stops under a threshold no lower than the one simulated."""
        return (self.benefits >= threshold).sum(axis=1)


def draw_step(
    policy: Policy, rates: Array, patterns: Indices, step: int, rng: NoiseSource
) -> Array:
    """One reading for each row of `rates`, which are laid out as `Sensor.rates` of the bank."""
    rows, count = np.arange(len(rates)), len(policy.patterns)
    net, light = rates[rows, patterns], rates[rows, patterns - count]
    return policy.instrument.draw(net, light, policy.exposures[step], rng)


def trace(policy: Policy, rates: Array, rng: np.random.Generator | KeyedNoise | None) -> Traces:
    """Run the policy on each row of `rates`. Without `rng` the readings have no noise."""
    shape = (len(rates), len(policy.exposures))
    traces = Traces(
        np.full(shape, -1.0),
        np.zeros(shape, np.intp),
        np.zeros(shape),
        np.zeros((len(rates), policy.n_classes)),
        np.zeros(len(rates), bool),
    )
    firsts = range(0, len(rates), _RUNS_AT_ONCE)
    streams: list[Any] = (
        rng.spawn(len(firsts)) if isinstance(rng, np.random.Generator) else [rng] * len(firsts)
    )
    policy.tables  # noqa: B018  # made once, before the threads start

    def run_batch(job: tuple[int, Any]) -> None:
        first, stream = job
        runs = np.arange(min(_RUNS_AT_ONCE, len(rates) - first))
        beliefs = Beliefs(policy, len(runs))
        for step, exposure in enumerate(policy.exposures):
            rows, patterns = first + runs, beliefs.patterns[runs]
            if stream is None:
                readings = (rates[rows, patterns] + policy.instrument.dark_level()) * exposure
            else:
                source = stream.branch(rows, step) if isinstance(stream, KeyedNoise) else stream
                readings = draw_step(policy, rates[rows], patterns, step, source)
            beliefs.absorb(runs, readings)
            traces.labels[rows, step] = beliefs.class_scores[runs].argmax(axis=1)
            traces.misfits[rows, step] = beliefs.misfits(runs)
            going = (beliefs.benefits[runs] >= policy.threshold) & (step < shape[1] - 1)
            if not going.all():
                traces.rejected[rows[~going]] = beliefs.rejected(runs[~going])
            runs = runs[going]
            if not len(runs):
                break
            traces.benefits[first + runs, step] = beliefs.benefits[runs]
        traces.class_scores[first : first + _RUNS_AT_ONCE] = beliefs.class_scores

    in_threads(run_batch, zip(firsts, streams, strict=True))
    np.minimum.accumulate(traces.benefits, axis=1, out=traces.benefits)
    return traces
