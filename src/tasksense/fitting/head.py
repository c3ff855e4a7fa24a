"""A Gaussian mixture classifier in training, on readings whitened by a `Frame`."""

from dataclasses import dataclass

import numpy as np

from tasksense.core.arrays import Array, Indices
from tasksense.core.components import ComponentScores
from tasksense.core.linalg import invert_lower, log_diagonal
from tasksense.fitting import head_kernel as compiled
from tasksense.fitting.clusters import Mixture

PATIENCE = 0.02  # the loss is -log(p + PATIENCE), so that hopeless signals do not steer
ANCHOR = 0.02
RATE = 0.03


@dataclass(frozen=True, eq=False)
class Frame:
    """Whitened readings are whitener @ (reading - origin); the whitener is lower triangular."""

    origin: Array
    whitener: Array


def rate_schedule(n_steps: int) -> Array:
    """A short rise, a plateau, and a long fall to zero."""
    steps = np.arange(n_steps)
    return np.minimum((steps + 1) / 10, 1) * np.minimum(1, 1.5 * (1 - steps / max(n_steps, 1)))


class Head:
    """The parameters of `head_kernel`, with Adam's state."""

    def __init__(self, owners: Indices, maps: Array, logits: Array) -> None:
        self.owners, self.maps, self.logits = owners, maps, logits
        self._gradient, self._first, self._second = np.zeros((3, maps.size + len(maps)), np.float32)
        self._n_steps = 0

    @classmethod
    def of(cls, mixture: Mixture) -> "Head":
        whiteners = invert_lower(np.linalg.cholesky(mixture.covariances))
        maps = np.concatenate([-whiteners @ mixture.means[:, :, None], whiteners], axis=2)
        return cls(
            mixture.owners, maps.astype(np.float32), np.log(mixture.weights, dtype=np.float32)
        )

    def copy(self) -> "Head":
        return Head(self.owners, self.maps.copy(), self.logits.copy())

    def step(self, batch: Array, labels: Indices, rate: float) -> Array:
        """Learn from float32 whitened readings (M, n); return the loss's gradient in them."""
        in_maps = self._gradient[: self.maps.size].reshape(self.maps.shape)
        in_logits = self._gradient[self.maps.size :]
        tiles = batch.reshape(len(batch), -1, compiled.WIDTH)
        in_tiles = np.empty_like(tiles)
        compiled.loss_and_gradients(
            self.maps,
            self.logits,
            self.owners,
            tiles,
            labels,
            PATIENCE,
            ANCHOR,
            in_maps,
            in_logits,
            in_tiles,
        )
        self._n_steps += 1
        compiled.adam_step(self._gradient, self._first, self._second, self._n_steps, rate * RATE)
        compiled.move_components(self.maps, in_maps)
        self.logits += in_logits
        return in_tiles.reshape(batch.shape)

    def scores(self, frame: Frame) -> ComponentScores:
        """The classifier on raw readings."""
        maps = self.maps.astype(float)
        whiteners = np.tril(maps[:, :, 1:] @ frame.whitener)
        centres = frame.origin - (invert_lower(whiteners) @ maps[:, :, :1])[:, :, 0]
        offsets = self.logits + log_diagonal(maps[:, :, 1:])
        return ComponentScores(self.owners, offsets, centres, whiteners)
