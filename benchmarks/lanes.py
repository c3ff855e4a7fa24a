"""The scoring kernels, which use `core/lanes.py`, beside the same sums in plain Numba."""

import numpy as np
from harness import best_time, duration, heading, parse, parser_for, row

from tasksense.core.jit import kernel
from tasksense.core.lanes import WIDTH
from tasksense.rules.components import ComponentScores
from tasksense.rules.components_kernel import _score_components
from tasksense.rules.perceptron_kernel import _layer, in_panels


@kernel
def plain_components(tile, table, scores, residuals):
    for k in range(len(table)):
        scores[k], at = table[k, 0], 1
        for i in range(len(tile)):
            residuals[:] = table[k, at]
            for j in range(i + 1):
                weight = table[k, at + 1 + j]
                for lane in range(WIDTH):
                    residuals[lane] += weight * tile[j, lane]
            for lane in range(WIDTH):
                scores[k, lane] -= residuals[lane] ** 2
            at += i + 2


@kernel
def plain_layer(inputs, weights, outputs):
    for at in range(len(inputs)):
        sums = outputs[at]
        sums[:] = weights[-1]
        for i in range(inputs.shape[1]):
            value, own = inputs[at, i], weights[i]
            for unit in range(len(sums)):
                sums[unit] += value * own[unit]
        for unit in range(len(sums)):
            sums[unit] = max(sums[unit], np.float32(0))


def compare(name, with_lanes, without, results) -> None:
    own, plain = (best_time(work, 0.1, 200) for work in (with_lanes, without))
    np.testing.assert_allclose(*results, rtol=1e-3, atol=1e-3)
    row(name, duration(own), f"{plain / own:.1f}")


if __name__ == "__main__":
    parse(parser_for(__doc__))
    rng = np.random.default_rng(0)
    heading("One tile of readings", "Kernel", "Time", "Plain Numba's / that")
    roots = np.tril(rng.normal(size=(60, 8, 8))) / 9 + np.eye(8)
    mixtures = ComponentScores.gaussian(np.arange(60), np.ones(60), roots[:, -1], roots)
    given, scores = (rng.normal(size=(8, WIDTH)), mixtures.table[1]), np.empty((2, 60, WIDTH))
    room = np.empty(WIDTH)
    inputs, weights = (rng.standard_normal(s, np.float32) for s in [(WIDTH, 384), (385, 128)])
    panels, units = in_panels(weights), np.empty((2, WIDTH, 128), np.float32)
    compare(
        "60 Gaussians, M = 8",
        lambda: _score_components(*given, scores[0]),
        lambda: plain_components(*given, scores[1], room),
        scores,
    )
    compare(
        "A layer of 384 by 128",
        lambda: _layer(inputs, WIDTH, panels, 0.0, units[0]),
        lambda: plain_layer(inputs, weights, units[1]),
        units,
    )
