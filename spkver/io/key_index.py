"""Finding millions of 64-bit hashes among millions of others, in little more memory than they take."""

from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from spkver.arrays import Ints, blocks

Keys: TypeAlias = NDArray[np.uint64]


class KeyIndex:
    """Keys are mostly sought in their own order, as scores follow their trials. That needs no table."""

    def __init__(self, keys: Keys) -> None:
        self._keys, self._next = keys, 0
        self._row_bits = len(keys).bit_length()
        self._row_mask = np.uint64((1 << self._row_bits) - 1)
        self._bucket_shift = np.uint64(64 - max(1, self._row_bits - 2))

    @cached_property
    def _table(self) -> tuple[Keys, Ints]:
        """The sorted keys with their row in place of their lowest bits, and where each value of the highest begins."""
        entries = self._keys & ~self._row_mask
        for block in blocks(len(entries), 1 << 16):
            entries[block] |= np.arange(block.start, block.stop, dtype=np.uint64)
        entries.sort()
        starts = np.empty(1 << (64 - int(self._bucket_shift)), np.int32)
        for block in blocks(len(starts), 1 << 16):
            starts[block] = entries.searchsorted(
                np.arange(block.start, block.stop, dtype=np.uint64) << self._bucket_shift
            )
        return entries, starts

    def find(self, keys: Keys) -> tuple[Ints | slice, Ints | slice]:
        """(which of `keys` are here, their rows here)"""
        following = slice(self._next, self._next + len(keys))
        if np.array_equal(self._keys[following], keys):
            self._next = following.stop
            return slice(None), following
        entries, starts = self._table
        rows, sought = np.full(len(keys), -1), np.arange(len(keys))
        places = starts[(keys >> self._bucket_shift).astype(np.intp)].astype(np.intp)
        while len(sought):
            entry, key = entries.take(places, mode="clip"), keys[sought]
            hits = np.flatnonzero((entry ^ key) <= self._row_mask)
            hit_rows = (entry[hits] & self._row_mask).astype(np.intp)
            is_equal = self._keys[hit_rows] == key[hits]
            rows[sought[hits[is_equal]]] = hit_rows[is_equal]
            goes_on = (entry <= key | self._row_mask) & (places < len(entries))
            goes_on[hits[is_equal]] = False
            sought, places = sought[goes_on], places[goes_on] + 1
        return (found := np.flatnonzero(rows >= 0)), rows[found]
