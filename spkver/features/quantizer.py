"""From prosodic segments to symbols."""

from collections.abc import Mapping

import numpy as np

from spkver.arrays import Floats, Ints
from spkver.features.prosody import COLUMNS

VOICED_LEVELS = {"f0_slope": 2, "intensity_slope": 2, "duration": 2}
UNVOICED_LEVELS = {"intensity_slope": 2}


class Quantizer:
    """Cuts columns into levels that are equally common in the background. A symbol is a segment's levels together."""

    def __init__(
        self, background: Floats, voiced_levels: Mapping[str, int], unvoiced_levels: Mapping[str, int]
    ) -> None:
        voiced = background[:, COLUMNS.index("voiced")] > 0
        self._edges = [
            self._learn(background[voiced], voiced_levels),
            self._learn(background[~voiced], unvoiced_levels),
        ]
        self._voiced_symbols = int(np.prod(list(voiced_levels.values())))
        self.symbols = self._voiced_symbols + int(np.prod(list(unvoiced_levels.values())))

    @staticmethod
    def _learn(segments: Floats, levels: Mapping[str, int]) -> dict[int, Floats]:
        known = segments if len(segments) else np.zeros((1, len(COLUMNS)))
        columns = {COLUMNS.index(name): count for name, count in levels.items()}
        return {column: np.quantile(known[:, column], np.arange(1, count) / count) for column, count in columns.items()}

    def __call__(self, segments: Floats) -> Ints:
        """The voiced symbols come first."""
        symbols = np.zeros((2, len(segments)), np.int64)
        for kind, edges_by_column in zip(symbols, self._edges, strict=True):
            for column, edges in edges_by_column.items():
                kind[:] = kind * (len(edges) + 1) + np.searchsorted(edges, segments[:, column])
        voiced = segments[:, COLUMNS.index("voiced")] > 0
        return np.asarray(np.where(voiced, symbols[0], self._voiced_symbols + symbols[1]))
