"""The total variability model: an item's means are the UBM's plus T w, and its i-vector is the posterior mean of w."""

from functools import cached_property

import numpy as np

from spkver.arrays import Floats, blocks
from spkver.gmm.adaptation import centered_statistics
from spkver.gmm.model import Gmm
from spkver.gmm.selection import Selected
from spkver.kernels.principal import principal_directions
from spkver.threads import ordered_map

BLOCK_ITEMS = 256
BLOCK_COMPONENTS = 32
START_RELEVANCE = 4
RIDGE = 1e-3  # keeps the update of a component that saw no frames solvable


def whitened_statistics(gmm: Gmm, item: Selected, frame_weight: float) -> tuple[Floats, Floats]:
    """Counts (components,) and centred sums in units of standard deviations (components x dim,).

    Neighbouring frames are far from independent, so each counts only `frame_weight`.
    """
    counts, sums = centered_statistics(gmm, [item])
    return (frame_weight * counts).astype(np.float32), (frame_weight * sums / np.sqrt(gmm.variances)).astype(
        np.float32
    ).ravel()


class Extractor:
    def __init__(self, loadings: Floats) -> None:
        self.loadings = np.ascontiguousarray(loadings, np.float32)  # T: (components, dim, rank)
        self.rank = rank = loadings.shape[2]
        # Symmetric matrices are kept as their lower triangles, which halves the two largest products.
        rows, columns = np.tril_indices(rank)
        self._pack = rows * rank + columns
        self._unpack = np.empty((rank, rank), np.intp)
        self._unpack[rows, columns] = self._unpack[columns, rows] = np.arange(len(rows))

    @cached_property
    def _component_precisions(self) -> Floats:
        return np.array([(loading.T @ loading).take(self._pack) for loading in self.loadings])

    def _posteriors(self, counts: Floats, sums: Floats) -> tuple[Floats, Floats]:
        """The packed precisions of w without the prior's, and the precision-weighted means."""
        return counts @ self._component_precisions, sums @ self.loadings.reshape(-1, self.rank)

    def _full(self, packed: Floats, ridge: float = 1) -> Floats:
        return packed.take(self._unpack) + ridge * np.eye(self.rank)

    def extract(self, counts: Floats, sums: Floats) -> Floats:
        """(items, rank), from rows of `whitened_statistics`."""
        pairs = zip(*self._posteriors(counts, sums), strict=True)
        return np.array([np.linalg.solve(self._full(precision), linear) for precision, linear in pairs], np.float32)

    def updated(self, counts: Floats, sums: Floats) -> "Extractor":
        """One EM step, ending with the rescaling that gives w unit covariance again."""
        components, dim, rank = self.loadings.shape

        def expect(block: slice) -> tuple[Floats, Floats, Floats]:
            moments, means = self._posteriors(counts[block], sums[block])
            for moment, mean in zip(moments, means, strict=True):
                covariance = np.linalg.inv(self._full(moment))
                mean[:] = covariance @ mean
                moment[:] = (covariance + np.outer(mean, mean)).take(self._pack)
            return means, counts[block].T @ moments, moments.sum(axis=0)

        means, weighted, total = [], np.zeros_like(self._component_precisions), np.zeros(len(self._pack))
        for block_means, block_weighted, block_total in ordered_map(expect, blocks(len(counts), BLOCK_ITEMS)):
            means.append(block_means)
            weighted += block_weighted
            total += block_total
        ivectors, rescaling = np.vstack(means), np.linalg.cholesky(self._full(total / len(counts), 0))

        def maximize(block: slice) -> Floats:
            linear = (ivectors.T @ sums[:, block.start * dim : block.stop * dim]).reshape(rank, -1, dim)
            pairs = zip(weighted[block], linear.swapaxes(0, 1), strict=True)
            return np.array(
                [np.linalg.solve(self._full(moment, RIDGE), right).T @ rescaling for moment, right in pairs]
            )

        return Extractor(np.vstack(list(ordered_map(maximize, blocks(components, BLOCK_COMPONENTS)))))


def initial_extractor(counts: Floats, sums: Floats, rank: int, frame_weight: float, seed: int) -> Extractor:
    """The principal directions of the items' MAP supervectors, from which EM needs few steps."""
    components = counts.shape[1]
    weights = np.sqrt(counts.mean(axis=0) + RIDGE)[:, None]
    scales = weights / (counts[:, :, None] + np.float32(START_RELEVANCE * frame_weight))
    by_component = sums.reshape(len(sums), components, -1)
    by_component *= scales  # in place and undone below, since a copy would double the memory
    energies, directions = principal_directions(sums, rank, seed)
    by_component /= scales
    return Extractor(
        (directions * np.sqrt(energies / len(sums))).reshape(components, -1, len(energies)) / weights[:, None]
    )
