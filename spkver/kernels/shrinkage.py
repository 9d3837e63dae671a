"""How far a covariance that was learned from few speakers is shrunk towards the identity."""

import numpy as np

from spkver.arrays import Floats, Ints, energy

SAMPLED_ROWS = 600
# This and the square below were chosen on i-vectors, anchor scores, word n-grams and a network's embeddings.
CAUTION = 0.8


def spanned_dimensions(rows: Floats) -> float:
    """tr(C)^2 / tr(C^2) for the rows' covariance C, from the products of a spread of rows, so at any dimension."""
    sample = rows[:: -(-len(rows) // SAMPLED_ROWS)]
    sample = sample - sample.mean(axis=0)
    products = (sample @ sample.T).astype(np.float64)
    squares, count = np.diag(products), len(sample)
    across = (np.sum(products**2) - squares @ squares) / (count * (count - 1))
    return float(min(squares.mean() ** 2 / across, rows.shape[1])) if across > 0 else rows.shape[1]


def automatic_smoothing(spanned: float, deviations: Floats, means: Floats, counts: Ints) -> float:
    """The identity's share, from 0 to 1. `deviations` are from the speakers' `means`, of `counts` rows each.

    It grows with the `spanned` dimensions for each speaker of several rows, since those must be learned, and with how
    far apart the speakers are already, since then there is little to gain. With thousands of speakers it is near 0.
    """
    within = energy(deviations) / (len(deviations) - len(counts))
    between = energy(means - means.mean(axis=0)) / (len(counts) - 1)
    error = CAUTION * spanned / np.count_nonzero(counts > 1) * (within + between)
    return float(error**2 / (error**2 + within**2)) if within else 1.0
