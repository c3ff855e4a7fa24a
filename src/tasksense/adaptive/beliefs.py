"""The state of some runs of one policy, which all stand at the same step."""

import numpy as np

from tasksense.adaptive.policy import Policy
from tasksense.core.arrays import Array, Indices


class Beliefs:
    """patterns (n,): each run's next pattern. class_scores (n, L). gains (n, P). promises (n,)."""

    def __init__(self, policy: Policy, n_runs: int) -> None:
        from tasksense.adaptive.kernel import advance

        self.policy, self.n_steps, self._advance = policy, -1, advance
        self.patterns, self.promises = np.zeros(n_runs, np.intp), np.zeros(n_runs)
        self.class_scores = np.zeros((n_runs, policy.n_classes))
        self.gains = np.zeros((n_runs, len(policy.patterns)))
        self._scores, self._misfits = np.zeros((2, n_runs, len(policy.owners)))
        self._scores += policy.log_weights
        moments = (policy.covariances, policy.means, policy.variances)
        self._arrays = (
            self.patterns,
            *(np.repeat(moment[None], n_runs, axis=0) for moment in moments),
            self._scores,
            self._misfits,
            self.class_scores,
            self.gains,
            self.promises,
        )
        self.absorb(np.arange(n_runs), np.zeros(n_runs))

    def absorb(self, runs: Indices, readings: Array) -> None:
        """Give these runs the readings of their patterns. The others are left behind."""
        self._advance(*self.policy.tables, self.n_steps, runs, readings, *self._arrays)
        self.n_steps += 1
        order = self.policy.order
        if order is not None and self.n_steps < len(order):
            self.patterns[:] = order[self.n_steps]

    def misfits(self, runs: Indices) -> Array:
        """How ill the likeliest component explains the readings, in standard deviations.

        Its squared innovations sum to a chi-square, made normal by Wilson and Hilferty's root.
        """
        squares = self._misfits[runs, self._scores[runs].argmax(axis=1)]
        variance = 2 / (9 * self.n_steps)
        return (np.cbrt(squares / self.n_steps) - 1 + variance) / np.sqrt(variance)
