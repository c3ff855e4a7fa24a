"""Setting when a run stops, from simulated runs on signals that the fit never saw."""

from dataclasses import dataclass, replace

import numpy as np

from tasksense.adaptive.beliefs import Beliefs
from tasksense.adaptive.policy import Policy
from tasksense.adaptive.simulation import Traces, draw_step, trace
from tasksense.core.arrays import Array, Indices
from tasksense.core.errors import InputError

_PILOT_RUNS = 64
_LEAST_BENEFIT = 1e-9
# Counts repeat, and so do their benefits. A threshold on one would leave the stop to rounding.
_CLEARANCE = 1e-6
_CURVE_POINTS = 200
_SIGNALS_FOR_EACH_MEAN = 15


@dataclass(frozen=True, eq=False)
class CostCurve:
    """The mean cost and the error rate under each of some falling thresholds."""

    thresholds: Array
    mean_costs: Array
    errors: Array


def unhurried(policy: Policy) -> Policy:
    """The policy that goes on until there is next to nothing left to learn."""
    return replace(policy, threshold=_LEAST_BENEFIT / np.sqrt(policy.step_costs[0]))


def cost_curve(policy: Policy, traces: Traces, labels: Indices) -> CostCurve:
    """From `traces` of `policy`, for thresholds down to its own."""
    passed = traces.benefits[traces.benefits >= 0]
    levels = np.linspace(1, 0, _CURVE_POINTS) ** 0.5
    marks = np.quantile(passed, levels) * (1 - _CLEARANCE) if len(passed) else ()
    thresholds = np.append(np.finfo(float).max, marks)
    ends = np.stack([traces.last_steps(threshold) for threshold in thresholds])
    wrong = traces.labels[np.arange(len(labels)), ends] != labels
    return CostCurve(thresholds, policy.spent[ends].mean(axis=1), wrong.mean(axis=1))


def capped(policy: Policy, mean_cost: float, n_signals: int) -> Policy:
    """The policy without the steps that `n_signals` are too few to budget for.

    They may well include no signal of a rare, hard kind, whose long runs would then dominate.
    """
    longest = mean_cost * (2 + n_signals / _SIGNALS_FOR_EACH_MEAN)
    return replace(policy, exposures=policy.exposures[: np.searchsorted(policy.spent, longest) + 1])


def safe_budget(policy: Policy, mean_cost: float, n_signals: int) -> float:
    """What `n_signals` may spend on average, so that one more hard signal keeps to `mean_cost`.

    Costs have a long tail, which few signals tend to miss.
    """
    hard = min(float(policy.step_costs.sum()), 4 * mean_cost)
    return max(mean_cost - (hard - mean_cost) / n_signals, 0.8 * mean_cost)


def threshold_for_cost(
    policy: Policy, rates: Array, mean_cost: float, rng: np.random.Generator
) -> float:
    """The lowest threshold under which the runs on `rates` cost `mean_cost` on average."""

    def affordable(current: Policy, some: Array, budget: float) -> float:
        # A benefit at or above the threshold buys the next step.
        benefits = trace(current, some, rng).benefits
        runs, steps = np.nonzero(benefits >= 0)
        order = np.argsort(-benefits[runs, steps])
        spent = policy.step_costs[0] + np.cumsum(policy.step_costs[steps[order] + 1]) / len(some)
        beyond = benefits[runs, steps][order][spent > budget]
        return float(beyond[0]) * (1 + _CLEARANCE) if len(beyond) else current.threshold

    patient = unhurried(policy)
    rough = affordable(patient, rates[:_PILOT_RUNS], 1.6 * mean_cost)
    threshold = affordable(replace(policy, threshold=rough), rates, mean_cost)
    return (
        threshold
        if threshold > rough or rough == patient.threshold
        else affordable(patient, rates, mean_cost)
    )


def point_for_error(curve: CostCurve, target: float, n_signals: int) -> int:
    """The cheapest point of the curve whose error on a new signal is expected to meet `target`.

    As in conformal risk control, the new signal is counted as one more error among `n_signals`.
    """
    risks = (curve.errors * n_signals + 1) / (n_signals + 1)
    risks = np.maximum.accumulate(risks[: risks.argmin() + 1][::-1])[::-1]
    if risks[-1] > target:
        raise InputError(
            f"An error of {target:.2%} is out of reach: the least that {n_signals} held-out signals"
            f" can vouch for is {risks[-1]:.2%}. Raise target_error, give more signals or a better"
            " instrument, or set mean_cost instead."
        )
    return int(np.argmax(risks <= target))


def fixed_order(policy: Policy, rates: Array, rng: np.random.Generator) -> Indices:
    """(T,) at each step, the pattern that would tell the runs on `rates` the most together."""
    beliefs, runs = Beliefs(policy, len(rates)), np.arange(len(rates))
    order = np.zeros(len(policy.exposures), np.intp)
    for step in range(len(order)):
        beliefs.patterns[:] = order[step] = np.maximum(beliefs.gains, 0).sum(axis=0).argmax()
        beliefs.absorb(runs, draw_step(policy, rates, beliefs.patterns, step, rng))
    return order
