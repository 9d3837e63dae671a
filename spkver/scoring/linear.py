"""Scores that are one matrix product."""

from collections.abc import Sequence

import numpy as np

from spkver.arrays import Floats, Rows, unit_rows


class LinearModels:
    def __init__(self, models: Sequence[Floats]) -> None:
        """Each model is its weights and then its bias."""
        self._columns = np.column_stack(models)

    def __call__(self, tests: Rows) -> Floats:
        """(tests, models)"""
        return np.asarray(tests @ self._columns[:-1] + self._columns[-1])


class CosineModels:
    def __init__(self, enrolments: Sequence[Rows]) -> None:
        """A model is the mean direction of its vectors."""
        self._columns = unit_rows(np.array([unit_rows(rows).sum(axis=0) for rows in enrolments])).T

    def __call__(self, tests: Rows) -> Floats:
        """(tests, models)"""
        return np.asarray(unit_rows(tests) @ self._columns)
