"""Kernel alignment. With items as rows X, every quantity comes from the dim x dim matrices X'X and X'DX."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy.linalg
from scipy import sparse

from spkver.arrays import Floats, Rows
from spkver.errors import InputError
from spkver.kernels.principal import scatter
from spkver.kernels.speakers import speaker_sums

NEGLIGIBLE = 1e-10  # as a share of the largest
LARGEST_DENSE_DIM = 256


class Labelled(NamedTuple):
    """Items with known speakers, and their target matrix D."""

    scatter: Floats  # X'X
    target_scatter: Floats  # X'DX
    target_norm: float  # the Frobenius norm of D

    @classmethod
    def of(cls, rows: Floats, speakers: Sequence[str], balanced: bool) -> "Labelled":
        """D is 1 within a speaker. Between speakers it is -1/(Q-1) if `balanced` (eq. 7), else -1 (eq. 6)."""
        if len(set(speakers)) < 2:
            raise InputError("alignment needs items of at least two speakers")
        sums, index = speaker_sums(rows.astype(np.float64), speakers)
        apart, total = 1 / (len(sums) - 1) if balanced else 1, sums.sum(axis=0)
        pairs_within = int((np.bincount(index) ** 2).sum())
        norm = np.sqrt(pairs_within + apart**2 * (len(rows) ** 2 - pairs_within))
        return cls(scatter(rows), (1 + apart) * sums.T @ sums - apart * np.outer(total, total), float(norm))

    def alignment(self, mapping: Floats | None = None) -> float:
        """The cosine of D and the linear kernel of X, or of X @ mapping (eq. 4)."""
        kernel, target = (
            m if mapping is None else mapping.T @ m @ mapping for m in (self.scatter, self.target_scatter)
        )
        return float(np.trace(target) / (np.linalg.norm(kernel) * self.target_norm or 1))


def aligned_mapping(labelled: Labelled, all_scatter: Floats, ridge: float, method: str) -> Floats:
    """(dim, directions), such that the linear kernel of X @ mapping is the aligned kernel K_a.

    "loop" is section 3.4. "directions" takes all generalised eigenvectors u of X'DX and X'X + cI at once, which is
    the same only for a tiny c. "spectrum" is section 3.2, which keeps the eigenvectors of X'X. In each, v = Xu has
    unit length and the weight v'Dv.
    """
    regularized = all_scatter + max(ridge, NEGLIGIBLE * np.trace(all_scatter)) * np.eye(len(all_scatter))
    if method == "spectrum":
        directions = np.linalg.eigh(all_scatter)[1]
    elif method == "directions":
        directions = scipy.linalg.eigh(labelled.target_scatter, regularized)[1]
    else:
        directions = _deflated_directions(labelled.target_scatter, all_scatter, regularized)[:, ::-1]
    lengths, targets = (
        (directions * (matrix @ directions)).sum(axis=0) for matrix in (all_scatter, labelled.target_scatter)
    )
    real = lengths > NEGLIGIBLE * np.trace(all_scatter) * (directions**2).sum(axis=0)
    weights = targets[real] / lengths[real]
    # Eq. 6 gives the mean direction a negative weight, which no kernel can have.
    kept = weights > NEGLIGIBLE * max(weights.max(initial=0), 1)
    mapping: Floats = directions[:, real][:, kept] * np.sqrt(weights[kept] / lengths[real][kept])
    return mapping[:, ::-1]


def _deflated_directions(target_scatter: Floats, all_scatter: Floats, regularized: Floats) -> Floats:
    """The u of each round of section 3.4, without an items x items matrix.

    With X'DX = F J F', the projected X'PDPX is G J G', and each round takes (X'Xu)(u'F) from G.
    """
    values, vectors = np.linalg.eigh(target_scatter)
    real = np.abs(values) > NEGLIGIBLE * np.abs(values).max()
    factor, signs = vectors[:, real] * np.sqrt(np.abs(values[real])), np.sign(values[real])
    whitening = np.linalg.inv(np.linalg.cholesky(regularized))
    projected, found = whitening @ factor, [np.zeros((len(factor), 0))]
    smallest = 1e-7 * np.square(projected).sum(axis=0).max(initial=0)
    for _ in factor:
        value, vector = _first_eigenvector(projected, signs) if np.square(projected).sum() > smallest else (0, factor)
        if value <= smallest:
            break
        direction = vector @ whitening
        direction /= np.sqrt(direction @ all_scatter @ direction)
        found.append(direction[:, None])
        projected -= np.outer(whitening @ (all_scatter @ direction), direction @ factor)
    return np.hstack(found)


def _first_eigenvector(factor: Floats, signs: Floats) -> tuple[float, Floats]:
    """That of factor @ diag(signs) @ factor.T."""
    size = len(factor)
    if size <= LARGEST_DENSE_DIM:
        values, vectors = scipy.linalg.eigh(factor * signs @ factor.T, subset_by_index=(size - 1, size - 1))
    else:
        from scipy.sparse.linalg import LinearOperator, eigsh

        matrix = LinearOperator((size, size), lambda vector: factor @ (signs * (vector @ factor)), dtype=np.float64)
        values, vectors = eigsh(matrix, 1, which="LA", v0=factor.sum(axis=1), tol=1e-8)
    return float(values[0]), vectors[:, 0]


def mixed(rows: Rows, aligned: Floats, mix: float) -> Rows:
    """[sqrt(1 - l) x, sqrt(l) aligned], whose linear kernel is eq. 22. Sparse rows stay sparse."""
    linear, aligned = rows * np.float32(np.sqrt(1 - mix)), (np.sqrt(mix) * aligned).astype(np.float32)
    if isinstance(rows, np.ndarray):
        return np.hstack([linear, aligned])
    return sparse.hstack([linear, sparse.csr_array(aligned)], format="csr")
