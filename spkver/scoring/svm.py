"""Linear SVMs of many targets against one background.

Few background items end as support vectors. So libsvm gets only a working set, which grows until no item outside it
violates the margin. The solution is that of the whole problem.
"""

from collections.abc import Sequence

import numpy as np

from spkver.arrays import Bools, Floats, Ints, Products, Rows, dense, gram, stack_rows
from spkver.scoring.libsvm_solver import TOLERANCE, solve

FIRST_WORKING_SET = 128
NEAR_MARGIN = -1.03  # a decision value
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
            from spkver.scoring.svm_screening import add_rows

            add_rows(self._kernel, chosen, coefficients, total := np.zeros(len(self._kernel), np.float32))
            return total
        return np.asarray(self.rows @ (coefficients @ self.rows[chosen]))

    def _first_guess(self, own_kernel: Floats, cross: Floats, usable: Bools, c: float) -> tuple[Floats, int]:
        """Each item's priority for the working set, and that set's size."""
        if self._kernel is None:
            return cross.sum(axis=0), FIRST_WORKING_SET
        from spkver.scoring.svm_screening import rough_decisions

        decisions, support = rough_decisions(self._kernel, own_kernel, np.ascontiguousarray(cross), usable, float(c))
        near = int(np.count_nonzero(usable & (decisions > NEAR_MARGIN)))  # with a small C, that is all of them
        return decisions, min(max(near, support), 2 * support) or FIRST_WORKING_SET

    def train(self, targets: Sequence[Rows], c: float, usable: Sequence[Bools] | None = None) -> Floats:
        """(targets, dim + 1): the weights and then the bias, for each matrix of a target's examples.

        `usable` marks for each target the background items that count against it; by default all do.
        """
        crosses = np.split(self._products(stack_rows(targets)), np.cumsum([rows.shape[0] for rows in targets]))
        models = np.empty((len(targets), self.rows.shape[1] + 1), np.float32)
        for index, rows in enumerate(targets):
            allowed = np.ones(self.rows.shape[0], bool) if usable is None else usable[index]
            own, support, against, bias = self._fit(dense(rows @ rows.T), crosses[index], allowed, c)
            models[index, :-1], models[index, -1] = own @ rows + against @ self.rows[support], bias
        return models

    def _fit(self, own_kernel: Floats, cross: Floats, usable: Bools, c: float) -> tuple[Floats, Ints, Floats, float]:
        """The target's coefficients, the background's support vectors and their coefficients, and the bias."""
        count = len(own_kernel)
        priority, size = self._first_guess(own_kernel, cross, usable, c)
        candidates = np.flatnonzero(usable)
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
