"""From labelled signals to a sensor and its classifier, refined as far as validation allows.

Candidates grow in freedom: patterns from the class model with rules in closed form, then patterns
and mixtures trained together under less and less jitter. The one that does best on the held-out
folds is finished on all the signals.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import repeat

import numpy as np

from tasksense.core.progress import Progress, unreported
from tasksense.core.scores import Scores
from tasksense.core.sensor import Sensor
from tasksense.designs.bound import bound_design
from tasksense.designs.methods import Method
from tasksense.designs.refinement import Trainee
from tasksense.designs.rules import mixture_rule, model_rule, unpooled_rule
from tasksense.designs.starts import (
    bound_minimum,
    by_method,
    discriminant,
    principal_minimum,
    subspace_minimum,
)
from tasksense.designs.workspace import Brief, Workspace
from tasksense.fitting.calibration import Calibration, calibrate
from tasksense.fitting.evidence import Evidence
from tasksense.fitting.feed import Feed

STRENGTHS = (2.0, 0.5, 0.12, 0.02)
# The winner is finished with more signals and steps than it was judged with, so near ties go to the
# freer candidate. These are shares of the loss, for up to 100 held-out signals.
UNTRAINED_HANDICAP = 0.03
HANDICAP_PER_STRENGTH = 0.025
STAGE_STEPS = 120
FINAL_STEPS = 600
FINAL_STEPS_TO_LEVELS = 1200
VALIDATION_READINGS = 2000

Start = Callable[[Workspace], Sensor]
Rule = Callable[[Workspace, Sensor], Scores]


@dataclass(frozen=True, eq=False)
class Learnt:
    """`fold_sensors` never saw their folds' held-out signals, so later searches may start there."""

    sensor: Sensor
    scores: Scores
    sharpness: float
    held_out_tail: float
    fold_sensors: list[Sensor]


@dataclass(frozen=True, eq=False)
class _Fitted:
    """Patterns from `start` with a rule in closed form, as found on every fold."""

    start: Start
    rule: Rule
    sensors: list[Sensor]
    verdict: Calibration

    def finished(self, whole: Workspace) -> tuple[Sensor, Scores]:
        sensor = whole.playable(self.start(whole))
        return sensor, self.rule(whole, sensor)


@dataclass(frozen=True, eq=False)
class _Trained:
    """Mixtures trained on every fold under one strength of jitter, and the patterns if `free`."""

    start: Start
    free: bool
    strength: float
    trainees: list[Trainee]
    verdict: Calibration

    @property
    def sensors(self) -> list[Sensor]:
        return [trainee.sensor for trainee in self.trainees]

    def finished(self, whole: Workspace) -> tuple[Sensor, Scores]:
        trainee, brief = self.trainees[0], whole.brief
        if not self.free:
            trainee = Trainee.of(whole, whole.playable(self.start(whole)))
        mirrors = self.free and brief.instrument.patterns != "real"
        n_steps = brief.steps(FINAL_STEPS_TO_LEVELS if mirrors else FINAL_STEPS)
        trainee = trainee.trained(whole, self.strength, n_steps, free=self.free, last=True)
        return trainee.sensor, trainee.scores(whole, self.strength)


