"""Means-only MAP adaptation."""

from collections.abc import Iterable

import numpy as np

from spkver.arrays import Floats, Ints
from spkver.compiled import compiled
from spkver.gmm.model import Gmm
from spkver.gmm.selection import Selected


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
