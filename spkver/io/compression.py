"""Kaldi's compressed matrices.

All three kinds begin with the matrix's least value, its range and its size. CM2 and CM3 then hold each value as two
bytes or one on that range. CM holds four percentiles of each column as two bytes, and then, column by column, each
value as one byte on the straight lines between those.
"""

import struct

import numpy as np

from spkver.arrays import Floats, Ints
from spkver.errors import InputError

HEADER = struct.Struct("<ffii")
TYPES = (b"CM", b"CM2", b"CM3")
MOST_ROWS_FOR_CM2 = 8  # with so few rows, CM's percentiles would cost more than they save
PERCENTILE_CODES = np.array([0, 64, 192, 255])
_SHARES = np.array([np.interp(np.arange(256), PERCENTILE_CODES, unit) for unit in np.eye(4)], np.float32)


def body_size(kind: bytes, rows: int, columns: int) -> int:
    """The bytes that follow the header."""
    return columns * {b"CM": 8 + rows, b"CM2": 2 * rows, b"CM3": rows}[kind]


def _levels(codes: Ints, lowest: float, span: float) -> Floats:
    return np.float32(lowest) + np.float32(span / np.iinfo(codes.dtype).max) * codes.astype(np.float32)


def decompress(kind: bytes, header: bytes, body: bytes) -> Floats:
    lowest, span, rows, columns = HEADER.unpack(header)
    if not abs(lowest) + abs(span) < float(np.finfo(np.float32).max):
        raise InputError("the range of a compressed matrix is not finite")
    if kind != b"CM":
        return _levels(np.frombuffer(body, "<u2" if kind == b"CM2" else "u1"), lowest, span).reshape(rows, columns)
    percentiles = _levels(np.frombuffer(body, "<u2", 4 * columns), lowest, span).reshape(columns, 4)
    codes = np.frombuffer(body, "u1", offset=8 * columns).reshape(columns, rows)
    values, matrix = (percentiles @ _SHARES).ravel(), np.empty((rows, columns), np.float32)
    column_starts, step = 256 * np.arange(columns), max(1, (1 << 14) // max(columns, 1))
    for first in range(0, rows, step):  # few rows at a time, so that their places stay in the cache
        places = np.add(codes[:, first : first + step].T, column_starts, order="C")
        values.take(places, out=matrix[first : first + step], mode="clip")
    return matrix


def compress(matrix: Floats) -> bytes:
    """The type and contents of a matrix with rows, in the kind that `copy-feats --compress=true` chooses."""
    columns = np.ascontiguousarray(matrix.T, np.float32)
    lowest, highest = columns.min(), columns.max()
    span = np.float32(highest - lowest if highest > lowest else 1 + abs(lowest))
    if not np.isfinite(span):
        raise InputError("a matrix with NaN or infinity cannot be compressed")
    header, rows = HEADER.pack(lowest, span, *matrix.shape), len(matrix)

    def two_bytes(values: Floats) -> Ints:
        return np.array(((values - lowest) / span * np.float32(65535)).astype(np.float64) + 0.499, np.int32)

    if rows <= MOST_ROWS_FOR_CM2:
        return b"CM2 " + header + two_bytes(columns.T).astype("<u2").tobytes()
    # The percentiles must rise strictly, also in a constant column.
    steps = np.arange(4)
    ranked = two_bytes(np.sort(columns, axis=1)[:, [0, rows // 4, 3 * (rows // 4), -1]])
    marks = (np.maximum.accumulate(np.minimum(ranked - steps, 65532), axis=1) + steps).astype("<u2")
    percentiles, codes = _levels(marks, float(lowest), float(span)), np.zeros(columns.shape, np.float32)
    widths = np.maximum(np.diff(percentiles), np.finfo(np.float32).tiny)
    for part, count in enumerate(np.diff(PERCENTILE_CODES).tolist()):
        codes += (columns - percentiles[:, part, None]).clip(0, widths[:, part, None]) / widths[:, part, None] * count
    return b"CM " + header + marks.tobytes() + (codes + 0.5).astype(np.uint8).tobytes()


def round_trip(matrix: Floats) -> Floats:
    """The values that an archive gives back for a compressed matrix."""
    if not matrix.size:
        return matrix
    kind, _, contents = compress(matrix).partition(b" ")
    return decompress(kind, contents[: HEADER.size], contents[HEADER.size :])
