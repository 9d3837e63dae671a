"""The bytes of one Kaldi object: a vector, a matrix, a compressed matrix or a sparse vector.

A vector of integers is read as one of floats, which is how symbols are kept here.

A sparse vector is a Kaldi Posterior of two frames. The first holds the (index, value) pairs. The second holds
(dim - 1, 0), which keeps the dimension and tells its text form from a dense vector's.
"""

import re
import struct
from functools import lru_cache
from typing import IO, Any, NamedTuple, TypeAlias

import numpy as np

from spkver.arrays import Floats, Ints
from spkver.errors import InputError
from spkver.io import compression

BINARY_MARK = b"\0B"
MAX_RECORD_BYTES = 1 << 31
MAX_MATRIX_BYTES = 1 << 34  # of the dense vectors that are held at once
MAX_KEY_BYTES = 4096
MAX_HEADER_BYTES = 15  # of a plain matrix, with its mark
READ_CHUNK_BYTES = 1 << 26

PLAIN_TYPES = {b"FV": ("<f4", 1), b"DV": ("<f8", 1), b"FM": ("<f4", 2), b"DM": ("<f8", 2)}
INTEGER = np.dtype([("size", "u1"), ("value", "<i4")])
PAIR = np.dtype([("index_size", "u1"), ("index", "<i4"), ("value_size", "u1"), ("value", "<f4")])


class SparseVector(NamedTuple):
    indices: Ints
    values: Floats
    dim: int

    @property
    def shape(self) -> tuple[int]:
        return (self.dim,)


Record: TypeAlias = Floats | SparseVector


def read_key(stream: IO[bytes]) -> str | None:
    """The next key, or None at the end of the archive."""
    word = read_word(stream)
    return decode_keys([word])[0] if word else None


def decode_keys(words: list[bytes]) -> list[str]:
    try:
        keys = b" ".join(words).decode().replace("\ufeff", "")
    except UnicodeDecodeError:
        keys = "\0"
    if re.search(r"[\0-\x1f]", keys):
        raise InputError("a key is not UTF-8 text: the file is damaged, is in another encoding, or is no archive")
    return keys.split(" ") if words else []


def read_word(stream: IO[bytes]) -> bytes:
    """The next run of bytes between white space, of which one byte after it is consumed."""
    word = bytearray()
    while (byte := stream.read(1)) and not (word and byte.isspace()):
        if not byte.isspace():
            word += byte
        if len(word) > MAX_KEY_BYTES:
            raise InputError(f"a key is longer than {MAX_KEY_BYTES} bytes: this is not a Kaldi archive")
    return bytes(word)


def read_record(stream: IO[bytes]) -> Record:
    start = _read_exactly(stream, 1)
    if start != BINARY_MARK[:1]:
        return read_text(stream, start)
    _expect(stream, BINARY_MARK[1:])
    return read_binary(stream)


def skip_record(stream: IO[bytes], file_size: int) -> tuple[int, ...]:
    """Pass over a record in a file and return its shape. Only the header of a binary matrix or vector is read."""
    start = stream.tell()
    head = stream.read(5)
    kind = head[2:].strip() if head[:2] == BINARY_MARK else b""
    if kind in PLAIN_TYPES:
        _, shape, size = _plain_header(stream, kind)
    elif kind in compression.TYPES:
        _, shape, size = _compressed_header(stream, kind)
    else:
        stream.seek(start)
        words = [] if kind else stream.readline(MAX_RECORD_BYTES).split()
        if words[:1] == [b"["] and words[-1] == b"]" and words.count(b"[") == 1:
            return (len(words) - 2,)
        stream.seek(start)
        return read_record(stream).shape
    if stream.seek(size, 1) > file_size:
        raise _cut_short(size)
    return shape


def plain_layout(head: bytes) -> tuple[bytes, str, tuple[int, ...]] | None:
    """(header, type of the values, shape), if a record that begins with `head` is a binary vector or matrix."""
    if match := re.match(rb"\0B(?:([FD]V) \x04(....)|([FD]M) \x04(....)\x04(....))", head, re.DOTALL):
        kind, *counts = filter(None, match.groups())
        return match[0], PLAIN_TYPES[kind][0], tuple(int.from_bytes(count, "little") for count in counts)
    return None


