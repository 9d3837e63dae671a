"""The diagonal Gaussian mixture."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from spkver.arrays import Floats

LANES = 64  # components are padded to a multiple of this, so that the compiled loops have no remainders
IMPOSSIBLE = -1e30  # the log-likelihood of a padding component
BLOCK_CELLS = 1 << 17  # frames x components at a time: half a megabyte stays in the cache


@dataclass(frozen=True)
class Gmm:
    weights: Floats  # (components,)
    means: Floats  # (components, dim)
    variances: Floats  # (components, dim)

    @property
    def size(self) -> int:
        return len(self.weights)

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
        """(2 dim + 1, padded components), such that `powers(frames) @ coefficients` is log w_i p_i(x)."""
        coefficients = np.zeros((2 * self.dim + 1, -(-self.size // LANES) * LANES), np.float32)
        coefficients[-1] = IMPOSSIBLE
        linear, square = (self.means - self.center) / self.variances, -0.5 / self.variances
        coefficients[:, : self.size] = np.vstack([linear.T, square.T, self.constants(self.center)])
        return coefficients

    @property
    def block_frames(self) -> int:
        return max(64, BLOCK_CELLS // int(self.coefficients.shape[1]))

    def powers(self, frames: Floats) -> Floats:
        """[x, x^2, 1] for each frame x, taken from the center."""
        centered = (frames - self.center).astype(np.float32, copy=False)
        return np.hstack([centered, np.square(centered), np.ones((len(frames), 1), np.float32)])
