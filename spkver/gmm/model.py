"""The diagonal Gaussian mixture."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from spkver.arrays import Floats, blocks

LANES = 64  # components come in padded groups of this many, so that the compiled loops have no remainders
IMPOSSIBLE = -1e30  # the log-likelihood of a padding component
SMALL_PRODUCT = 10**6  # up to so many multiplications OpenBLAS copies neither matrix, and is a third faster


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
        return -(-self.size // LANES) * LANES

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
    def _coefficients(self) -> Floats:
        """(groups, 2 dim + 1, LANES), by which a frame's powers give log w_i p_i(x)."""
        coefficients = np.zeros((2 * self.dim + 1, self.padded_size), np.float32)
        coefficients[-1] = IMPOSSIBLE
        linear, square = (self.means - self.center) / self.variances, -0.5 / self.variances
        coefficients[:, : self.size] = np.vstack([linear.T, square.T, self.constants(self.center)])
        return np.ascontiguousarray(coefficients.reshape(len(coefficients), -1, LANES).swapaxes(0, 1))

    def log_likelihoods(self, frames: Floats) -> Iterator[tuple[slice, Floats, Floats]]:
        """For one block of frames after another: its rows, its powers, and log w_i p_i(x) as (groups, frames, LANES).

        A frame's powers are [x, x^2, 1], with x taken from the center. The next block overwrites the likelihoods.
        """
        groups, terms, _ = self._coefficients.shape
        # An odd size keeps one frame's groups from all falling into the same set of the cache.
        size = (max(32, SMALL_PRODUCT // (terms * LANES)) - 1) | 1
        buffer = np.empty(groups * size * LANES, np.float32)
        for run in blocks(len(frames), 16 * size):
            centered = (frames[run] - self.center).astype(np.float32, copy=False)
            powers = np.hstack([centered, np.square(centered), np.ones((len(centered), 1), np.float32)])
            for block in blocks(len(powers), size):
                likelihoods = buffer[: groups * (block.stop - block.start) * LANES].reshape(groups, -1, LANES)
                rows = slice(run.start + block.start, run.start + block.stop)
                yield rows, powers[block], np.matmul(powers[block], self._coefficients, out=likelihoods)
