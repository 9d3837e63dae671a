"""A multilayer perceptron with several softmax outputs, and its training by Adam."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from spkver.arrays import Floats, Ints

LEARNING_RATE = 2e-3
WEIGHT_DECAY = 0.2
DROPOUT = 0.1
MOMENTUM, SQUARE_MOMENTUM = 0.9, 0.99


@dataclass
class Network:
    weights: list[Floats]
    biases: list[Floats]

    @classmethod
    def random(cls, sizes: Sequence[int], rng: np.random.Generator) -> "Network":
        weights = [
            rng.normal(0, np.sqrt(1 / fan_in), (fan_in, size)).astype(np.float32) for fan_in, size in pairwise(sizes)
        ]
        return cls(weights, [np.zeros(size, np.float32) for size in sizes[1:]])

    def dropout_masks(self, rows: int, rng: np.random.Generator) -> list[Floats]:
        """For each hidden layer, factors with a mean of 1 that silence a random share of its units."""
        kept = (rng.random((rows, len(biases)), np.float32) >= DROPOUT for biases in self.biases[:-1])
        return [mask * np.float32(1 / (1 - DROPOUT)) for mask in kept]

    def layers(self, inputs: Floats, masks: Sequence[Floats] = ()) -> Iterator[Floats]:
        """Each layer's activations. The last has no ReLU."""
        for layer, (weights, biases) in enumerate(zip(self.weights, self.biases, strict=True)):
            inputs = inputs @ weights
            inputs += biases
            if layer < len(masks):
                inputs *= masks[layer]
            yield np.maximum(inputs, 0, out=inputs) if layer < len(self.weights) - 1 else inputs

    def __call__(self, inputs: Floats) -> Floats:
        *_, outputs = self.layers(inputs)
        return outputs

    def gradients(
        self, inputs: Floats, labels: Ints, groups: Sequence[slice], masks: Sequence[Floats]
    ) -> tuple[float, list[Floats]]:
        """The mean cross entropy, summed over the `groups` of outputs, and its gradients by weights and then biases.

        `labels` has a column for each group.
        """
        *below, error = [inputs, *self.layers(inputs, masks)]
        loss, rows = 0.0, np.arange(len(inputs))
        for group, right in zip(groups, labels.T, strict=True):
            shares = np.exp(error[:, group] - error[:, group].max(axis=1, keepdims=True))
            shares /= shares.sum(axis=1, keepdims=True)
            loss -= float(np.log(shares[rows, right] + 1e-30).mean())
            shares[rows, right] -= 1
            error[:, group] = np.where(np.abs(shares) > 1e-9, shares, 0) / len(inputs)  # denormals are slow
        by_weights, by_biases = [], []
        for layer in reversed(range(len(self.weights))):
            by_weights.append(below[layer].T @ error)
            by_biases.append(error.sum(axis=0))
            if layer:
                error = error @ self.weights[layer].T
                error *= masks[layer - 1] * (below[layer] > 0)
        return loss, by_weights[::-1] + by_biases[::-1]


class Adam:
    """With weight decay, and a rate that rises quickly and then falls in a straight line to zero at `steps`."""

    def __init__(self, network: Network, steps: int) -> None:
        self._parameters = network.weights + network.biases
        self._means = [np.zeros_like(parameter) for parameter in self._parameters]
        self._squares = [np.zeros_like(parameter) for parameter in self._parameters]
        self._steps, self._done = steps, 0

    def step(self, gradients: Sequence[Floats]) -> None:
        self._done += 1
        rate = LEARNING_RATE * min(50 * self._done / self._steps, 1 - (self._done - 1) / self._steps)
        for parameter, mean, square, gradient in zip(
            self._parameters, self._means, self._squares, gradients, strict=True
        ):
            mean += (1 - MOMENTUM) * (gradient + 1e-15 - mean)  # the tiny terms keep a dead unit's sums from denormals
            square += (1 - SQUARE_MOMENTUM) * (gradient * gradient + 1e-16 - square)
            parameter *= 1 - rate * WEIGHT_DECAY
            parameter -= rate * mean / np.sqrt(square)