def learn(
    evidence: Evidence,
    brief: Brief,
    method: Method,
    neighbours: list[Sensor] | None = None,
    progress: Progress = unreported,
) -> Learnt:
    """Only the default method refines its patterns. `neighbours` are earlier `fold_sensors`."""
    whole, seed = Workspace(evidence.whole, brief), int(brief.rng.integers(2**63))
    as_asked = partial(by_method, method=method, seed=seed)
    if not evidence.folds:
        sensor = as_asked(whole)
        return Learnt(sensor, model_rule(whole, sensor), 1.0, 0.0, [])
    trials = _Trials(evidence, brief, seed)
    starts: list[Start] = [as_asked]
    if method is bound_design:
        near = dict(zip(trials.spaces, neighbours or [], strict=False))
        starts = [discriminant, lambda space: bound_minimum(space, near.get(space))]
        if brief.instrument.patterns != "real" and not brief.instrument.picks_options:
            starts.append(principal_minimum)
        if all(space.samples.lies_in_subspaces for space in trials.spaces):
            starts.append(subspace_minimum)
    rules: list[Rule] = [mixture_rule, unpooled_rule]
    if brief.instrument.shot_noise:
        rules.append(model_rule)
    fitted = min(
        (one for start in starts for one in trials.fitted(start, rules)),
        key=lambda one: one.verdict.loss,
    )
    free = method is bound_design and not brief.instrument.picks_options
    best: _Fitted | _Trained = fitted
    doubt = min(1.0, 10 / np.sqrt(trials.n_signals))
    least = fitted.verdict.loss * (1 + doubt * UNTRAINED_HANDICAP * free)
    for done, trained in enumerate(trials.trained(fitted, free), 1):
        progress(0.2 + 0.4 * done / len(STRENGTHS))
        loss = trained.verdict.loss * (1 + doubt * HANDICAP_PER_STRENGTH * trained.strength)
        if loss < least:
            best, least = trained, loss
    sensor, scores = best.finished(whole)
    verdict = best.verdict
    tail = verdict.tail * scores.is_density
    return Learnt(sensor, verdict.shifted(scores), verdict.sharpness, tail, best.sensors)


class _Trials:
    """Carries out recipes on the folds, and judges them all under the same draws of noise."""

    def __init__(self, evidence: Evidence, brief: Brief, seed: int) -> None:
        self.folds, self.brief, self.seed = evidence.folds, brief, seed
        self.spaces = [Workspace(fold.training, brief) for fold in self.folds]
        self.n_signals = sum(len(fold.held_out.labels) for fold in self.folds)

    def fitted(self, start: Start, rules: list[Rule]) -> Iterator[_Fitted]:
        sensors = [start(space) for space in self.spaces]
        for rule in rules:
            yield _Fitted(
                start, rule, sensors, self._judged(sensors, map(rule, self.spaces, sensors))
            )

    def trained(self, fitted: _Fitted, free: bool) -> Iterator[_Trained]:
        """Each strength goes on from the one before, so the jitter also anneals the search."""
        sensors = map(_evenly_timed, fitted.sensors) if free else fitted.sensors
        trainees = list(map(Trainee.of, self.spaces, sensors))
        n_steps = self.brief.steps(STAGE_STEPS / len(self.spaces))
        for strength in STRENGTHS:
            pairs = zip(self.spaces, trainees, strict=True)
            trainees = [one.trained(space, strength, n_steps, free=free) for space, one in pairs]
            rules = map(Trainee.scores, trainees, self.spaces, repeat(strength))
            verdict = self._judged([one.sensor for one in trainees], rules)
            yield _Trained(fitted.start, free, strength, trainees, verdict)

    def _judged(self, sensors: list[Sensor], rules: Iterable[Scores]) -> Calibration:
        rng = np.random.default_rng(self.seed)
        scores, labels = [], []
        for fold, sensor, rule in zip(self.folds, sensors, rules, strict=True):
            new = fold.held_out
            rows = new.drawn_rows(max(VALIDATION_READINGS // len(self.folds), len(new.labels)), rng)
            scores.append(rule.class_scores(Feed(new, sensor, new.excess).readings(rows, rng)))
            labels.append(new.labels[rows])
        return calibrate(np.vstack(scores), np.concatenate(labels), self.n_signals, new.priors)


def _evenly_timed(sensor: Sensor) -> Sensor:
    """A pattern to which the bound gave no time would never learn to deserve some."""
    exposures = sensor.instrument.even_exposures(sensor.n_measurements)
    return Sensor.relaxed(sensor.patterns, sensor.instrument, exposures)
