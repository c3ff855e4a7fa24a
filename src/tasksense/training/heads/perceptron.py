"""A perceptron with two hidden layers, in float32 on BLAS."""

from itertools import pairwise

import numpy as np

from tasksense.core.arrays import Array, Indices
from tasksense.core.jit import kernel
from tasksense.optimise.adam import Adam
from tasksense.rules.perceptron import PerceptronScores
from tasksense.training.recipe import Recipe
from tasksense.training.simulator import Simulator

_LEAST_LOGIT = -30.0  # smaller shares would become subnormal numbers, which are very slow
_FIRST_BIASES = 0.3


class PerceptronHead:
    """`sizes` are those of the readings, the hidden layers and the classes.

    Each layer is (outputs, inputs + 1), with its biases last, and is a view of `parameters`.
    `pruning` shrinks each reading's weights together, so that those of no use reach zero.
    """

    def __init__(self, sizes: tuple[int, ...], parameters: Array, pruning: float, recipe: Recipe) -> None:
        self.sizes, self.parameters, self.pruning, self.recipe = sizes, parameters, pruning, recipe
        self.pace = recipe.perceptron_pace
        self._gradient = np.zeros_like(parameters)
        self._adam = Adam(self._gradient)
        self.layers, self._layer_grads = self._split(parameters), self._split(self._gradient)
        self._inputs: list[Array] = []

    @classmethod
    def random(
        cls, sizes: tuple[int, ...], pruning: float, rng: np.random.Generator, recipe: Recipe
    ) -> "PerceptronHead":
        head = cls(sizes, np.zeros(n_weights(sizes), np.float32), pruning, recipe)
        for layer, width in zip(head.layers, sizes, strict=False):
            layer[:, :-1] = rng.standard_normal((len(layer), width)) / np.sqrt(width + 1)
        head.layers[0][:, -1] = rng.standard_normal(sizes[1]) * _FIRST_BIASES
        return head

    def restarted(self, rng: np.random.Generator) -> "PerceptronHead":
        return self.random(self.sizes, self.pruning, rng, self.recipe)

    def _split(self, flat: Array) -> list[Array]:
        shapes = [(outputs, inputs + 1) for inputs, outputs in pairwise(self.sizes)]
        parts = np.split(flat, np.cumsum(np.prod(shapes, axis=1))[:-1])
        return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]

    def copy(self) -> "PerceptronHead":
        return PerceptronHead(self.sizes, self.parameters.copy(), self.pruning, self.recipe)

    def step(self, batch: Array, labels: Indices, rate: float) -> Array:
        batch_grad, rate = self._backward(self._forward(batch), labels), rate * self.recipe.layer_rate
        self._adam.to_step(self._gradient, rate)
        self.parameters *= np.float32(1 - rate * self.recipe.weight_decay)
        self.parameters += self._gradient
        weights = self.layers[0][:, :-1]
        sizes = np.sqrt(np.einsum("hm,hm->m", weights, weights) / len(weights))
        weights *= np.maximum(1 - np.float32(rate * self.pruning) / (sizes + np.float32(1e-9)), 0)
        return batch_grad

    def _forward(self, batch: Array) -> Array:
        """Logits (L, n). Each layer's input is kept, above a row of ones for the biases."""
        if not self._inputs:
            shapes = ((size + 1, batch.shape[1]) for size in self.sizes[:-1])
            self._inputs = [np.ones(shape, np.float32) for shape in shapes]
            self._input_grads = [np.empty_like(inputs[:-1]) for inputs in self._inputs]
        self._inputs[0][:-1] = batch
        for layer, (inputs, outputs) in zip(self.layers, pairwise(self._inputs), strict=False):
            _rectify(np.matmul(layer, inputs, out=outputs[:-1]).ravel())
        return self.layers[-1] @ self._inputs[-1]

    def _backward(self, logits: Array, labels: Indices) -> Array:
        """Of the summed cross-entropy against smoothed labels."""
        smoothing = self.recipe.label_smoothing
        grad = np.exp(np.maximum(logits - logits.max(axis=0), _LEAST_LOGIT))
        grad /= grad.sum(axis=0)
        grad -= smoothing / len(grad)
        grad[labels, np.arange(len(labels))] -= 1 - smoothing
        for at in reversed(range(len(self.layers))):
            np.matmul(grad, self._inputs[at].T, out=self._layer_grads[at])
            grad = np.matmul(self.layers[at][:, :-1].T, grad, out=self._input_grads[at])
            if at:
                _keep_active(grad.ravel(), self._inputs[at].ravel())
        return grad

    def scores(self, simulator: Simulator) -> PerceptronScores:
        (first, second, last), frame = self.layers, simulator.frame
        return PerceptronScores(
            np.arange(len(last)),
            last[:, -1].astype(float),
            *simulator.class_moments(),
            frame.origin,
            frame.whitener,
            first.T.copy(),
            second.T.copy(),
            last[:, :-1].copy(),
        )


def n_weights(sizes: tuple[int, ...]) -> int:
    return sum((inputs + 1) * outputs for inputs, outputs in pairwise(sizes))


@kernel
def _rectify(values: Array) -> None:
    for i in range(len(values)):
        values[i] = max(values[i], np.float32(0))


@kernel
def _keep_active(gradient: Array, units: Array) -> None:
    for i in range(len(gradient)):
        gradient[i] *= np.float32(units[i] > 0)
