"""Score normalisation against a cohort."""

from collections.abc import Sequence

import numpy as np

from spkver.arrays import Floats, Ints

FLAT = 1e-9  # a cohort whose scores spread less than this, as an empty item's do, only shifts


def standardize(scores: Floats, owner: Ints, cohort_scores: Sequence[Floats], top: int | None) -> Floats:
    """Each score in standard deviations from the mean of its owner's cohort scores, or of the `top` highest of those.

    The owner is the trial's model for Z-norm, and its test item for T-norm.
    """
    used = [np.sort(cohort)[-top:] if top else cohort for cohort in cohort_scores]
    means, spreads = np.array([[cohort.mean(), cohort.std()] for cohort in used]).T
    standardized: Floats = (scores - means[owner]) / np.where(spreads > FLAT, spreads, 1)[owner]
    return standardized
