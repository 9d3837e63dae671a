"""The score of a trial whose model or test has too little speech, or no words."""

import numpy as np

from spkver.arrays import Floats

# Below every real score, so that no threshold accepts the trial, and finite, so that other toolkits read the list.
NO_EVIDENCE = -9999.0


def as_listed(scores: Floats) -> Floats:
    """Scores as files hold them. While they are worked out, NaN stands for no evidence."""
    return np.where(np.isnan(scores), NO_EVIDENCE, np.maximum(scores, NO_EVIDENCE + 1))


def from_listed(scores: Floats) -> Floats:
    return np.where(scores == NO_EVIDENCE, np.nan, scores)
