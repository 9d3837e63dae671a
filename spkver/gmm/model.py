"""The diagonal Gaussian mixture."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from spkver.arrays import Floats

GROUP = 64  # components come in padded groups of this many, so that the compiled loops have no remainders
IMPOSSIBLE = -1e30  # the log-likelihood of a padding component
CACHE_LINE = 16  # float32 values


def aligned_zeros(*shape: int) -> Floats:
    """They start a cache line, so that no vector of them straddles two."""
    buffer = np.zeros(math.prod(shape) + CACHE_LINE, np.float32)
    start = -(buffer.ctypes.data // buffer.itemsize) % CACHE_LINE
    return buffer[start : start + math.prod(shape)].reshape(shape)


@dataclass(frozen=True)
class Gmm:
    weights: Floats  # (components,)
    means: Floats  # (components, dim)
    variances: Floats  # (components, dim)

    @property
    def size(self) -> int:
        return len(self.weights)

    @property
    def padded_size(self) -> int:
        return -(-self.size // GROUP) * GROUP

    @property
    def dim(self) -> int:
        return int(self.means.shape[1])

    @cached_property
    def center(self) -> Floats:
        """Frames are taken relative to this, or float32 would lose features that lie far from zero."""
        return (self.weights @ self.means).astype(np.float32)

    def constants(self, center: Floats | float = 0) -> Floats:
        """log w_i p_i(center) for each component."""
        terms = np.log(2 * np.pi * self.variances) + (self.means - center) ** 2 / self.variances
        constants: Floats = np.log(self.weights) - 0.5 * terms.sum(axis=1)
        return constants

    @cached_property
    def coefficients(self) -> Floats:
        """A `component_table` of 2 dim + 1 rows. Times [x, x^2, 1], with x from the center, it gives log w_i p_i(x)."""
        table = self.component_table(2 * self.dim + 1)
        table[-1] = IMPOSSIBLE
        linear, square = (self.means - self.center) / self.variances, -0.5 / self.variances
        table[:, : self.size] = np.vstack([linear.T, square.T, self.constants(self.center)])
        return table

    def component_table(self, rows: int) -> Floats:
        """Zeros, with a column for each component and some more.

        Rows are an odd number of cache lines long, or a whole column would fall into one set of the cache.
        """
        return aligned_zeros(rows, self.padded_size + CACHE_LINE)
