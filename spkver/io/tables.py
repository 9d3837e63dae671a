"""Tables of words with millions of lines, cut into columns by NumPy a block at a time.

tests/bench/lists.py compares this with the CSV readers of NumPy, PyArrow and Polars.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from spkver.arrays import Ints, scramble
from spkver.errors import InputError, naming
from spkver.io.lists import SAMPLE_BYTES, decode, read_bytes
from spkver.io.open_files import OpenFile
from spkver.io.spreadsheets import find_delimiter, find_header, plain_text
from spkver.threads import ordered_map

Words: TypeAlias = NDArray[np.bytes_]  # padded with zero bytes to a multiple of 8
Result = TypeVar("Result")

MAX_TABLE_BYTES = 1 << 31
MAX_WORD_BYTES = 1024
BLOCK_BYTES = 1 << 19
HELD_BYTES = 1 << 22  # a larger file stays on disk, and is read a block at a time


class Block:
    """Whole lines of a table."""

    def __init__(self, table: "Table", first: int, last: int) -> None:
        self._table, self._first = table, first
        data = table.plain_bytes(first, last)
        # A newline on either side closes the outer words, and the tail lets any word be read at full width.
        self._bytes = np.frombuffer(b"".join([b"\n", data, b"\n" * (MAX_WORD_BYTES + 8)]), np.uint8)
        gaps = np.flatnonzero(self._bytes[: len(data) + 2] <= ord(" "))
        lines = np.cumsum(self._bytes[gaps] == ord("\n"), dtype=np.int32)
        lengths = np.diff(gaps) - 1
        words = len(lengths) - (lengths[-1] == 0)
        before_word = slice(words) if lengths[:words].all() else np.flatnonzero(lengths)
        self._starts, self._lengths, self._lines = gaps[before_word] + 1, lengths[before_word], lines[before_word]
        self.line_ends = int(lines[-1]) - 2
        self._require_shape()

    def _require_shape(self) -> None:
        firsts, lasts = self._lines[:: self._table.width], self._lines[self._table.width - 1 :: self._table.width]
        if not np.array_equal(firsts, lasts) or (firsts[1:] == firsts[:-1]).any():
            counts = np.bincount(self._lines)
            odd = np.flatnonzero((counts != 0) & (counts != self._table.width))
            where = self._where(int(np.searchsorted(self._lines, odd[0])))
            raise InputError(f"{where}: has {counts[odd[0]]} field(s), but the first line has {self._table.width}")
        if self._lengths.max(initial=0) > MAX_WORD_BYTES:
            raise InputError(f"{self._where(int(self._lengths.argmax()))}: a field is over {MAX_WORD_BYTES} bytes long")

    def __len__(self) -> int:
        return len(self._starts) // self._table.width

    def _where(self, word: int) -> str:
        return f"{self._table.path}:{self._table.lines_before(self._first) + self._lines[word]}"

    def where(self, row: int) -> str:
        return self._where(row * self._table.width)

    @property
    def line_numbers(self) -> Ints:
        """Each row's line within the block, from 1."""
        return self._lines[:: self._table.width]

    def column(self, index: int) -> Words:
        starts, lengths = self._starts[index :: self._table.width], self._lengths[index :: self._table.width]
        width = _padded(int(lengths.max(initial=1)))
        windows: Any = np.ndarray(len(self._bytes) - width, f"V{width}", self._bytes.data, strides=1)
        masks = (np.tri(width + 1, width, -1, np.uint8) * np.uint8(255)).view(f"V{width}").ravel()
        lanes = windows[starts].view(np.uint64)
        lanes &= masks.take(lengths).view(np.uint64)
        words: Words = lanes.view(f"S{width}")
        return words


