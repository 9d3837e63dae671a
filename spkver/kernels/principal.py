"""Principal directions, without an items x items matrix."""

import numpy as np
import scipy.linalg

from spkver.arrays import Floats, Rows, blocks, dense
from spkver.threads import ordered_map

LARGEST_EXACT_DIM = 4000
POWER_ITERATIONS = 3
BLOCK_ROWS = 1024


def scatter(rows: Rows) -> Floats:
    """rows.T @ rows in float64."""

    def of_block(block: slice) -> Floats:
        part = dense(rows[block]).astype(np.float64)
        return part.T @ part

    return sum(map(of_block, blocks(rows.shape[0], BLOCK_ROWS)), np.zeros((rows.shape[1],) * 2))


def principal_directions(rows: Rows, count: int, seed: int = 0) -> tuple[Floats, Floats]:
    """The `count` largest eigenvalues of rows.T @ rows, falling, and their (dim, count) eigenvectors.

    Above `LARGEST_EXACT_DIM` they are sought in a subspace that power iterations refine from a random start.
    """
    dim = rows.shape[1]
    count = min(count, *rows.shape)
    if dim <= LARGEST_EXACT_DIM:
        energies, directions = scipy.linalg.eigh(scatter(rows), subset_by_index=(dim - count, dim - 1))
        return energies[::-1].clip(0), directions[:, ::-1]
    width = min(count + max(count // 2, 32), *rows.shape)
    basis = np.random.default_rng(seed).standard_normal((dim, width), np.float32)
    row_blocks = blocks(rows.shape[0], BLOCK_ROWS)
    for _ in range(POWER_ITERATIONS):
        images = ordered_map(lambda block: rows[block].T @ (rows[block] @ basis), row_blocks)  # noqa: B023
        basis = scipy.linalg.qr(sum(images), mode="economic", overwrite_a=True, check_finite=False)[0]
    energies, rotation = np.linalg.eigh(scatter(np.vstack(list(ordered_map(lambda b: rows[b] @ basis, row_blocks)))))
    return energies[::-1][:count].clip(0), basis @ rotation[:, ::-1][:, :count].astype(np.float32)
