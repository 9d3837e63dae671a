"""Feature warping."""

import numpy as np

from spkver.arrays import Floats


def warp_to_normal(features: Floats) -> Floats:
    """Replace each value by the normal deviate of its rank within its column."""
    from scipy.special import ndtri

    warped = np.empty_like(features)
    deviates = ndtri((np.arange(len(features)) + 0.5) / len(features))
    np.put_along_axis(warped, np.argsort(features, axis=0), deviates[:, None], axis=0)
    return warped
