"""Archives with one vector for each item, dense or sparse.

An item that was cut for training also has a vector for each piece, under `ITEM#piece1`, `ITEM#piece2` and so on.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from spkver.arrays import Floats, Rows
from spkver.errors import InputError
from spkver.io.archives import Archive
from spkver.io.records import Record, SparseVector

_PIECE = re.compile(r"#piece\d+$")


def piece_key(item: str, number: int) -> str:
    return f"{item}#piece{number}"


def item_of(key: str) -> str:
    """The item that a key, whole or piece, belongs to."""
    return _PIECE.sub("", key)


class VectorArchive(Archive):
    @cached_property
    def _pieces(self) -> dict[str, list[str]]:
        pieces: dict[str, list[str]] = {}
        for key in self.keys:
            if (item := item_of(key)) != key:
                pieces.setdefault(item, []).append(key)
        return pieces

    def examples(self, items: Sequence[str]) -> list[str]:
        """The keys to train on: each item's pieces if it was cut, else the item."""
        return [key for item in items for key in self._pieces.get(item, [item])]

    def rows(self, keys: Sequence[str]) -> Rows:
        """A float32 (keys, dim) matrix, sparse if the archive is."""
        if keys and isinstance(self[keys[0]], SparseVector):
            return self._sparse_rows(keys)
        rows = np.empty((len(keys), self.dim), np.float32)
        for row, key in zip(rows, keys, strict=True):
            row[:] = self._dense_vector(key)
        return rows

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
