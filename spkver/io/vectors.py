"""Archives with one vector for each item or piece, dense or sparse."""

import logging
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import compress, repeat
from pathlib import Path

import numpy as np

from spkver.arrays import Floats, Rows, blocks, is_filled
from spkver.errors import InputError, naming
from spkver.io.archives import Archive
from spkver.io.lists import read_ids, read_utt2spk, speakers_of
from spkver.io.records import MAX_MATRIX_BYTES, Record, SparseVector
from spkver.keys import is_variant, item_of, uncut, voice_of
from spkver.threads import ordered_map

BLOCK_VECTORS = 256
TRAINING_BYTES = 1 << 30

log = logging.getLogger("spkver")


class VectorArchive(Archive):
    @cached_property
    def _derived(self) -> dict[str, list[str]]:
        """For each item that has pieces or variants, its keys but for those that were cut into pieces."""
        keys = [key for key in self._numbers if "#" in key and item_of(key) != key]
        cut = {uncut(key) for key in keys if uncut(key) != key}
        derived: dict[str, list[str]] = {}
        for key in sorted({*keys, *(self._numbers.keys() & map(item_of, keys))} - cut):
            derived.setdefault(item_of(key), []).append(key)
        return derived

    def examples(self, items: Sequence[str], named_by: object, variants: bool = False) -> list[str]:
        """The keys to train on: each item's pieces if it was cut, else the item, and on request its variants."""
        derived = self._derived
        self.require([item for item in items if item not in derived], named_by)
        if not derived:
            return list(items)
        return [key for item in items for key in derived.get(item, [item]) if variants or not is_variant(key)]

    def spread(self, keys: list[str]) -> list[str]:
        """The keys to train on or, if their dense vectors would fill too much memory, an even spread of them."""
        if self._is_sparse or len(keys) <= (most := TRAINING_BYTES // (4 * max(self.dim, 1))):
            return keys
        log.info(
            "%s: training on an even spread of %d of the %d vectors, to bound the memory", self.name, most, len(keys)
        )
        return [keys[number * len(keys) // most] for number in range(most)]

    def training_set(self, items: Path, utt2spk: Path) -> tuple[Rows, list[str]]:
        """The examples and variants of the listed items, less the empty ones, and the voice of each."""
        keys = self.spread(self.examples(read_ids(items), items, variants=True))
        voices = speakers_of(list(map(item_of, keys)) if self._derived else keys, read_utt2spk(utt2spk), utt2spk)
        if self._derived:
            voices = list(map(voice_of, keys, voices))
        rows = self.rows(keys)
        if not (filled := is_filled(rows)).any():
            raise InputError(f"{items}: all its items are empty")
        return (rows, voices) if filled.all() else (rows[filled], list(compress(voices, filled)))

    @cached_property
    def _is_sparse(self) -> bool:
        return bool(self._numbers) and isinstance(self[next(iter(self._numbers))], SparseVector)

    def rows(self, keys: Sequence[str]) -> Rows:
        """A float32 (keys, dim) matrix, sparse if the archive is. An empty record gives a row of zeros."""
        if len(keys) and self._is_sparse:
            return self._sparse_rows(keys)
        self.require_dense_room(len(keys))
        rows = np.empty((len(keys), self.dim), np.float32)
        numbers = np.fromiter(map(self._numbers.get, keys, repeat(-1)), np.intp, len(keys))
        if (numbers < 0).any():
            self._number(keys[int(numbers.argmin())])
        with naming(self.name):
            is_read = self._store.fill(rows, numbers)
        # What the bulk read left, or found faulty, is read alone, which names the key and the cause.
        for block in blocks(len(keys), 16 * BLOCK_VECTORS):
            is_read[block] &= np.isfinite(rows[block]).all(axis=1)
        for row in np.flatnonzero(~is_read).tolist():
            rows[row] = self._dense_vector(keys[row])
        return rows

    def require_dense_room(self, count: int) -> None:
        if 4 * count * self.dim > MAX_MATRIX_BYTES:
            raise InputError(f"{self.name}: {count} dense vectors of dimension {self.dim} are over the limit of 16 GiB")

    def mapped(
        self, keys: Sequence[str], function: Callable[[Sequence[str], Rows], Rows]
    ) -> Iterator[tuple[str, Record]]:
        """Records of function(keys, rows), worked out a block at a time on all threads."""
        key_blocks = [keys[block] for block in blocks(len(keys), BLOCK_VECTORS)]
        for block, rows in zip(
            key_blocks, ordered_map(lambda block: function(block, self.rows(block)), key_blocks), strict=True
        ):
            yield from row_records(block, rows)

    def _dense_vector(self, key: str) -> Floats:
        record = self[key]
        if isinstance(record, SparseVector):
            raise InputError(f"{self.name}: key '{key}': is sparse, but earlier records are dense")
        if not record.size:
            return np.zeros(self.dim, np.float32)
        if record.ndim == 2 and len(record) != 1:
            raise InputError(f"{self.name}: key '{key}': holds a matrix of {len(record)} rows where a vector is due")
        return self.checked(key, record.ravel(), record.size)

    def _sparse_rows(self, keys: Sequence[str]) -> Rows:
        from scipy import sparse

        indices, values = [], []
        for key in keys:
            record = self[key]
            if not isinstance(record, SparseVector):
                raise InputError(f"{self.name}: key '{key}': is dense, but earlier records are sparse")
            indices.append(record.indices)
            values.append(self.checked(key, record.values, record.dim))
        starts = np.cumsum([0, *map(len, indices)], dtype=np.int32)
        return sparse.csr_array((np.concatenate(values), np.concatenate(indices), starts), shape=(len(keys), self.dim))


def row_records(keys: Sequence[str], rows: Rows) -> Iterator[tuple[str, Record]]:
    """The rows of a dense or csr matrix as float32 records for `write_archive`."""
    if isinstance(rows, np.ndarray):
        yield from zip(keys, rows.astype(np.float32, copy=False), strict=True)
        return
    for key, start, end in zip(keys, rows.indptr[:-1], rows.indptr[1:], strict=True):
        yield key, SparseVector(rows.indices[start:end], rows.data[start:end].astype(np.float32), rows.shape[1])
