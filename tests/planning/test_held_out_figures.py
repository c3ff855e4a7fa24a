"""Intervals, metrics and splits, against closed forms and simulation."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.stats import beta, binomtest
from synthetic import blobs

from tasksense import ClassModel, Instrument, plan
from tasksense.data.intervals import mean_interval
from tasksense.planning.goal import Goal
from tasksense.planning.holdout import hold_out
from tasksense.planning.tally import Tally


def goal_for(labels, metric=None, **more):
    return Goal.of(metric, np.unique(labels), np.bincount(labels), **more)


def tally_of(labels, decisions, groups=None):
    groups = np.arange(len(labels)) if groups is None else groups
    return Tally(labels, groups, decisions.reshape(len(labels), -1))


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.integers(1, 500), st.floats(0, 1))
def test_all_or_nothing_losses_give_the_clopper_pearson_interval(n, share):
    wrong = round(n * share)
    _, low, high = mean_interval(1.0 * (np.arange(n) < wrong), np.ones(n), 1.0)
    assert (low, high) == pytest.approx(tuple(binomtest(wrong, n).proportion_ci()), abs=1e-8)


@pytest.mark.parametrize("n", [5, 30, 300])
@pytest.mark.parametrize("shape", [(0.05, 1.0), (0.5, 5.0), (20, 80)])
def test_the_upper_end_covers_skewed_losses_in_uneven_groups(n, shape):
    rng = np.random.default_rng(0)
    missed = 0
    for _ in range(600):
        sizes = rng.integers(1, 10, n).astype(float)
        high = mean_interval(rng.beta(*shape, n), sizes, sizes @ sizes / sizes.sum())[2]
        missed += high < shape[0] / sum(shape)
    assert missed / 600 <= 0.04


def chance_above(losses, weights, mean):
    """P(the Dirichlet mean > mean), exactly: a race between two queues of exponential waits."""
    waits = weights * (losses - mean)
    ahead, behind = waits[waits > 0], -waits[waits < 0]
    chances = np.zeros(len(behind) + 1)
    for own in ahead:
        chances[0] = 1
        for at, other in enumerate(behind):
            chances[at + 1] = (own * chances[at] + other * chances[at + 1]) / (own + other)
    return chances[-1]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(0, 10_000), st.integers(1, 80), st.sampled_from([0.6, 0.05, 1e-3]))
def test_both_ends_are_gaffkes_bound(seed, n, miss):
    rng = np.random.default_rng(seed)
    losses = 0.01 + 0.98 * rng.beta(*10 ** rng.uniform(-1.5, 1.5, 2), n)
    weights = np.exp(rng.choice([0, 1]) * rng.standard_normal(n))
    mean, low, high = mean_interval(losses, weights, 1.0, miss)
    masses = np.append(weights, 1.0)
    if high > mean:
        assert chance_above(np.append(losses, 1), masses, high) == pytest.approx(miss / 2, rel=2e-3)
    if low < mean:
        assert chance_above(-np.append(losses, 0), masses, -low) == pytest.approx(
            miss / 2, rel=2e-3
        )
    assert 0 < low < high < 1


@pytest.mark.parametrize("copies", [1, 2.5, 1000])
def test_equal_losses_leave_room_for_a_rare_bad_group(copies):
    """The share of bad groups that goes unseen 2.5% of the time must lie under the upper end."""
    n = 300 * copies
    high = mean_interval(np.full(300, 0.1), np.ones(300), 1.0, copies=copies)[2]
    assert (high - 0.1) / 0.9 == pytest.approx(beta.ppf(0.975, 1, n), rel=1e-3)


def test_more_draws_or_repeats_of_the_same_signals_do_not_narrow_the_interval():
    labels = np.arange(40) % 2
    decisions = np.where(np.arange(40) < 4, 1 - labels, labels)
    goal = goal_for(labels)
    once = tuple(goal.estimate(tally_of(labels, decisions)))
    redrawn = goal.estimate(tally_of(labels, np.repeat(decisions, 500)))
    repeats = (np.repeat(column, 7) for column in (labels, decisions, np.arange(40)))
    assert tuple(redrawn) == pytest.approx(once)
    assert tuple(goal.estimate(tally_of(*repeats))) == pytest.approx(once)


def test_foreseeing_more_signals_matches_having_them():
    labels = np.arange(30) % 2
    decisions = np.where(np.arange(30) < 3, 1 - labels, labels)
    foreseen = goal_for(labels).estimate(tally_of(labels, decisions), copies=4)
    assert foreseen.high == pytest.approx(binomtest(12, 120).proportion_ci().high)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, 0.14),
        ({"metric": "balanced"}, 0.3),
        ({"metric": "worst"}, 0.5),
        ({"priors": [1, 3]}, 0.4),
        ({"costs": [[0, 1], [10, 0]]}, 0.59),
    ],
)
def test_each_metric_weighs_the_mistakes_its_own_way(settings, expected):
    labels = np.repeat([0, 1], [90, 10])
    decisions = np.repeat([1, 0, 0, 1], [9, 81, 5, 5])
    estimate = goal_for(labels, **settings).estimate(tally_of(labels, decisions))
    assert estimate.low < estimate.value == pytest.approx(expected)
    assert estimate.value < estimate.high


def test_a_class_that_was_never_tested_counts_as_wrong_at_the_upper_end():
    labels = np.repeat([0, 1, 2], [450, 450, 100])
    tally = tally_of(labels[:900], labels[:900])
    assert 0.1 < goal_for(labels).estimate(tally).high < 0.11
    assert goal_for(labels, "worst").estimate(tally).high == 1


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.integers(0, 10_000))
def test_no_group_or_copy_straddles_a_fold_and_every_class_trains(seed):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((60, 3))[rng.integers(60, size=80)]
    labels, groups = np.r_[0, 1, 1, rng.integers(2, 4, 77)], rng.integers(200, size=80)
    holdout = hold_out(X, labels, rng, groups)
    assert len(set(holdout.tested)) == len(holdout.tested) > 0
    for fold in holdout.folds:
        assert not set(groups[fold.train]) & set(groups[fold.test])
        assert cdist(X[fold.train], X[fold.test]).min() > 0
        assert set(labels[fold.train]) == set(labels)


def test_pixels_are_held_out_in_blocks_behind_a_buffer():
    rng = np.random.default_rng(0)
    positions = np.argwhere(np.ones((40, 40)))
    labels = (positions[:, 1] // 20).copy()
    labels[(positions < 3).all(axis=1)] = 2  # one small patch
    X = rng.standard_normal((1600, 2))
    X[::7] = 0  # saturated pixels, all over the scene
    holdout = hold_out(X, labels, rng, positions=positions, block_size=10, buffer=2)
    assert holdout.n_groups == 16 and len(holdout.folds) == 5
    for fold in holdout.folds:
        assert cdist(positions[fold.train], positions[fold.test], "chebyshev").min() == 3
        assert X[fold.test].all()
        assert set(labels[fold.train]) == {0, 1, 2}


@pytest.mark.parametrize("spike", [65535, np.ma.masked])
def test_a_plan_is_unharmed_by_spikes_and_says_what_it_assumed(spike):
    X, y = blobs(100, separation=6)
    spoilt = np.ma.array(X, copy=True)
    spoilt[[4, 200], 1] = spike
    settings = {"groups": np.arange(300) // 2, "random_state": 0, "baselines": ()}
    result = plan(spoilt, y, 0.1, Instrument(snr_db=10), **settings)
    assert result.n_measurements <= 2
    assert result.classifier.sensor_.instrument.noise_variance < 0.2 * X.var(axis=0).mean()
    assert "they are: 4, 200" in " ".join(result.notes)
    assert "No instrument is exact" in " ".join(plan(X, y, 0.1, None, **settings).notes)


def test_a_plan_promises_nothing_that_lies_below_the_noise_floor():
    X, y = blobs(150, 2, separation=0)
    X[:, 0] = 1e-5 * y
    assert not plan(X, y, 0.2, None, random_state=0, max_measurements=2, baselines=()).is_met


@pytest.mark.parametrize("as_model", [False, True])
def test_a_plan_takes_a_prior_of_zero_and_its_classifier_rejects(as_model):
    X, y = blobs(100, separation=6)
    data = (ClassModel.from_samples(X, y), None) if as_model else (X, y)
    result = plan(*data, 0.05, Instrument(snr_db=20), None, 0, priors=[0.5, 0, 0.5], baselines=())
    assert result.n_measurements == 1
    assert 1 not in result.classifier.predict(X)
    assert result.classifier.predict_readings([[1e4]]).tolist() == [-1]
