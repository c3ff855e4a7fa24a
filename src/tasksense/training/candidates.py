"""The designs that a fit chooses between, each made and judged on every validation fold."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from tasksense.data.folds import ValidationFold
from tasksense.hardware.sensor import Sensor
from tasksense.rules.scores import Scores
from tasksense.training.calibration import Calibration, calibrate
from tasksense.training.descent import Network, train_head, train_together
from tasksense.training.heads.mixture import MixtureHead
from tasksense.training.simulator import Simulator
from tasksense.training.starts import Start
from tasksense.training.workspace import Workspace

ClosedForm = Callable[[Workspace, Sensor], Scores]


@dataclass(frozen=True, eq=False)
class Candidate:
    """Patterns from `start`, as found on each fold. `finish` makes the same of all the signals."""

    start: Start
    sensors: list[Sensor]
    validation: Calibration
    finish: Callable[[Workspace], tuple[Sensor, Scores]]

    @property
    def loss(self) -> float:
        return self.validation.loss


class Trials:
    """Makes candidates on the folds, and judges them all under the same draws of noise."""

    def __init__(self, folds: list[ValidationFold], whole: Workspace, seed: int) -> None:
        self.folds, self.recipe, self.seed = folds, whole.recipe, seed
        rest = (whole.instrument, whole.recipe, whole.rng)
        self.spaces = [Workspace(fold.training, *rest) for fold in folds]
        self.is_free = whole.recipe.method is None and not whole.instrument.picks_options

    def in_closed_form(self, start: Start) -> Iterator[Candidate]:
        """The start as it is, with each rule that needs no training."""
        sensors, rules = list(map(start, self.spaces)), [mixture_rule, unpooled_rule]
        if self.spaces[0].instrument.detector.shot_factor:
            rules.append(model_rule)
        for rule in rules:
            validation = self._judged(sensors, map(rule, self.spaces, sensors))
            yield Candidate(start, sensors, validation, partial(_from_scratch, start, rule))

    def trained(self, first: Candidate) -> Iterator[Candidate]:
        """Mixtures, and the patterns if they are free, trained under less and less jitter."""
        sensors = map(_evenly_timed, first.sensors) if self.is_free else first.sensors
        networks = list(map(_with_mixture, self.spaces, sensors))
        n_steps = self.recipe.steps(self.recipe.stage_steps / len(self.spaces))
        train = train_together if self.is_free else train_head
        for jitter in self.recipe.stage_jitters:
            pairs = zip(networks, self.spaces, strict=True)
            networks = [train(network, space, jitter, n_steps) for network, space in pairs]
            sensors = [network.sensor for network in networks]
            validation = self._judged(sensors, map(Network.scores, networks, self.spaces))
            yield Candidate(
                first.start, sensors, validation, partial(self._finished, first, networks[0])
            )

    def _finished(
        self, first: Candidate, network: Network, whole: Workspace
    ) -> tuple[Sensor, Scores]:
        recipe, jitter = self.recipe, network.jitter
        if self.is_free:
            usual = recipe.free_steps if whole.family.has_power_budget else recipe.bounded_steps
            network = train_together(network, whole, jitter, recipe.steps(usual), is_last=True)
        else:
            network = _with_mixture(whole, whole.playable(first.start(whole)))
            network = train_head(network, whole, jitter, recipe.steps(recipe.free_steps))
        return network.sensor, network.scores(whole)

    def _judged(self, sensors: list[Sensor], rules: Iterable[Scores]) -> Calibration:
        rng, count = np.random.default_rng(self.seed), self.recipe.validation_readings
        scores, labels = [], []
        for fold, sensor, rule in zip(self.folds, sensors, rules, strict=True):
            new = fold.held_out
            rows = new.drawn_rows(max(count // len(self.folds), len(new.labels)), rng)
            scores.append(rule.class_scores(Simulator(new, sensor, new.excess).readings(rows, rng)))
            labels.append(new.labels[rows])
        n_signals = sum(len(fold.held_out.labels) for fold in self.folds)
        return calibrate(np.vstack(scores), np.concatenate(labels), n_signals)


def mixture_rule(space: Workspace, sensor: Sensor) -> Scores:
    """Mixtures, shrunk towards the pooled covariance."""
    return space.simulator(sensor, space.recipe.model_jitter).density(space.rng, space.recipe)


def unpooled_rule(space: Workspace, sensor: Sensor) -> Scores:
    """One Gaussian a class with its own covariance, whose thin directions stay thin."""
    simulator = Simulator(space.samples, sensor, space.samples.excess * 0)
    return simulator.density(space.rng, space.recipe, pooled=False)


def model_rule(space: Workspace, sensor: Sensor) -> Scores:
    """The class model's MAP rule, which knows the detector's likelihood."""
    return space.plain_model.measured_by(sensor).rule.scores


def _from_scratch(start: Start, rule: ClosedForm, whole: Workspace) -> tuple[Sensor, Scores]:
    sensor = whole.playable(start(whole))
    return sensor, rule(whole, sensor)


def _with_mixture(space: Workspace, sensor: Sensor) -> Network:
    recipe = space.recipe
    mixture = space.simulator(sensor, recipe.model_jitter).mixture(space.rng, recipe)
    return Network(sensor, MixtureHead.of(mixture, recipe), recipe.model_jitter)


def _evenly_timed(sensor: Sensor) -> Sensor:
    """A pattern to which the bound gave no time would never learn to deserve some."""
    return sensor.but(exposures=sensor.instrument.even_exposures(sensor.n_measurements))
