"""Probabilistic sequence kernels: an item's vector is its mean posterior over a reference space, rescaled."""

from collections.abc import Iterable
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from spkver.arrays import Bools, Floats, Ints
from spkver.compiled import compiled
from spkver.gmm.selection import Selected

SMALLEST_CORRELATION = 1e-3  # as a share of the mean, so that a dimension the background never visits stays finite


class Moments(NamedTuple):
    """Sums over frames of the posteriors g and of their squares."""

    sums: Floats  # (2, dim)
    frames: int

    @property
    def mean(self) -> Floats:
        mean: Floats = self.sums[0] / max(self.frames, 1)
        return mean


def component_moments(item: Selected, components: int) -> Moments:
    """UPSK: g is the posterior of each component."""
    index, posteriors = item.components.ravel(), item.posteriors.ravel()
    return Moments(np.array([np.bincount(index, g, components) for g in (posteriors, posteriors**2)]), len(item.frames))


def follows_previous(kept: Floats) -> Bools:
    """For each speech frame, whether the frame before it was kept too. `kept` marks them among all frames."""
    follows: Bools = np.diff(np.flatnonzero(kept), prepend=-2) == 1
    return follows


def best_transitions(item: Selected, follows: Bools, components: int) -> Ints:
    """previous x components + next, for the best components of neighbouring frames."""
    best = item.components[:, 0].astype(np.int64)
    codes: Ints = (best[:-1] * components + best[1:])[follows[1:]]
    return codes


class Transitions:
    """TUPSK: g is the product of two neighbouring frames' posteriors, for chosen pairs of components only."""

    def __init__(self, codes: Ints, components: int) -> None:
        self.codes, self._components = codes, components

    @classmethod
    def most_frequent(cls, seen: Iterable[Ints], components: int, size: int) -> "Transitions":
        counts = np.zeros(components**2, np.int32)
        for codes in seen:
            np.add.at(counts, codes, np.int32(1))
        occurring = np.flatnonzero(counts)
        return cls(occurring[np.argsort(-counts[occurring], kind="stable")[:size]], components)

    @cached_property
    def _dimensions(self) -> Ints:
        """Each pair's dimension. The pairs that are not kept share a spare one, which saves the loop a branch."""
        table = np.full(self._components**2, len(self.codes), np.min_scalar_type(len(self.codes)))
        table[self.codes] = np.arange(len(self.codes))
        return table.reshape(self._components, self._components)

    def moments(self, item: Selected, follows: Bools) -> Moments:
        sums = np.zeros((len(self.codes) + 1, 2))
        _add_transitions(item.components, item.posteriors, follows, self._dimensions, sums)
        return Moments(sums[:-1].T, int(np.count_nonzero(follows[1:])))


@compiled
def _add_transitions(components: Ints, posteriors: Floats, follows: Bools, dimensions: Ints, sums: Floats) -> None:
    for frame in range(1, len(components)):
        if follows[frame]:
            for before in range(components.shape[1]):
                for after in range(components.shape[1]):
                    dimension = dimensions[components[frame - 1, before], components[frame, after]]
                    product = posteriors[frame - 1, before] * posteriors[frame, after]
                    sums[dimension, 0] += product
                    sums[dimension, 1] += product * product


class Scaling(NamedTuple):
    """b = L^(1/2 - p) g^p, taken from the background's b. With p = 1 this is the paper's L^(-1/2) g.

    The shift changes no SVM's decisions. It keeps float32 kernels exact, and makes an empty item a zero vector.
    """

    correlation: Floats  # L: the diagonal of the correlation matrix of g over background frames
    background_mean: Floats
    power: float  # p

    @classmethod
    def from_background(cls, items: Iterable[Moments], power: float) -> "Scaling":
        total = reduce(lambda first, second: Moments(first.sums + second.sums, first.frames + second.frames), items)
        mean, correlation = total.sums / max(total.frames, 1)
        return cls(mean, mean.astype(np.float32), power).with_correlation(correlation)

    def with_correlation(self, correlation: Floats) -> "Scaling":
        floor = SMALLEST_CORRELATION * (correlation.mean() or 1)
        return self._replace(correlation=np.maximum(correlation, floor).astype(np.float32))

    @property
    def factors(self) -> Floats:
        return self.correlation ** (0.5 - self.power)

    def joined(self) -> "Scaling":
        """For the space of the target's Gaussians and the UBM's, which share each posterior about equally."""
        return Scaling(np.tile(self.correlation, 2) / 4, np.tile(self.background_mean, 2) / 2, self.power)

    def __call__(self, mean_posteriors: Floats, in_place: bool = False) -> Floats:
        """Along the last axis."""
        empty, vectors = ~mean_posteriors.any(axis=-1), mean_posteriors.astype(np.float32, copy=not in_place)
        if self.power != 1:
            vectors **= self.power
        vectors -= self.background_mean**self.power
        vectors *= self.factors
        vectors[empty] = 0
        return vectors
