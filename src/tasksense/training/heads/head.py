"""What the trainer needs of a classifier."""

from typing import Protocol, Self

from tasksense.core.arrays import Array, Indices
from tasksense.rules.scores import Scores
from tasksense.training.simulator import Frame


class Head(Protocol):
    """A classifier in training, on whitened readings."""

    def copy(self) -> Self:
        """With the same parameters, and a fresh optimiser."""

    def step(self, batch: Array, labels: Indices, rate: float) -> Array:
        """Learn from float32 whitened readings (M, n), and return the loss's gradient in them."""

    def scores(self, frame: Frame) -> Scores:
        """The classifier as it stands, on the raw readings that `frame` whitens."""
