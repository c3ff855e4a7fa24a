"""Adam (Kingma and Ba, 2015), for the patterns and for every head."""

import numpy as np

from tasksense.core.arrays import Array, Indices
from tasksense.core.jit import kernel

_FIRST_RATE, _SECOND_RATE = 0.1, 0.01  # how quickly each moment forgets
_NO_BLOCKS = np.empty(0, np.intp)


class Adam:
    """For flat arrays like `example`.

    With `ends`, the entries between each two share one scale, which keeps their gradient's shape.
    """

    def __init__(self, example: Array, ends: Indices = _NO_BLOCKS) -> None:
        self._ends, self._count = ends, 0
        self._first = np.zeros_like(example)
        self._second = np.zeros(len(ends) - 1 if len(ends) else len(example), example.dtype)

    def to_step(self, gradient: Array, rate: float) -> None:
        """Replace `gradient` by the step, whose entries are about `rate` in size."""
        self._count += 1
        bias = (1 - (1 - _SECOND_RATE) ** self._count) ** 0.5 / (
            1 - (1 - _FIRST_RATE) ** self._count
        )
        rates = np.array([-rate * bias, _FIRST_RATE, _SECOND_RATE, 1e-12], gradient.dtype)
        _to_step(gradient, self._first, self._second, self._ends, rates)


@kernel
def _to_step(gradient: Array, first: Array, second: Array, ends: Indices, rates: Array) -> None:
    size, first_rate, second_rate, least = rates[0], rates[1], rates[2], rates[3]
    for i in range(len(gradient)):
        first[i] += first_rate * (gradient[i] - first[i])
    for i in range(0 if len(ends) else len(gradient)):
        second[i] += second_rate * (gradient[i] * gradient[i] + least - second[i])
        gradient[i] = size * first[i] / np.sqrt(second[i])
    for block in range(len(ends) - 1):
        start, stop, squares = np.uintp(ends[block]), np.uintp(ends[block + 1]), 0.0
        for i in range(start, stop):
            squares += gradient[i] ** 2
        second[block] += second_rate * (squares / (stop - start) - second[block])
        scale = size / np.sqrt(second[block] + 1e-100)
        for i in range(start, stop):
            gradient[i] = scale * first[i]
