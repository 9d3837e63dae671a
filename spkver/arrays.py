"""Names for array types, and the few operations that treat dense and sparse rows alike."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from spkver.threads import ordered_map

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Rows: TypeAlias = Any  # (items, dim): a NumPy array or a SciPy csr_array

DENSE_SHARE = 0.04


def blocks(length: int, size: int) -> list[slice]:
    """Consecutive slices of at most `size` that cover `length`."""
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def widened(marks: Bools, reach: int) -> Bools:
    """True within `reach` places of a mark."""
    padded = np.append(marks, False)  # NumPy refuses to convolve nothing
    return np.convolve(padded, np.ones(2 * reach + 1))[reach : reach + len(marks)] > 0


def scramble(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """A one-to-one mixing of bits that keeps zero. The multiplier is 2^64 over the golden ratio."""
    for _ in range(2):
        values = (values ^ (values >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    return values ^ (values >> np.uint64(29))


def dense(rows: Rows) -> Floats:
    return rows if isinstance(rows, np.ndarray) else np.asarray(rows.toarray())


def stack_rows(parts: Sequence[Rows]) -> Rows:
    """One part above the other; sparse if any part is."""
    if all(isinstance(part, np.ndarray) for part in parts):
        return np.vstack(parts)
    from scipy import sparse

    return sparse.vstack([sparse.csr_array(part) for part in parts], format="csr")


def is_filled(rows: Rows) -> Bools:
    """Which rows are not all zero. A row of zeros stands for an item with no speech or no words."""
    return np.asarray(rows.any(axis=1) if isinstance(rows, np.ndarray) else abs(rows).sum(axis=1) > 0)


def energy(rows: Rows) -> float:
    """The sum of all squares."""
    values = rows.ravel() if isinstance(rows, np.ndarray) else rows.data
    return float(np.einsum("i,i", values, values, dtype=np.float64))


def unit_rows(rows: Rows) -> Rows:
    """Each row scaled to unit 2-norm. Rows of zeros stay zero."""
    norms = np.sqrt((rows * rows).sum(axis=1))
    scaled = rows * (1 / np.where(norms > 0, norms, 1))[:, None]
    return scaled if isinstance(rows, np.ndarray) else scaled.tocsr()


class Products:
    """Inner products of any rows with the rows of one fixed matrix."""

    def __init__(self, fixed: Rows) -> None:
        self._sparse = not isinstance(fixed, np.ndarray)
        if self._sparse:
            # N-grams follow Zipf's law. The few common columns hold most of the work, which BLAS does far faster.
            self._common = np.bincount(fixed.indices, minlength=fixed.shape[1]) > DENSE_SHARE * fixed.shape[0]
            self._rare_columns = fixed[:, ~self._common].T.tocsr()
        self._columns = (dense(fixed[:, self._common]) if self._sparse else fixed).T

    def __call__(self, rows: Rows) -> Floats:
        """(rows, fixed rows)"""
        if not self._sparse:
            return np.asarray(rows @ self._columns)
        return dense(rows[:, self._common]) @ self._columns + dense(rows[:, ~self._common] @ self._rare_columns)


def gram(rows: Rows) -> Floats:
    """rows @ rows.T, on all threads."""
    products = np.empty((rows.shape[0],) * 2, rows.dtype)
    with_all = None if isinstance(rows, np.ndarray) else Products(rows)

    def fill(block: slice) -> None:
        below = with_all(rows[block])[:, : block.stop] if with_all else rows[block] @ rows[: block.stop].T
        products[block, : block.stop], products[: block.stop, block] = below, below.T

    list(ordered_map(fill, blocks(rows.shape[0], 384)))
    return products
