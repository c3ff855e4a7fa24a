"""Two photon counts, of which one is taken from the other."""

from dataclasses import dataclass

import numpy as np

from tasksense.core.arrays import Array, Indices
from tasksense.hardware.detectors.counter import Counter
from tasksense.rules.scores import Scores
from tasksense.rules.skellam import MOST_PRODUCT, SkellamScores

_MOST_COMPONENTS = 500  # each costs a series


@dataclass(frozen=True)
class Difference(Counter):
    """The count under a pattern's positive entries, less that under its negative ones."""

    is_differential = True
    sides = (1, -1)

    def _scores_at(
        self, owners: Indices, weights: Array, rates: Array, variances: Array
    ) -> Scores | None:
        # Dark counts and read noise widen a difference as more counts on both sides would.
        both = np.maximum(variances, np.abs(rates))
        plus, minus = (both + rates) / 2, (both - rates) / 2
        if (plus * minus).max() > MOST_PRODUCT or len(rates) > _MOST_COMPONENTS:
            return None
        return SkellamScores.of(owners, weights, plus, minus)
