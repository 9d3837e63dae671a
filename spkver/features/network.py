"""A time-delay neural network with several softmax outputs, and its training by Adam.

Arrays are (units, frames), so that every step works on long rows however narrow a layer is.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spkver.arrays import Floats, Ints, blocks

LEARNING_RATE = 3e-3
WEIGHT_DECAY = 0.05
MOMENTUM, SQUARE_MOMENTUM = 0.9, 0.99
BLOCK_FRAMES = 2048
UNLABELLED = -1


def _spliced(inputs: Floats, offsets: Sequence[int]) -> Floats:
    """(offsets x units, frames) for the frames that have all their context."""
    frames = inputs.shape[1] - (offsets[-1] - offsets[0])
    parts = [inputs[:, offset - offsets[0] :][:, :frames] for offset in offsets]
    return np.concatenate(parts) if len(parts) > 1 else inputs


@dataclass
class Network:
    weights: list[Floats]  # (offsets x inputs, outputs)
    biases: list[Floats]
    contexts: Sequence[Sequence[int]]  # for each layer, the offsets of the frames that it reads: rising and symmetric

    @classmethod
    def random(cls, sizes: Sequence[int], contexts: Sequence[Sequence[int]], rng: "np.random.Generator") -> "Network":
        shapes = [
            (len(offsets) * below, size) for (below, size), offsets in zip(pairwise(sizes), contexts, strict=True)
        ]
        weights = [rng.normal(0, np.sqrt(1.5 / shape[0]), shape).astype(np.float32) for shape in shapes]
        return cls(weights, [np.zeros(size, np.float32) for size in sizes[1:]], contexts)

    @classmethod
    def of_arrays(cls, arrays: Mapping[str, NDArray[Any]], contexts: Sequence[Sequence[int]]) -> "Network":
        weights, biases = (
            [arrays[f"{kind}{layer}"].astype(np.float32) for layer in range(len(contexts))]
            for kind in ("weights", "biases")
        )
        return cls(weights, biases, contexts)

    @property
    def arrays(self) -> dict[str, NDArray[np.float16]]:
        """For a model file. Half precision changes no accuracy, and halves the file."""
        kinds = {"weights": self.weights, "biases": self.biases}
        return {f"{kind}{n}": part.astype(np.float16) for kind, parts in kinds.items() for n, part in enumerate(parts)}

    @property
    def reach(self) -> int:
        """How many frames on each side an output depends on."""
        return sum(offsets[-1] for offsets in self.contexts)

    def padded(self, inputs: Floats) -> Floats:
        return np.concatenate([inputs[:, :1].repeat(self.reach, 1), inputs, inputs[:, -1:].repeat(self.reach, 1)], 1)

    def _layers(self, inputs: Floats) -> Iterator[tuple[Floats, Floats]]:
        """What each layer reads, and its activations. The last has no ReLU."""
        for layer, (weights, biases, offsets) in enumerate(zip(self.weights, self.biases, self.contexts, strict=True)):
            read = _spliced(inputs, offsets)
            inputs = weights.T @ read
            inputs += biases[:, None]
            yield read, np.maximum(inputs, 0, out=inputs) if layer < len(self.weights) - 1 else inputs

    def __call__(self, inputs: Floats) -> Floats:
        """(outputs, frames). The first and last frames stand for those beyond the ends."""
        padded, outputs = self.padded(inputs), np.empty((len(self.biases[-1]), inputs.shape[1]), np.float32)
        for block in blocks(inputs.shape[1], BLOCK_FRAMES):
            for _, activations in self._layers(padded[:, block.start : block.stop + 2 * self.reach]):
                last = activations
            outputs[:, block] = last
        return outputs

    def gradients(self, inputs: Floats, labels: Ints, groups: Sequence[slice]) -> tuple[float, list[Floats]]:
        """The mean cross entropy, summed over the `groups` of outputs, and its gradients by weights and then biases.

        `labels` is (groups, frames). Frames that are UNLABELLED or within `reach` of an end serve only as context.
        """
        read, activations = zip(*self._layers(inputs), strict=True)
        labels = labels[:, self.reach : labels.shape[1] - self.reach]
        outputs, error, known = activations[-1], np.zeros_like(activations[-1]), labels[0] != UNLABELLED
        loss, frames, share = 0.0, np.arange(len(known)), (known / max(known.sum(), 1)).astype(error.dtype)
        for group, right in zip(groups, labels, strict=True):
            chances = np.exp(np.maximum(outputs[group] - outputs[group].max(axis=0), -20))  # denormals are slow
            chances /= chances.sum(axis=0)
            loss -= float(np.log(chances[right, frames]) @ share)
            chances[right, frames] -= 1
            error[group] = chances * share
        by_weights, by_biases = [], []
        for layer in reversed(range(len(self.weights))):
            by_weights.append(read[layer] @ error.T)
            by_biases.append(error.sum(axis=1))
            if layer:
                offsets, below = self.contexts[layer], activations[layer - 1]
                parts, error = np.split(self.weights[layer] @ error, len(offsets)), np.zeros_like(below)
                for offset, part in zip(offsets, parts, strict=True):
                    error[:, offset - offsets[0] :][:, : part.shape[1]] += part
                error *= below > 0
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
