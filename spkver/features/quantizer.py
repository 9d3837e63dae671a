"""From prosodic segments to symbols."""

import math
import zlib
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from spkver.arrays import Floats, Ints
from spkver.features.prosody import COLUMNS

VOICED_LEVELS = {"f0_slope": 2, "intensity_slope": 2, "duration": 2}
UNVOICED_LEVELS = {"intensity_slope": 2}
KINDS = ("voiced", "unvoiced")


class Quantizer(NamedTuple):
    """Cuts columns into levels that are equally common in the background. A symbol is a segment's levels together."""

    edges: Mapping[str, Floats]  # between the levels of each KIND/COLUMN

    @classmethod
    def learn(cls, background: Floats, voiced: Mapping[str, int], unvoiced: Mapping[str, int]) -> "Quantizer":
        """`voiced` and `unvoiced` give the number of levels for each column that counts."""
        edges = {}
        for kind, levels in zip(KINDS, (voiced, unvoiced), strict=True):
            own = background[(background[:, COLUMNS.index("voiced")] > 0) == (kind == "voiced")]
            for column, count in levels.items():
                values = own[:, COLUMNS.index(column)] if len(own) else np.zeros(1)
                edges[f"{kind}/{column}"] = np.quantile(values, np.arange(1, count) / count)
        return cls(edges)

    def levels(self, kind: str) -> dict[str, int]:
        named = ((name.partition("/"), edges) for name, edges in self.edges.items())
        return {column: len(edges) + 1 for (own_kind, _, column), edges in named if own_kind == kind}

    @property
    def symbols(self) -> int:
        return sum(math.prod(self.levels(kind).values()) for kind in KINDS)

    @property
    def digest(self) -> str:
        return f"{zlib.crc32(np.concatenate(list(self.edges.values()), dtype=np.float64).tobytes()):08x}"

    def __call__(self, segments: Floats) -> Ints:
        """The voiced symbols come first."""
        symbols = np.zeros((2, len(segments)), np.int64)
        for own, kind in zip(symbols, KINDS, strict=True):
            for column, count in self.levels(kind).items():
                own[:] = own * count + self.edges[f"{kind}/{column}"].searchsorted(segments[:, COLUMNS.index(column)])
        voiced = segments[:, COLUMNS.index("voiced")] > 0
        return np.asarray(np.where(voiced, symbols[0], math.prod(self.levels("voiced").values()) + symbols[1]))
