"""Linear SVMs of many targets against one background.

Few background items end as support vectors. So libsvm gets only a working set, which grows until no item outside it
violates the margin. The solution is that of the whole problem.
"""

from collections.abc import Sequence

import numpy as np

from spkver.arrays import Bools, Floats, Ints, Products, Rows, dense, gram, stack_rows
from spkver.scoring.libsvm_solver import TOLERANCE, solve

FIRST_WORKING_SET = 128
MAX_SHARED_KERNEL = 14_000  # items; the kernel then takes 0.8 GB


class Background:
    """The negative examples. For `many_models` their kernel is built once; otherwise only the parts in use are."""

    def __init__(self, rows: Rows, many_models: bool) -> None:
        self.rows = rows
        self._products = Products(rows)
        self._kernel = gram(rows) if many_models and rows.shape[0] <= MAX_SHARED_KERNEL else None

    def _among(self, chosen: Ints) -> Floats:
        if self._kernel is not None:
            return self._kernel.take(chosen[:, None] * len(self._kernel) + chosen)
        rows = self.rows[chosen]
        return dense(rows @ rows.T)

    def _combined(self, chosen: Ints, coefficients: Floats) -> Floats:
        """Each item's product with a weighted sum of the chosen items."""
        if self._kernel is not None:
            return coefficients @ self._kernel[chosen]
        return np.asarray(self.rows @ (coefficients @ self.rows[chosen]))

    def train(self, targets: Sequence[Rows], c: float, usable: Sequence[Bools] | None = None) -> Floats:
        """(targets, dim + 1): the weights and then the bias, for each matrix of a target's examples.

        `usable` marks for each target the background items that count against it; by default all do.
        """
        crosses = np.split(self._products(stack_rows(targets)), np.cumsum([rows.shape[0] for rows in targets]))
        coefficients = np.zeros((len(targets), self.rows.shape[0]), np.float32)
        models = np.empty((len(targets), self.rows.shape[1] + 1), np.float32)
        for index, rows in enumerate(targets):
            candidates = np.arange(self.rows.shape[0]) if usable is None else np.flatnonzero(usable[index])
            own, support, against, bias = self._fit(dense(rows @ rows.T), crosses[index], candidates, c)
            coefficients[index, support] = against
            models[index, :-1], models[index, -1] = own @ rows, bias
        models[:, :-1] += coefficients @ self.rows
        return models

    def _fit(self, own_kernel: Floats, cross: Floats, candidates: Ints, c: float) -> tuple[Floats, Ints, Floats, float]:
        """The target's coefficients, the background's support vectors and their coefficients, and the bias."""
        count = len(own_kernel)
        size = FIRST_WORKING_SET
        priority = cross.sum(axis=0)
        while True:
            working = np.sort(candidates[np.argpartition(-priority[candidates], min(size, len(candidates)) - 1)[:size]])
            kernel = np.empty((count + len(working),) * 2, np.float32)
            kernel[:count, :count], kernel[count:, count:] = own_kernel, self._among(working)
            kernel[:count, count:] = cross[:, working]
            kernel[count:, :count] = kernel[:count, count:].T
            coefficients, bias = solve(kernel, np.arange(len(kernel)) < count, c)
            own, against = np.split(coefficients.astype(np.float32), [count])
            support, against = working[against != 0], against[against != 0]
            priority = own @ cross + self._combined(support, against) + bias
            violating = priority > TOLERANCE - 1
            violating[working] = False
            if not (violations := int(violating[candidates].sum())):
                return own, support, against, bias
            # The set always grows, so at worst it ends as the whole background.
            size = max(size + size // 8, 3 * len(support) // 2 + min(violations, len(support)))
            priority[support] = np.inf