class Table:
    """A file whose lines all have `width` fields, between white space or as a spreadsheet saves them.

    `first_fields` are those of the header if it `has_header`, and else of the first row.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._size = path.stat().st_size if path.is_file() else 0
        if self._size > MAX_TABLE_BYTES:
            raise InputError(f"{path}: is over the limit of 2 GiB for a list; split it")
        self._file = OpenFile(path) if self._size > HELD_BYTES else None
        if not self._file or b"\n" not in self._file.read(0, SAMPLE_BYTES):
            data = read_bytes(path)
            self._data = data if b"\n" in data[:SAMPLE_BYTES] else data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            self._file, self._size = None, len(self._data)
        sample = self._read(0, self._end_of_line(SAMPLE_BYTES))
        text = decode(sample, path)
        with naming(path):
            self._delimiter = find_delimiter(text)
            lines = [plain_text(line, self._delimiter) for line in text.split("\n", 100)[:100]]
        header = find_header(lines)
        first = header or next((number for number, line in enumerate(lines) if line.strip()), 0)
        self.has_header = header is not None
        self.first_fields, self.first_place = lines[first].split(), f"{path}:{first + 1}"
        self.width = len(self.first_fields) or 1
        above = sample.split(b"\n", first + 1)[: first + self.has_header]
        self._start = min(sum(len(line) + 1 for line in above), self._size)

    def _read(self, first: int, last: int) -> bytes:
        return self._file.read(first, last - first) if self._file else self._data[first:last]

    def _end_of_line(self, offset: int) -> int:
        for first in range(offset, self._size, MAX_WORD_BYTES):
            if (found := self._read(first, first + MAX_WORD_BYTES).find(b"\n")) >= 0:
                return first + found + 1
        return self._size

    def plain_bytes(self, first: int, last: int) -> bytes:
        """These lines as UTF-8 with only ASCII white space between their fields."""
        data = self._read(first, last)
        if data.isascii() and b"\0" not in data:
            if not self._delimiter:
                return data
            mark, lines = self._delimiter.encode(), b"\n" + data + b"\n"
            if not any(odd in lines for odd in (b'"', b" ", mark * 2, b"\n" + mark, mark + b"\n", mark + b"\r")):
                return data.replace(mark, b" ")
        text = decode(data, self.path, lambda: self.lines_before(first))
        with naming(self.path):
            return plain_text(text, self._delimiter, self.width if self.has_header else 0).encode()

    def lines_before(self, offset: int) -> int:
        starts = range(0, offset, BLOCK_BYTES)
        return sum(self._read(first, min(first + BLOCK_BYTES, offset)).count(b"\n") for first in starts)

    @cached_property
    def _bounds(self) -> list[tuple[int, int]]:
        cuts = [self._start]
        while len(cuts) == 1 or cuts[-1] < self._size:
            cuts.append(self._end_of_line(cuts[-1] + BLOCK_BYTES))
        return list(pairwise(cuts))

    def blocks(self) -> Iterator[Block]:
        return (Block(self, *bounds) for bounds in self._bounds)

    def map(self, function: Callable[[Block], Result]) -> Iterator[Result]:
        """On all threads."""
        if len(self._bounds) == 1:
            return map(function, self.blocks())
        return ordered_map(lambda bounds: function(Block(self, *bounds)), self._bounds)

    def line_numbers(self) -> Ints:
        numbers, before = [], self.lines_before(self._start)
        for within_block, line_ends in self.map(lambda block: (block.line_numbers, block.line_ends)):
            numbers.append(within_block + before)
            before += line_ends
        return np.concatenate(numbers)

    def locate(self, row: int) -> tuple[Block, int]:
        """The block that holds a row, and the row's place in it."""
        for block in self.blocks():
            if row < len(block):
                return block, row
            row -= len(block)
        raise IndexError(row)


def _padded(length: int) -> int:
    return -(-length // 8) * 8


def as_words(strings: Sequence[str] | Words) -> Words:
    words = strings if isinstance(strings, np.ndarray) else np.array([string.encode() for string in strings], "S")
    return words.astype(f"S{_padded(words.itemsize)}")


def word_hashes(words: Words) -> NDArray[np.uint64]:
    """A 64-bit number for each word, the same however wide its padding is."""
    hashes = np.zeros(len(words), np.uint64)
    for position, lane in enumerate(words.view(np.uint64).reshape(len(words), words.itemsize // 8).T):
        hashes += scramble(lane * np.uint64(2 * position + 1))
    return hashes
