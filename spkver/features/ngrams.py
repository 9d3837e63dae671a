"""Bags of n-grams over any symbols: words, prosodic segments or articulatory frames.

An n-gram is known by a 64-bit hash, so any order takes the same room, and nothing is ever dense.
"""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from spkver.arrays import Floats, Ints, scramble

Codes: TypeAlias = NDArray[np.uint64]

BREAK = -1  # a symbol that no n-gram spans
MERGE_AT = 1 << 22
# (power of an item's counts, power of the background's rarity)
WEIGHTINGS = {"count": (1.0, 0.0), "sqrt": (0.5, 0.0), "tfllr": (1.0, 0.5)}


class Bag(NamedTuple):
    codes: Codes  # sorted
    counts: Ints


def ngram_codes(symbols: Ints, order: int) -> tuple[Codes, Ints]:
    """The hash of each n-gram, and where it starts."""
    count = max(0, len(symbols) - order + 1)
    codes, whole = np.full(count, order, np.uint64), np.ones(count, bool)
    for offset in range(order):
        window = symbols[offset : offset + count]
        codes = scramble(scramble(codes) + window.astype(np.uint64))
        whole &= window != BREAK
    return codes[whole], np.flatnonzero(whole)


def count_ngrams(symbols: Ints, orders: Sequence[int]) -> Bag:
    return Bag(*np.unique(np.concatenate([ngram_codes(symbols, order)[0] for order in orders]), return_counts=True))


def _merged(bags: Sequence[Bag]) -> Bag:
    codes, index = np.unique(np.concatenate([bag.codes for bag in bags]), return_inverse=True)
    return Bag(codes, np.bincount(index, np.concatenate([bag.counts for bag in bags]), len(codes)).astype(np.int64))


@dataclass(frozen=True)
class Vocabulary:
    codes: Codes  # sorted
    counts: Ints  # in the background

    @classmethod
    def learn(cls, background: Iterable[Bag], min_count: int, fewest: int = 0, most: int | None = None) -> "Vocabulary":
        """The n-grams that the background has at least `min_count` times.

        If those are under `fewest` or over `most`, it holds that many of the commonest instead.
        """
        bags, waiting = [], 0
        for bag in background:
            bags.append(bag)
            if (waiting := waiting + len(bag.codes)) > max(MERGE_AT, len(bags[0].codes)):
                bags, waiting = [_merged(bags)], 0
        codes, counts = _merged(bags)
        size = max(int((counts >= min_count).sum()), fewest)
        kept = np.sort(np.argsort(-counts, kind="stable")[:size][:most])
        return cls(codes[kept], counts[kept])

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def digest(self) -> str:
        return f"{zlib.crc32(self.codes.tobytes()):08x}"

    def find(self, codes: Codes) -> tuple[Ints, Ints]:
        """The dimensions of those `codes` that are in the vocabulary, and their places in `codes`."""
        dimensions = np.searchsorted(self.codes, codes).clip(max=len(self) - 1)
        known = np.flatnonzero(self.codes[dimensions] == codes)
        return dimensions[known], known

    def vector(self, bag: Bag, weighting: str) -> tuple[Ints, Floats]:
        """The dimensions and values of the bag's weighted counts, with unit 2-norm."""
        (dimensions, known), (count_power, rarity_power) = self.find(bag.codes), WEIGHTINGS[weighting]
        values = bag.counts[known] ** count_power / self.counts[dimensions] ** rarity_power
        return dimensions, (values / np.sqrt(values @ values)).astype(np.float32)
