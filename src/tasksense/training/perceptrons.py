"""The search for a perceptron: how much to vary its training signals, and how long to train."""

from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np

from tasksense.core.jit import in_threads
from tasksense.hardware.sensor import Sensor
from tasksense.rules.scores import Scores
from tasksense.training.calibration import Calibration
from tasksense.training.candidates import Candidate, Trials
from tasksense.training.descent import Network, train_head, train_together
from tasksense.training.heads.perceptron import PerceptronHead, n_weights
from tasksense.training.workspace import Workspace

_LEAST_WIDTH = 8
import os
LOG=os.environ.get("LOG")

def best_perceptron(trials: Trials, rival: Candidate) -> Candidate | None:
    """By successive halving, from the `rival`'s patterns. None where it has no prospect.

    Each round trains the better half of the variants twice as long. The search ends when the loss
    is flat, or when the rival is too far ahead.
    """
    recipe, (space, *others) = trials.recipe, trials.spaces
    if others or (sizes := _sizes(space)) is None:
        return None
    networks = []
    for jitter, shift in recipe.perceptron_variants:
        if space.grid or not shift:
            # Shifted copies count as further signals.
            pruning = recipe.pruning / (space.samples.n_groups * (1 + 8 * shift))
            head = PerceptronHead.random(sizes, pruning, trials.rng, recipe)
            networks.append(Network(rival.sensors[0], head, jitter, shift))
    n_steps, last_loss = recipe.steps(recipe.first_round_steps * 256 / space.batch_size), np.inf

    def longer(job: tuple[Network, np.random.Generator]) -> tuple[Network, Calibration]:
        network = trials.train(job[0], space, n_steps, job[1])
        return network, trials.validation.judged([network.sensor], [network.scores(space)])

    for slack in recipe.round_slacks:
        jobs = zip(networks, trials.rng.spawn(len(networks)), strict=True)
        ranked = sorted(in_threads(longer, jobs), key=lambda pair: pair[1].loss)
        if LOG: print(n_steps, [(n.jitter,n.shift,round(c.loss/rival.loss,3)) for n,c in ranked], round(trials.validation.lead(ranked[0][1],rival.validation),1))
        networks = [network for network, _ in ranked[: (len(ranked) + 1) // 2]]
        validation, n_steps = ranked[0][1], 2 * n_steps
        gain, last_loss = 1 - validation.loss / last_loss, validation.loss
        if validation.loss > slack * rival.loss or gain < recipe.flat:
            break
    finish = partial(_finished, trials, rival, networks[0], n_steps * (1 + (gain > recipe.steep)))
    return Candidate(rival.start, [networks[0].sensor], validation, finish)


def _sizes(space: Workspace) -> tuple[int, ...] | None:
    """Of the layers, for these signals and the room that the rule has."""
    recipe, samples = space.recipe, space.samples
    size, n_signals, n_classes = recipe.n_measurements, samples.n_groups, samples.n_classes
    if (
        n_signals < recipe.perceptron_signals
        or n_signals * (size - recipe.mixtures_suffice) < recipe.perceptron_readings
    ):
        return None
    wide, narrow = recipe.widths[n_signals >= recipe.signals_for_widest]
    narrow = max(narrow, min(2 * n_classes, wide))
    room = recipe.room(n_classes, is_density=False) - size * (size + 1)
    while n_weights((size, wide, narrow, n_classes)) > room:
        wide = 7 * wide // 8
        narrow = min(narrow, wide // 2)
        if narrow < _LEAST_WIDTH:
            return None
    return size, wide, narrow, n_classes


def _finished(
    trials: Trials, rival: Candidate, network: Network, n_steps: int
) -> tuple[Sensor, Scores]:
    whole = trials.whole
    if trials.is_free:
        return train_together(network, whole, n_steps, trials.rng, is_last=True).frozen(whole)
    if trials.recipe.method is not None:  # its patterns are those of all the signals
        fresh = cast(PerceptronHead, network.head).restarted(trials.rng)
        network = replace(network, sensor=whole.playable(rival.start(whole)), head=fresh)
    return train_head(network, whole, n_steps, trials.rng).frozen(whole)
