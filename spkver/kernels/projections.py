"""NAP, WCCN and LDA. All three shrink the directions in which one speaker's vectors vary most."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from spkver.arrays import Floats, Rows, dense, energy, is_filled, unit_rows
from spkver.kernels.principal import principal_directions
from spkver.kernels.shrinkage import automatic_smoothing, spanned_dimensions
from spkver.kernels.speakers import subtract_speaker_means

SMALLEST_ENERGY = 1e-6  # as a share of the largest; directions below it hold only rounding


class Projection(NamedTuple):
    """x -> (x - mean), with the share `removed` of each nuisance direction taken out, then times `basis` if any."""

    mean: Floats  # (dim,)
    nuisance: Floats  # (dim, directions), orthonormal
    removed: Floats  # (directions,)
    basis: Floats  # (dim, new dim), or (dim, 0) to stay in the same space

    def __call__(self, rows: Rows, unit_length: bool = False) -> Floats:
        """A row of zeros stands for an empty item, and stays zero."""
        centered = dense(rows) - self.mean
        centered[~is_filled(rows)] = 0
        centered -= (centered @ self.nuisance * self.removed) @ self.nuisance.T
        projected = centered @ self.basis if self.basis.size else centered
        return np.asarray(unit_rows(projected) if unit_length else projected)


def train_projection(
    rows: Floats,
    speakers: Sequence[str],
    method: str,
    directions: int,
    dim: int,
    seed: int = 0,
    smoothing: float | None = None,
) -> Projection:
    """`rows` is overwritten.

    "nap" removes the leading `directions` of within-speaker variation. "wccn" scales them down to the variance of the
    last, which is exact WCCN if they are all. "lda" goes on to keep the `dim` directions in which speakers differ most.
    For those two, `smoothing` is the identity's share in the within-speaker covariance; by default it suits the data.
    """
    mean = rows.mean(axis=0, dtype=np.float64).astype(np.float32)
    none = np.zeros((len(mean), 0), np.float32)
    if method == "centered":
        return Projection(mean, none, np.zeros(0, np.float32), none)
    spanned = min(spanned_dimensions(rows), directions) if method != "nap" and smoothing is None else 0
    speaker_means, counts = subtract_speaker_means(rows, speakers)
    energies, nuisance = principal_directions(rows, min(directions, len(rows) - len(counts)), seed)
    real = energies > SMALLEST_ENERGY * energies[0]
    energies, nuisance = energies[real], nuisance[:, real].astype(np.float32)
    if method == "nap":
        return Projection(mean, nuisance, np.ones(len(energies), np.float32), none)
    smoothing = automatic_smoothing(spanned, rows, speaker_means, counts) if smoothing is None else smoothing
    energies = (1 - smoothing) * energies + smoothing * energy(rows) / len(mean)
    removed = 1 - np.sqrt(energies[-1:] / energies)
    projection = Projection(mean, nuisance, removed.astype(np.float32), none)
    if method != "lda":
        return projection
    between = projection(speaker_means) * np.sqrt(counts[:, None], dtype=np.float32)
    return projection._replace(
        basis=principal_directions(between, min(dim, len(counts) - 1), seed)[1].astype(np.float32)
    )
