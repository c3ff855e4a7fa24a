"""An adaptive design with its stopping rule."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tasksense.adaptive.policy import Policy
from tasksense.adaptive.simulation import trace
from tasksense.core.arrays import Array, Indices, Seed, generator, row_blocks
from tasksense.core.estimate import Estimate
from tasksense.core.linalg import softmax
from tasksense.core.rule import REJECTED
from tasksense.fitted.model import FittedModel
from tasksense.fitted.runs import Run
from tasksense.fitting.chunked import map_rows


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Of n simulated runs: labels (n,), probabilities (n, L), n_steps (n,) and costs (n,)."""

    labels: np.ndarray
    probabilities: Array
    n_steps: Indices
    costs: Array


class AdaptiveModel(FittedModel):
    """The part of a fitted `AdaptiveClassifier` that measures and decides.

    It has the same fitted attributes, and the exports take it too.
    """

    _stored = (*FittedModel._stored, "policy_", "error_", "mean_cost_")
    policy_: Policy
    error_: Estimate
    mean_cost_: float

    @property
    def patterns_(self) -> Array:
        return self.policy_.patterns

    @property
    def exposures_(self) -> Array:
        return self.policy_.exposures

    def start(self) -> Run:
        """A new run, for one signal."""
        return Run(self.policy_, self._named)

    def simulate(self, X: ArrayLike, random_state: Seed = None) -> Outcomes:
        """One run on each full signal of X (n, N), through the instrument's noise."""
        return self._outcomes(self._rates(X), generator(random_state))

    def outcomes(self, X: ArrayLike) -> Outcomes:
        """One run on each full signal, measured without noise."""
        return self._outcomes(self._rates(X), None)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """(n,) labels for full signals (n, N), measured without noise."""
        return self.outcomes(X).labels

    def predict_proba(self, X: ArrayLike) -> Array:
        """(n, L) probabilities for full signals, measured without noise."""
        return self.outcomes(X).probabilities

    def _rates(self, X: ArrayLike) -> Array:
        signals = self._signals(X)
        return np.asarray(map_rows(self.policy_.bank.rates, signals))

    def _outcomes(self, rates: Array, rng: np.random.Generator | None) -> Outcomes:
        policy = self.policy_
        labels, ends = np.empty((2, len(rates)), np.intp)
        scores = np.empty((len(rates), policy.n_classes))
        for rows in row_blocks(len(rates), 3 * len(policy.exposures)):
            traces = trace(policy, rates[rows], rng)
            ends[rows], scores[rows] = traces.last_steps(policy.threshold), traces.class_scores
            at = (np.arange(len(traces.labels)), ends[rows])
            limit = np.inf if policy.misfit_limit is None else policy.misfit_limit
            labels[rows] = np.where(traces.misfits[at] > limit, REJECTED, traces.labels[at])
        probabilities = softmax(scores * policy.sharpness)
        return Outcomes(self._named(labels), probabilities, ends + 1, policy.spent[ends])

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        self.policy_.check(len(self.classes_), self.n_features_in_)