def read_binary(stream: IO[bytes]) -> Record:
    first = _read_exactly(stream, 1)
    if first == b"\4":
        return _read_integers_or_sparse(stream)
    token = (first + _read_exactly(stream, 2)).strip()
    if token in compression.TYPES:
        header, _, size = _compressed_header(stream, token)
        return compression.decompress(token, header, _read_exactly(stream, size))
    if token not in PLAIN_TYPES:
        raise InputError(f"the type {token!r} is not a Kaldi vector or matrix")
    dtype, shape, size = _plain_header(stream, token)
    return np.frombuffer(_read_exactly(stream, size), dtype).reshape(shape)


def _plain_header(stream: IO[bytes], token: bytes) -> tuple[str, tuple[int, ...], int]:
    dtype, axes = PLAIN_TYPES[token]
    shape = tuple(_read_count(stream) for _ in range(axes))
    return dtype, shape, _checked_size(shape, np.dtype(dtype).itemsize)


def _checked_size(shape: tuple[int, ...], element_bytes: int) -> int:
    size = element_bytes * shape[0] * (shape[1] if len(shape) > 1 else 1)
    if min(shape) < 0 or size > MAX_RECORD_BYTES or (shape[0] and not size):
        raise InputError(f"the header claims the size {' x '.join(map(str, shape))}; a record holds 0 to 2 GiB")
    return size


def _compressed_header(stream: IO[bytes], token: bytes) -> tuple[bytes, tuple[int, ...], int]:
    if len(token) == 3:
        _expect(stream, b" ")
    header = _read_exactly(stream, compression.HEADER.size)
    shape = compression.HEADER.unpack(header)[2:]
    if not _checked_size(shape, 4) and stream.seekable() and (after := stream.read(4)) != bytes(4):
        stream.seek(-len(after), 1)  # Kaldi writes four zero bytes too many after an empty matrix
    return header, shape, compression.body_size(token, *shape)


