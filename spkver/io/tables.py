"""Tables of words with millions of lines, cut into columns by NumPy a block at a time."""

import csv
import io
import mmap
import re
from collections.abc import Callable
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from spkver.arrays import scramble
from spkver.errors import InputError
from spkver.io.lists import decode, read_bytes
from spkver.threads import ordered_map

Words: TypeAlias = NDArray[np.bytes_]
Result = TypeVar("Result")

MAX_TABLE_BYTES = 1 << 31
MAX_WORD_BYTES = 1024
BLOCK_BYTES = 1 << 20
MAPPED_BYTES = 1 << 24  # a larger file is mapped, which spares copying it
SAMPLE_BYTES = 1 << 14


class Block:
    """Whole lines of a table."""

    def __init__(self, table: "Table", first: int, last: int) -> None:
        self._table = table
        self._first, self._last = first, last
        # A newline on either side closes the outer words, and the tail lets any word be read at full width.
        self._bytes = np.full(last - first + 1 + MAX_WORD_BYTES + 8, ord("\n"), np.uint8)
        self._bytes[1 : last - first + 1] = np.frombuffer(table.data, np.uint8, last - first, first)
        gaps = np.flatnonzero(self._bytes[: last - first + 2] <= ord(" "))
        ends_line = self._bytes[gaps] == ord("\n")
        lengths = np.diff(gaps) - 1
        before_word = np.flatnonzero(lengths)
        self._starts, self._lengths = gaps[before_word] + 1, lengths[before_word]
        self._lines = np.cumsum(ends_line, dtype=np.int32)[before_word]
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

    def _where(self, word: int) -> str:
        return self._table.where_byte(self._first + int(self._starts[word]) - 1)

    def where(self, row: int) -> str:
        return self._where(row * self._table.width)

    def line_numbers(self) -> tuple[NDArray[np.int32], int]:
        """Each row's line within the block, from 1, and the block's number of lines."""
        return self._lines[:: self._table.width], self._table.data[self._first : self._last].count(b"\n")

    def column(self, index: int) -> Words:
        """One column's words, padded with zero bytes to a multiple of 8."""
        starts, lengths = self._starts[index :: self._table.width], self._lengths[index :: self._table.width]
        width = -(-int(lengths.max(initial=1)) // 8) * 8
        windows: Any = np.ndarray(len(self._bytes) - width, f"V{width}", self._bytes.data, strides=1)
        masks = (np.tri(width + 1, width, -1, np.uint8) * np.uint8(255)).view(f"V{width}").ravel()
        words: Words = (windows[starts].view(np.uint64) & masks[lengths].view(np.uint64)).view(f"S{width}")
        return words


class Table:
    """A file whose lines all have `width` fields, between white space or as a spreadsheet saves them."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if path.is_file() and path.stat().st_size > MAX_TABLE_BYTES:
            raise InputError(f"{path}: is over the limit of 2 GiB for a list; split it")
        self.data = _plain(_contents(path), path)
        first_line = re.match(rb"\s*([^\n]*)", self.data)
        assert first_line is not None
        self.first_fields = first_line[1].decode().split()
        self.width = len(self.first_fields)
        self.first_place = self.where_byte(first_line.start(1))
        self._start, self._after_first_line = 0, first_line.end()

    def skip_header(self) -> None:
        self._start = self._after_first_line

    def where_byte(self, offset: int) -> str:
        line = self.data[:offset].count(b"\n") + 1
        return f"{self.path}:{line}"

    @cached_property
    def _bounds(self) -> list[tuple[int, int]]:
        cuts = [self._start]
        while len(cuts) == 1 or cuts[-1] < len(self.data):
            cuts.append(self.data.find(b"\n", cuts[-1] + BLOCK_BYTES) + 1 or len(self.data))
        return list(pairwise(cuts))

    def first_block(self) -> Block:
        return Block(self, *self._bounds[0])

    def map(self, function: Callable[[Block], Result]) -> list[Result]:
        if len(self._bounds) == 1:
            return [function(self.first_block())]
        return list(ordered_map(lambda bounds: function(Block(self, *bounds)), self._bounds))

    def line_numbers(self) -> NDArray[np.int32]:
        numbers, before = [], self.data[: self._start].count(b"\n")
        for within_block, lines in self.map(Block.line_numbers):
            numbers.append(within_block + before)
            before += lines
        return np.concatenate(numbers)

    def locate(self, row: int) -> tuple[str, list[str]]:
        """The file and line of a row, and its fields, for a message."""
        for bounds in self._bounds:
            block = Block(self, *bounds)
            if row < (rows := len(block.column(0))):
                return block.where(row), [block.column(index)[row].decode() for index in range(self.width)]
            row -= rows
        raise IndexError(row)


def _contents(path: Path) -> bytes | mmap.mmap:
    if not path.is_file() or path.stat().st_size < MAPPED_BYTES:
        return read_bytes(path)
    with path.open("rb") as stream:
        return mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)


def _plain(data: bytes | mmap.mmap, path: Path) -> bytes | mmap.mmap:
    """The same lines as UTF-8 with only ASCII white space between their fields."""
    sample = data[:SAMPLE_BYTES]
    delimiter = _delimiter(sample.decode("utf-8-sig", "replace"))
    is_ascii = np.frombuffer(data, np.uint8).max(initial=0) < 128
    if not delimiter and is_ascii and b"\0" not in sample and (b"\n" in sample or b"\r" not in sample):
        return data
    lines = io.StringIO(decode(data[:], path).replace("\ufeff", ""), newline=None)
    if not delimiter:
        return "\n".join(" ".join(line.split()) for line in lines).encode()
    try:
        rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        return "\n".join(_plain_line(row) for row in rows).encode()
    except csv.Error as error:
        raise InputError(f"{path}:{rows.line_num}: {error}") from None


def _plain_line(cells: list[str]) -> str:
    """An empty cell before a filled one keeps its column, as the heading of pandas's index must."""
    words = ["_".join(cell.split()) for cell in cells]
    while words and not words[-1]:
        words.pop()
    return " ".join(word or "?" for word in words)


def _delimiter(sample: str) -> str | None:
    """Ids may hold commas and semicolons, so one counts as the delimiter only if it leaves single words."""
    lines = [line for line in sample.splitlines() if line.strip(',; \t"')][:2]
    for delimiter in ";,\t" if lines and "\0" not in sample else "":
        first, *_, last = csv.reader([lines[0], lines[-1]], delimiter=delimiter, skipinitialspace=True)
        is_plain = len(first) == len(lines[0].split()) or len(last) > len(lines[-1].split())
        plain_tabs = delimiter == "\t" and is_plain and '"' not in lines[0]
        if len(first) > 1 and len(last) > 1 and all(len(cell.split()) < 2 for cell in last) and not plain_tabs:
            return delimiter
    return None


def word_hashes(words: Words) -> NDArray[np.uint64]:
    """A 64-bit number for each word, the same however wide its padding is."""
    hashes = np.zeros(len(words), np.uint64)
    for position, lane in enumerate(words.view(np.uint64).reshape(len(words), words.itemsize // 8).T):
        hashes += scramble(lane * np.uint64(2 * position + 1))
    return hashes
