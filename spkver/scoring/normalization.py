"""Score normalisation against a cohort: Z-norm by the trial's model, T-norm by its test, and their mean, S-norm."""

import logging
from collections.abc import Sequence

import numpy as np

from spkver.arrays import Floats
from spkver.errors import InputError

FLAT = 1e-9  # a cohort whose scores spread less than this only shifts
SMALLEST_COHORT = 5  # the spread of fewer scores is so uncertain that dividing by it does harm

log = logging.getLogger("spkver")


def require_cohort(size: int, top: int | None, source: object) -> None:
    if size < SMALLEST_COHORT or (top or size) < SMALLEST_COHORT:
        raise InputError(
            f"{source}: normalising by {min(size, top or size)} cohort score(s) would add more noise than it removes; "
            f"at least {SMALLEST_COHORT} are needed. Add background speakers, or leave the normalisation out"
        )
    if top and top > size:
        log.warning("%s: the top %d are more than the cohort's %d, so the whole cohort is used", source, top, size)


def cohort_statistics(scores: Floats, top: int | None) -> Floats:
    """(rows, 2): the mean and spread of each row of cohort scores, or of its `top` highest. `scores` is reordered."""
    if top and top < scores.shape[1]:
        scores.partition(-top, axis=1)
        scores = scores[:, -top:]
    spreads = scores.std(axis=1, dtype=np.float64)
    return np.column_stack([scores.mean(axis=1, dtype=np.float64), np.where(spreads > FLAT, spreads, 1)])


def normalized(scores: Floats, statistics: Sequence[Floats]) -> Floats:
    """The mean over the given sides of (score - mean) / spread. Means and spreads lie along each one's last axis."""
    sides = [(scores - side[..., 0]) / side[..., 1] for side in statistics]
    return np.asarray(sum(sides) / len(sides)) if sides else scores
