"""From a kernel matrix to vectors whose linear kernel it is."""

import numpy as np
import scipy.linalg

from spkver.arrays import Floats
from spkver.errors import InputError

MOST_ITEMS = 20_000
ROUNDING = 1e-3  # as a share of the largest value, or of the trace


def kernel_vectors(kernel: Floats, clip: bool) -> Floats:
    """(items, rank). With `clip`, those of the nearest positive semidefinite matrix."""
    if np.abs(kernel - kernel.T).max() > ROUNDING * np.abs(kernel).max():
        raise InputError("is not symmetric; its columns must be in the order of its rows")
    values, vectors = scipy.linalg.eigh(kernel.astype(np.float64), overwrite_a=True)
    if values[-1] <= 0 or (not clip and -values[values < 0].sum() > ROUNDING * values.sum()):
        raise InputError(
            f"has eigenvalues from {values[0]:.3g} to {values[-1]:.3g}, and a kernel has no negative one. "
            "A distance is no kernel; for a similarity, --clip drops the negative ones"
        )
    kept = np.flatnonzero(values > 1e-7 * values[-1])[::-1]
    return np.asarray(vectors[:, kept] * np.sqrt(values[kept]), np.float32)