def _read_integers_or_sparse(stream: IO[bytes]) -> Record:
    """Both begin with a count and as many integers. Only a Posterior has more numbers after those."""
    count = int.from_bytes(_read_exactly(stream, 4), "little", signed=True)
    data = _read_exactly(stream, _checked_size((count,), INTEGER.itemsize))
    if (following := stream.read(1)) != b"\4":
        if following and stream.seekable():
            stream.seek(-1, 1)
        if ((integers := np.frombuffer(data, INTEGER))["size"] != 4).any():
            raise InputError("a vector of integers is damaged")
        return _exact_floats(integers["value"])
    if count != 2:
        raise InputError("holds posteriors or lists of integers, not a vector or matrix")
    # The first frame's count and pairs, then the second frame's count and its one pair.
    pairs_size = _checked_size((int.from_bytes(data[1:5], "little", signed=True),), PAIR.itemsize)
    data += following + _read_exactly(stream, pairs_size + 9)
    pairs, last = np.frombuffer(data, PAIR, pairs_size // PAIR.itemsize, 5), np.frombuffer(data[-10:], PAIR)
    if (np.frombuffer(data, INTEGER)["size"] != 4).any():
        raise InputError("a sparse vector is damaged")
    last = last[: data[-15:-10] == _counts(1)]
    return _sparse_vector(pairs["index"].copy(), pairs["value"], last["index"], last["value"])


def _exact_floats(integers: Ints) -> Floats:
    narrow = integers.astype(np.float32)
    return narrow if (narrow == integers).all() else integers.astype(np.float64)


def _sparse_vector(indices: Any, values: Floats, last_index: Any, zero: Floats) -> SparseVector:
    if len(last_index) != 1 or zero.tolist() != [0] or not 0 <= last_index[0] < MAX_RECORD_BYTES // 4:
        raise InputError("a sparse vector must end with the frame [ dim-1 0 ]")
    if len(indices) != len(values) or not ((indices >= 0) & (indices <= last_index[0]) & (indices % 1 == 0)).all():
        raise InputError("a sparse vector has an index outside its dimension")
    return SparseVector(indices.astype(np.int32), values.astype(np.float32), int(last_index[0]) + 1)


def read_text(stream: IO[bytes], start: bytes = b"") -> Record:
    line = start if start == b"\n" else start + stream.readline(MAX_RECORD_BYTES)
    if re.fullmatch(rb"\s*+(?:-?[0-9]{1,10}+(?:\s++|\Z))*+", line) and line:
        return _exact_floats(np.array(line.split(), np.int64))
    before, bracket, rest = line.partition(b"[")
    if before.strip() or not bracket:
        raise InputError("expected '[' or binary data after the key; is this an scp file or no archive at all?")
    if b"[" in rest:
        frames = [_numbers(frame) for frame in _until_bracket(rest.replace(b"]", b"", 1)).split(b"[", 1)]
        return _sparse_vector(*(frame[parity::2] for frame in frames for parity in (0, 1)))
    lines = [rest]
    while b"]" not in lines[-1] and (line := stream.readline(MAX_RECORD_BYTES)):
        lines.append(line)
    lines[-1] = _until_bracket(lines[-1])
    if len(lines) == 1:
        return _numbers(lines[0]).astype(np.float32)
    rows = [_numbers(line) for line in lines if line.strip()]
    if len({len(row) for row in rows}) > 1:
        raise InputError("the rows of a text matrix differ in length")
    return np.array(rows, np.float32) if rows else np.zeros((0, 0), np.float32)


def _until_bracket(line: bytes) -> bytes:
    inside, bracket, after = line.partition(b"]")
    if not bracket or after.strip():
        raise InputError("text follows the closing ']'" if bracket else "cut short before the closing ']'")
    return inside


def _numbers(text: bytes) -> Floats:
    try:
        return np.array(text.split(), np.float64)
    except ValueError as error:
        raise InputError(f"expected numbers: {str(error)[:100]}") from None


def _read_count(stream: IO[bytes]) -> int:
    _expect(stream, b"\4")
    return int.from_bytes(_read_exactly(stream, 4), "little", signed=True)


def _expect(stream: IO[bytes], expected: bytes) -> None:
    if _read_exactly(stream, len(expected)) != expected:
        raise InputError("the record's header is damaged")


def _read_exactly(stream: IO[bytes], size: int) -> bytes:
    """In chunks, so that a false size costs no more memory than the data that are really there."""
    chunks = []
    missing = size
    while missing:
        if not (chunk := stream.read(min(missing, READ_CHUNK_BYTES))):
            raise _cut_short(size)
        chunks.append(chunk)
        missing -= len(chunk)
    return b"".join(chunks)


def _cut_short(size: int) -> InputError:
    return InputError(f"cut short (truncated): the data end where {size} byte(s) are due")


def binary_bytes(record: Record, compress: bool = False) -> bytes:
    """A record's binary form, without the mark before it. Only matrices can be compressed."""
    if isinstance(record, SparseVector):
        pairs = np.empty(len(record.indices) + 1, PAIR)
        pairs["index_size"] = pairs["value_size"] = 4
        pairs["index"], pairs["value"] = np.append(record.indices, record.dim - 1), np.append(record.values, 0)
        return _counts(2, len(record.indices)) + pairs[:-1].tobytes() + _counts(1) + pairs[-1:].tobytes()
    if compress and record.ndim == 2 and record.size:
        return compression.compress(record)
    double = record.dtype == np.float64
    return _header(double, record.shape) + record.astype("<f8" if double else "<f4", copy=False).tobytes()


@lru_cache(maxsize=16)
def _header(double: bool, shape: tuple[int, ...]) -> bytes:
    token = (b"D" if double else b"F") + (b"V " if len(shape) == 1 else b"M ")
    return token + _counts(*(shape if all(shape) else (0,) * len(shape)))  # Kaldi refuses 0 x N


def _counts(*counts: int) -> bytes:
    return b"".join(struct.pack("<bi", 4, count) for count in counts)


def text_bytes(record: Record) -> bytes:
    def numbers(values: Floats) -> str:
        return "".join(f"{value:.9g} " for value in values.tolist())

    if isinstance(record, SparseVector):
        pairs = zip(record.indices.tolist(), record.values.tolist(), strict=True)
        return f"[ {''.join(f'{index} {value:.9g} ' for index, value in pairs)}] [ {record.dim - 1} 0 ]\n".encode()
    if record.ndim == 1:
        return f" [ {numbers(record)}]\n".encode()
    return (" [" + "".join(f"\n  {numbers(row)}" for row in record) + ("]\n" if len(record) else " ]\n")).encode()
