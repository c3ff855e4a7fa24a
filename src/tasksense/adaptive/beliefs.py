"""The state of some runs of one policy, which all stand at the same step."""

import numpy as np

from tasksense.adaptive.policy import Policy
from tasksense.core.arrays import Array, Indices

# Standard deviations below the light of the dimmest signal. Between the two, a run goes on.
DIMNESS, DARKNESS = 1.0, 5.0
UNLIT_BENEFIT = 1e30  # keeps a run going


class Beliefs:
    """patterns (n,): each run's next pattern. class_scores (n, L). gains (n, P). benefits (n,)."""

    def __init__(self, policy: Policy, n_runs: int) -> None:
        from tasksense.adaptive.kernel import advance

        self.policy, self.n_steps, self._advance = policy, -1, advance
        self.patterns, self.benefits = np.zeros(n_runs, np.intp), np.zeros(n_runs)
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
            self.benefits,
        )
        self._light, self._played = np.zeros(n_runs), np.zeros((len(policy.exposures), n_runs), int)
        self.absorb(np.arange(n_runs), np.zeros(n_runs))

    def absorb(self, runs: Indices, readings: Array) -> None:
        """Give these runs the readings of their patterns. The others are left behind."""
        policy, step = self.policy, self.n_steps
        is_watched = policy.dimmest is not None and step >= 0
        if is_watched:
            self._played[step] = self.patterns
            self._light[runs] += readings - policy.instrument.dark_level() * policy.exposures[step]
        self._advance(*policy.tables, step, runs, readings, *self._arrays)
        self.n_steps += 1
        if is_watched and policy.needs_light:
            self.benefits[self._light <= policy.first_light[step]] = UNLIT_BENEFIT
        if is_watched and len(ending := runs[self.benefits[runs] < policy.threshold]):
            shortfalls = self._shortfalls(ending)
            self.benefits[ending[(shortfalls > DIMNESS) & (shortfalls <= DARKNESS)]] = UNLIT_BENEFIT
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

    def rejected(self, runs: Indices) -> np.ndarray:
        """Which of these runs, if they end now, fit no class or have seen too little light."""
        policy, limit = self.policy, self.policy.misfit_limit
        unfit = self.misfits(runs) > (np.inf if limit is None else limit)
        if policy.dimmest is None:
            return unfit
        is_unlit = self._light[runs] <= policy.first_light[self.n_steps - 1]
        return unfit | (self._shortfalls(runs) > DARKNESS) | (is_unlit & policy.needs_light)

    def _shortfalls(self, runs: Indices) -> Array:
        """Of the light so far below the least for the leading class, in standard deviations."""
        policy, steps, seen = self.policy, slice(self.n_steps), self._light[runs]
        assert policy.dimmest is not None
        leaders = self.class_scores[runs].argmax(axis=1)
        least = policy.exposures[steps] @ policy.dimmest[leaders, self._played[steps, runs]]
        # Shot noise is taken midway between the two, which makes counts nearly normal.
        shot = (
            policy.instrument.detector.shot_factor
            * (np.sqrt(least) + np.sqrt(seen.clip(0))) ** 2
            / 4
        )
        return (least - seen) / np.sqrt(shot + policy.steady_variances[self.n_steps - 1] + 1e-300)
