"""Two-covariance PLDA: a speaker is a Gaussian draw, and each of the speaker's vectors is that plus Gaussian noise."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy.linalg

from spkver.arrays import Floats, Rows, dense
from spkver.kernels.principal import scatter
from spkver.kernels.shrinkage import automatic_smoothing, spanned_dimensions
from spkver.kernels.speakers import subtract_speaker_means

EM_STEPS = 10
RIDGE = 1e-6


class Plda(NamedTuple):
    """After (x - mean) @ transform the noise has unit variance, and speakers have the variances `between`."""

    mean: Floats
    transform: Floats
    between: Floats

    def whiten(self, rows: Rows) -> Floats:
        return (dense(rows) - self.mean) @ self.transform


def train_plda(rows: Floats, speakers: Sequence[str], smoothing: float | None = None) -> Plda:
    """`rows` is overwritten. `smoothing` is the identity's share in each covariance; by default it suits the data."""
    spanned = spanned_dimensions(rows)
    means, counts = subtract_speaker_means(rows, speakers)
    smoothing = automatic_smoothing(spanned, rows, means, counts) if smoothing is None else smoothing
    means = means.astype(np.float64)
    mean = means.mean(axis=0)
    means, within_scatter, identity = means - mean, scatter(rows), np.eye(len(mean))

    def diagonalized(between: Floats, within: Floats, blend: float) -> tuple[Floats, Floats]:
        between, within = ((1 - blend) * c + blend * np.trace(c) / len(c) * identity for c in (between, within))
        variances, transform = scipy.linalg.eigh(between, within + np.finfo(np.float32).tiny * identity)
        return variances.clip(0), transform

    between, within = means.T @ means / len(means), within_scatter / (len(rows) - len(means))
    for _ in range(EM_STEPS):
        variances, transform = diagonalized(between, within, RIDGE)
        back, observed = np.linalg.inv(transform), means @ transform
        uncertainty = variances / (counts[:, None] * variances + 1)
        expected = counts[:, None] * uncertainty * observed
        misfit = (observed - expected) * np.sqrt(counts[:, None])
        between = back.T @ (expected.T @ expected + np.diag(uncertainty.sum(axis=0))) @ back / len(means)
        within = (within_scatter + back.T @ (misfit.T @ misfit + np.diag(counts @ uncertainty)) @ back) / len(rows)
    variances, transform = diagonalized(between, within, max(smoothing, RIDGE))
    return Plda(mean, transform, variances)
