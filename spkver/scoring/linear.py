"""Scores that are one matrix product."""

from collections.abc import Callable, Sequence

import numpy as np

from spkver.arrays import Floats, Ints, Rows, blocks, dense, is_filled

PAIRS_PER_PRODUCT = 32  # a matrix product works out so many scores in the time that one pair takes alone
BLOCK_VALUES = 1 << 18


class LinearScorer:
    def __init__(self, models: Floats, expand: Callable[[Rows], Rows] | None = None) -> None:
        """A row of `models` is weights for the test's vector, after `expand` if there is one, and then a bias."""
        self._weights, self._expand = models[:, :-1], expand
        self._biases = np.where(models.any(axis=1), models[:, -1], np.float32("nan"))

    def __call__(self, tests: Rows, pairs: tuple[Ints, Ints] | None = None) -> Floats:
        """The (tests, models) scores, or those of (test, model) `pairs`. NaN where either is all zero."""
        expanded, empty = self._expand(tests) if self._expand else tests, ~is_filled(tests)
        if pairs is not None and len(pairs[0]) * PAIRS_PER_PRODUCT < tests.shape[0] * len(self._biases):
            scores = self._biases[pairs[1]]
            for block in blocks(len(scores), BLOCK_VALUES // expanded.shape[1] + 1):
                scores[block] += np.vecdot(dense(expanded[pairs[0][block]]), self._weights[pairs[1][block]])
            scores[empty[pairs[0]]] = np.nan
            return scores
        matrix: Floats = np.asarray(expanded @ self._weights.T)
        matrix += self._biases
        matrix[empty] = np.nan
        return matrix if pairs is None else matrix[pairs]


def group_sums(rows: Rows, sizes: Sequence[int]) -> Floats:
    """The sum of each run of `sizes` rows."""
    if len(sizes) == rows.shape[0]:
        return dense(rows)
    return np.array([rows[end - size : end].sum(axis=0) for size, end in zip(sizes, np.cumsum(sizes), strict=True)])
