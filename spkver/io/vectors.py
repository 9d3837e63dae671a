"""Archives with one vector for each item or piece, dense or sparse."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from spkver.arrays import Floats, Rows, blocks, is_filled
from spkver.errors import InputError
from spkver.io.archives import Archive
from spkver.io.lists import read_ids, read_utt2spk, speakers_of
from spkver.io.records import Record, SparseVector
from spkver.keys import is_variant, item_of, uncut, voice_of
from spkver.threads import ordered_map

BLOCK_VECTORS = 256
MAX_MATRIX_BYTES = 1 << 34


class VectorArchive(Archive):
    @cached_property
    def _examples(self) -> dict[str, list[str]]:
        cut = {uncut(key) for key in self.keys if uncut(key) != key}
        examples: dict[str, list[str]] = {}
        for key in sorted(set(self.keys) - cut):
            examples.setdefault(item_of(key), []).append(key)
        return examples

    def examples(self, items: Sequence[str], named_by: object, variants: bool = False) -> list[str]:
        """The keys to train on: each item's pieces if it was cut, else the item, and on request its variants."""
        self.require([item for item in items if item not in self._examples], named_by)
        return [key for item in items for key in self._examples.get(item, [item]) if variants or not is_variant(key)]

    def training_set(self, items: Path, utt2spk: Path) -> tuple[Rows, list[str]]:
        """The examples and variants of the listed items, less the empty ones, and the voice of each."""
        keys = self.examples(read_ids(items), items, variants=True)
        speakers = speakers_of([item_of(key) for key in keys], read_utt2spk(utt2spk), utt2spk)
        rows = self.rows(keys)
        if not (filled := is_filled(rows)).any():
            raise InputError(f"{items}: all its items are empty")
        voices = [voice_of(key, speaker) for key, speaker, kept in zip(keys, speakers, filled, strict=True) if kept]
        return rows if filled.all() else rows[filled], voices

    def rows(self, keys: Sequence[str]) -> Rows:
        """A float32 (keys, dim) matrix, sparse if the archive is."""
        if keys and isinstance(self[keys[0]], SparseVector):
            return self._sparse_rows(keys)
        self.require_dense_room(len(keys))
        rows = np.empty((len(keys), self.dim), np.float32)
        for row, key in zip(rows, keys, strict=True):
            row[:] = self._dense_vector(key)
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
