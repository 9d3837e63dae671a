"""Means-only MAP adaptation, and what an adapted model makes of frames whose top components are known.

Moving a mean by d changes that component's log-likelihood by x.(d/var) - (mean + d/2).(d/var), which is linear in x.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from spkver.arrays import Floats, Ints
from spkver.gmm.compiled import compiled, dot_rows, exp_nonpositive
from spkver.gmm.model import Gmm
from spkver.gmm.selection import Selected

BLOCK_FRAMES = 512


def centered_statistics(gmm: Gmm, items: Iterable[Selected]) -> tuple[Floats, Floats]:
    """Soft counts (components,), and sums of frames about each component's mean (components, dim)."""
    counts, sums = np.zeros(gmm.size), np.zeros((gmm.size, gmm.dim))
    for item in items:
        _add_statistics(item.frames, item.components, item.posteriors, counts, sums)
    return counts, sums - counts[:, None] * gmm.means


@compiled
def _add_statistics(frames: Floats, components: Ints, posteriors: Floats, counts: Floats, sums: Floats) -> None:
    for frame in range(len(frames)):
        for rank in range(components.shape[1]):
            component, posterior = components[frame, rank], posteriors[frame, rank]
            counts[component] += posterior
            for axis in range(frames.shape[1]):
                sums[component, axis] += posterior * frames[frame, axis]


def mean_shifts(gmm: Gmm, items: Iterable[Selected], relevance: float) -> Floats:
    """How far MAP adaptation to `items` moves each mean: (components, dim)."""
    counts, sums = centered_statistics(gmm, items)
    return (sums / (counts[:, None] + relevance)).astype(np.float32)


def supervector(gmm: Gmm, item: Selected, relevance: float) -> Floats:
    """The mean shifts, scaled so that the squared distance of two items bounds their models' divergence."""
    scaled: Floats = mean_shifts(gmm, [item], relevance) * np.sqrt(gmm.weights[:, None] / gmm.variances)
    return scaled.ravel()


class Target(NamedTuple):
    """An adapted model, as the linear change of each component's log-likelihood."""

    slopes: Floats  # (components, dim)
    offsets: Floats  # (components,)

    @classmethod
    def from_shifts(cls, gmm: Gmm, shifts: Floats) -> "Target":
        slopes = shifts / gmm.variances
        return cls(slopes.astype(np.float32), -np.vecdot(gmm.means + shifts / 2, slopes).astype(np.float32))

    def log_likelihood_ratio(self, item: Selected) -> float:
        """The mean over frames, against the UBM; 0 for an item with no frames."""
        return self._evaluate(item, np.zeros(0)) / max(len(item.frames), 1)

    def mean_posteriors(self, item: Selected) -> Floats:
        """(components,): the mean over frames of this model's posteriors."""
        sums = np.zeros(len(self.offsets))
        self._evaluate(item, sums)
        return sums / max(len(item.frames), 1)

    def _evaluate(self, item: Selected, posterior_sums: Floats) -> float:
        # Numba knows a tuple's length when it compiles, and so unrolls the loops over dimensions and ranks.
        axes, ranks = (0,) * self.slopes.shape[1], (0,) * item.components.shape[1]
        frames = np.ascontiguousarray(item.frames, np.float32)
        return _evaluate(frames, item.components, item.log_posteriors, *self, posterior_sums, axes, ranks)


@compiled
def _evaluate(
    frames: Floats,
    components: Ints,
    log_posteriors: Floats,
    slopes: Floats,
    offsets: Floats,
    posterior_sums: Floats,
    axes: tuple[int, ...],
    ranks: tuple[int, ...],
) -> float:
    """The summed log-likelihood ratio or, if `posterior_sums` is not empty, the posteriors added to it."""
    top = len(ranks)
    values = np.empty((top, BLOCK_FRAMES), np.float32)
    peaks, totals = np.empty(BLOCK_FRAMES, np.float32), np.empty(BLOCK_FRAMES, np.float32)
    ratio = 0.0
    for start in range(0, len(frames), BLOCK_FRAMES):
        block, chosen, priors = frames[start:], components[start:], log_posteriors[start:]
        count = min(BLOCK_FRAMES, len(block))
        for frame in range(count):
            for rank in range(top):
                component = np.uint32(chosen[frame, rank])
                change = dot_rows(slopes, component, block, frame, axes) + offsets[component]
                values[rank, frame] = priors[frame, rank] + change
        for frame in range(count):
            peak, total = values[0, frame], np.float32(0)
            for rank in range(1, top):
                peak = max(peak, values[rank, frame])
            for rank in range(top):
                values[rank, frame] = exp_nonpositive(values[rank, frame] - peak)
                total += values[rank, frame]
            peaks[frame], totals[frame] = peak, total
        if len(posterior_sums):
            for frame in range(count):
                for rank in range(top):
                    posterior_sums[np.uint32(chosen[frame, rank])] += values[rank, frame] / totals[frame]
            continue
        # Totals lie between 1 and `top`, so a product of many needs only one logarithm.
        for run in range(0, count, 64):
            product, summed = 1.0, 0.0
            run_totals, run_peaks = totals[run:count], peaks[run:count]
            for frame in range(min(64, len(run_totals))):
                product *= run_totals[frame]
                summed += run_peaks[frame]
            ratio += summed + np.log(product)
    return ratio
