"""Two-covariance PLDA: a speaker is a Gaussian draw, and each of the speaker's vectors is that plus Gaussian noise."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy.linalg

from spkver.arrays import Floats, Rows, dense, is_filled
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


class PldaModels:
    """Given n vectors of a speaker, the next is Gaussian about their shrunken mean. That is set against the prior."""

    def __init__(self, plda: Plda, enrolments: Sequence[Rows]) -> None:
        self._plda = plda
        shrinkage = np.array([plda.between / (rows.shape[0] * plda.between + 1) for rows in enrolments])
        means = shrinkage * [plda.whiten(rows).sum(axis=0) for rows in enrolments]
        same, different = 1 + shrinkage, 1 + plda.between
        self._square, self._linear = (0.5 / different - 0.5 / same).T, (means / same).T
        self._constant = -0.5 * (means**2 / same + np.log(same / different)).sum(axis=1)

    def __call__(self, tests: Rows) -> Floats:
        """(tests, models) log-likelihood ratios. An empty item scores 0."""
        whitened = self._plda.whiten(tests)
        ratios: Floats = whitened**2 @ self._square + whitened @ self._linear + self._constant
        return ratios * is_filled(tests)[:, None]


def train_plda(rows: Floats, speakers: Sequence[str], smoothing: float) -> Plda:
    """`smoothing` blends each covariance with a sphere of the same size, which matters with few speakers."""
    deviations = rows.astype(np.float64)
    means, counts = subtract_speaker_means(deviations, speakers)
    mean = means.mean(axis=0)
    means, within_scatter, identity = means - mean, deviations.T @ deviations, np.eye(len(mean))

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
