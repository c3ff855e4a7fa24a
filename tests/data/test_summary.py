from functools import reduce

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tasksense.data import summary as summary_module
from tasksense.data.splits import independent_groups, stratified_folds
from tasksense.data.summary import Summary

quick = settings(max_examples=25, deadline=None, derandomize=True)


@given(st.integers(0, 999), st.sets(st.integers(1, 199), max_size=5))
@quick
def test_merged_parts_equal_the_whole_even_when_the_sample_overflows(seed, cuts):
    rng = np.random.default_rng(seed)
    X, y = 1e4 + rng.normal(size=(200, 4)), rng.permutation(np.repeat([0, 1, 2], [150, 45, 5]))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(summary_module, "MOST_ROWS", 65)
        whole = Summary.of(X, y, 3).detached()
        parts = np.split(rng.permutation(200), sorted(cuts))
        merged = reduce(
            Summary.merged, [Summary.of(X[rows], y[rows], 3).detached() for rows in parts]
        )
    assert np.bincount(merged.labels).tolist() == [30, 30, 5]
    np.testing.assert_array_equal(merged.source, whole.source)
    for label in range(3):
        own, statistics = X[y == label], merged.statistics
        np.testing.assert_allclose(statistics.means[label], own.mean(axis=0), rtol=1e-13)
        np.testing.assert_allclose(statistics.squares[label], own.var(axis=0) * len(own), rtol=1e-9)


@given(st.integers(0, 999), st.integers(2, 6))
@quick
def test_folds_keep_groups_and_copies_together_and_every_class_in_training(seed, n_folds):
    rng = np.random.default_rng(seed)
    X, given_groups = rng.normal(size=(40, 3))[rng.integers(40, size=50)], rng.integers(45, size=50)
    labels = np.unique(rng.geometric(0.4, 50), return_inverse=True)[1]
    folds = stratified_folds(labels, independent_groups(X, given_groups), n_folds, rng)
    related = (given_groups[:, None] == given_groups) | (X[:, None] == X).all(axis=2)
    assert (folds[:, None] == folds)[related].all()
    assert all(set(labels[folds != fold]) == set(labels) for fold in range(n_folds))


def test_rows_that_differ_only_in_sign_or_order_are_not_copies():
    X = np.array([[1, 1, 0], [-1, -1, 0], [0, 1, 1], [1, 1, -0.0], [2, 2, 0]])
    assert independent_groups(X).tolist() == [0, 1, 2, 0, 3]
