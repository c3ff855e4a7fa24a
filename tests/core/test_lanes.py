"""Lanes rest on Numba's internals, so each operation is held against NumPy's."""

import numba
import numpy as np
import pytest

from tasksense.core.lanes import WIDTH, exp, load, log, maximum, repeat, sqrt, store, total


@numba.njit
def every_operation(given, out):
    a, b = load(given, (1, 0)), load(given, (0, 1))
    store(out, 0, a + b * 2 - 1 / b)
    store(out, 1, maximum(a, b))
    store(out, 2, exp(a * 20))
    store(out, 3, log(b * b) + sqrt(a * a))
    store(out, 4, repeat(total(a)))
    store(out, (5, 3), load(given, (1, 1, 7)))


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 2e-5), (np.float64, 1e-13)])
def test_lanes_compute_what_numpy_does(dtype, tolerance):
    given = np.random.default_rng(0).uniform(-3.9, 3.9, (2, 2, WIDTH)).astype(dtype)
    out, a, b = np.zeros((6, WIDTH), dtype), given[1, 0], given[0, 1]
    every_operation(given, out)
    expected = [a + b * 2 - 1 / b, np.maximum(a, b), np.exp(a * 20), np.log(b * b) + np.abs(a)]
    expected += [np.full(WIDTH, a.sum()), given[1, 1, 7] * (np.arange(WIDTH) == 3)]
    np.testing.assert_allclose(out, expected, rtol=tolerance)
