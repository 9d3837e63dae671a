"""Where the records of an ark or scp file are, and reading them from there."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, lru_cache
from itertools import repeat
from os import pread
from pathlib import Path
from typing import IO, Any

import numpy as np

from spkver.arrays import Bools, Floats, Ints, blocks
from spkver.errors import InputError, message_of, naming
from spkver.io import records
from spkver.io.lists import decode, keyed_lines
from spkver.io.open_files import OpenFile
from spkver.io.pipes import naming_spool, open_source
from spkver.io.records import Record, SparseVector
from spkver.io.specifiers import Location, Ranges, ReadSpec

ROW_OVERRUN = 3  # Kaldi lets a range of rows end this far past a matrix, for segments rounded to frames
MOST_OPEN_FILES = 32
CHUNK_BYTES = 1 << 20
SMALL_RECORD_BYTES = 1 << 15  # smaller records cost more to handle one by one than to read
GAP_BYTES = 1 << 12  # a shorter gap between two records is read with them, which spares a system call


def _open_if_file(source: str) -> OpenFile | None:
    return OpenFile(Path(source)) if source != "-" and not source.endswith("|") and Path(source).is_file() else None


class KaldiFiles:
    """Only an index is held in memory; a pipe is kept in a temporary file. Records are numbered in their order."""

    def __init__(self, spec: ReadSpec, name: str) -> None:
        self.keys: list[str] = []
        self._shapes: dict[int, tuple[int, ...]] = {}
        self._ark_shapes: list[tuple[int, ...]] = []  # indexing an ark finds them all
        self._ranges: dict[int, Ranges] = {}
        self._open = lru_cache(MOST_OPEN_FILES)(_open_if_file)
        if spec.is_scp:
            sources, offsets = self._index_scp(spec.source, name)
            self._sources = list(dict.fromkeys(sources))
            numbers = {source: number for number, source in enumerate(self._sources)}
            self._source_numbers = np.fromiter(map(numbers.__getitem__, sources), np.int32, len(sources))
        else:
            self._sources = [spec.source if self._open(spec.source) else self._spooled(spec.source)]
            with naming(name):
                offsets = self._index_ark(self._sources[0])
            self._source_numbers = np.zeros(len(offsets), np.int32)
        self._offsets = np.array(offsets, np.int64)

    def _spooled(self, source: str) -> str:
        self._spool = tempfile.NamedTemporaryFile(prefix="spkver-")  # noqa: SIM115 (lives as long as the archive)
        with naming_spool(), open_source(source) as stream:
            shutil.copyfileobj(stream, self._spool, CHUNK_BYTES)
            self._spool.flush()
        return self._spool.name

    def _index_scp(self, source: str, name: str) -> tuple[list[str], list[int]]:
        with open_source(source) as stream:
            text = decode(stream.read(), name).replace("\ufeff", "")
        if re.fullmatch(r"(?:\S++ [^\s:]++:[0-9]{1,18}+\n)*+", text):
            words = text.split()
            self.keys, places = words[::2], ":".join(words[1::2]).split(":")
            if len(set(self.keys)) == len(self.keys) > 0:
                return places[::2], list(map(int, places[1::2]))
        lines, locations = keyed_lines(text, name), []
        for key, (number, rest) in lines.items():
            try:
                locations.append(Location.parse(rest))
            except InputError as error:
                raise InputError(f"{name}:{number}: key '{key}': {error}") from None
        self.keys = list(lines)
        self._ranges = {number: location.ranges for number, location in enumerate(locations) if location.ranges}
        return [location.source for location in locations], [location.offset for location in locations]

    def _index_ark(self, source: str) -> list[int]:
        file, offsets, shapes = self._open(source), list[int](), list[tuple[int, ...]]()
        assert file is not None
        stream, alike = file.stream(), 0
        while True:
            place = f"after key '{self.keys[-1]}'" if self.keys else "first key"
            try:
                if (key := records.read_key(stream)) is None:
                    break
                place, start = f"key '{key}'", stream.tell()
                shape = records.skip_record(stream, file.size)
            except (InputError, OSError) as error:
                raise InputError(f"{place}: {message_of(error)}") from None
            alike = alike + 1 if shapes[-1:] == [shape] else 0
            self.keys.append(key)
            offsets.append(start)
            shapes.append(shape)
            if alike % 256 == 8 and (size := stream.tell() - start) < SMALL_RECORD_BYTES:
                keys, starts = _following_alike(file, start, size)
                self.keys += keys
                offsets += starts
                shapes += [shape] * len(keys)
                stream.seek(offsets[-1] + size)
        self._ark_shapes = shapes
        return offsets

    @cached_property
    def files(self) -> list[Path]:
        return [Path(source) for source in self._sources if self.keys and not source.endswith("|")]

    @contextmanager
    def _stream(self, number: int) -> Iterator[IO[bytes]]:
        source, offset = self._sources[self._source_numbers[number]], int(self._offsets[number])
        if file := self._open(source):
            yield file.stream(offset)
            return
        with open_source(source) as stream:
            if offset:
                stream.seek(offset)
            yield stream

    def _whole_in(self, number: int) -> OpenFile | None:
        """The record's file, unless it comes from a command or is cut to a range."""
        return None if number in self._ranges else self._open(self._sources[self._source_numbers[number]])

    def shape(self, number: int) -> tuple[int, ...]:
        if number < len(self._ark_shapes):
            return self._ark_shapes[number]
        if number not in self._shapes:
            if file := self._whole_in(number):
                self._shapes[number] = records.skip_record(file.stream(int(self._offsets[number])), file.size)
            else:
                self._shapes[number] = self.read(number).shape
        return self._shapes[number]

    def read(self, number: int) -> Record:
        with self._stream(number) as stream:
            record = records.read_record(stream)
        return _cut(record, self._ranges[number]) if number in self._ranges else record

    def compressed_bytes(self, number: int) -> bytes | None:
        """The record as it is stored, if it is a whole compressed matrix."""
        file, offset = self._whole_in(number), int(self._offsets[number])
        if not file or file.read(offset, 4) != records.BINARY_MARK + b"CM":
            return None
        records.skip_record(stream := file.stream(offset), file.size)
        return file.read(offset, stream.tell() - offset)

    def fill(self, rows: Floats, numbers: Ints) -> Bools:
        """Read in bulk those of the records that are binary vectors of the rows' length. Says which those were."""
        filled = np.zeros(len(numbers), bool)
        order = np.lexsort((self._offsets[numbers], self._source_numbers[numbers]))
        if self._ranges:
            order = order[[number not in self._ranges for number in numbers[order].tolist()]]
        sources = self._source_numbers[numbers[order]]
        for own in np.split(order, np.flatnonzero(np.diff(sources)) + 1) if len(order) else ():
            file, offsets = (
                self._open(self._sources[self._source_numbers[numbers[own[0]]]]),
                self._offsets[numbers[own]],
            )
            if file and (layout := records.plain_layout(file.read(int(offsets[0]), records.MAX_HEADER_BYTES))):
                header, dtype, shape = layout
                if shape not in ((rows.shape[1],), (1, rows.shape[1])):
                    continue
                record = np.dtype([("header", f"V{len(header)}"), ("values", dtype, (rows.shape[1],))])
                for block in blocks(len(own), max(1, CHUNK_BYTES // record.itemsize)):
                    if (found := _gathered(file, offsets[block], record)) is not None:
                        with np.errstate(over="ignore", invalid="ignore"):
                            rows[own[block]] = found["values"]
                        filled[own[block]] = found["header"] == np.void(header)
        return filled


def _following_alike(file: OpenFile, start: int, size: int) -> tuple[list[str], list[int]]:
    """The keys and offsets of the records that follow the one at `start` and have its header, as embeddings do."""
    keys: list[bytes] = []
    if not (layout := records.plain_layout(file.read(start, records.MAX_HEADER_BYTES))):
        return [], []
    key, rest = rb"[!-\xff]{1,%d}+" % records.MAX_KEY_BYTES, re.escape(layout[0]) + b".{%d}" % (size - len(layout[0]))
    # The second branch swallows whatever follows the run, so that no key is ever sought inside other data.
    pattern, position = re.compile(b"(%b) %b|.+" % (key, rest), re.DOTALL), start + size
    while found := [key for key in pattern.findall(file.read(position, CHUNK_BYTES)) if key]:
        keys += found
        position += sum(map(len, found)) + len(found) * (1 + size)
    ends = start + size + np.cumsum(np.fromiter(map(len, keys), np.int64, len(keys)) + 1 + size)
    return records.decode_keys(keys), (ends - size).tolist()


def _gathered(file: OpenFile, offsets: Ints, record: np.dtype[Any]) -> Any:
    """The records at these rising offsets, or None if the file ends before them."""
    size = record.itemsize
    begins_read = np.append(True, np.diff(offsets) > size + GAP_BYTES)
    starts = offsets[begins_read]
    lengths = offsets[np.append(begins_read[1:], True)] + size - starts
    data = b"".join(map(pread, repeat(file.descriptor), lengths.tolist(), starts.tolist()))
    if len(data) < lengths.sum():
        return None
    if len(offsets) == 1:
        return np.frombuffer(data, record)
    places = offsets + (np.cumsum(lengths) - lengths - starts)[np.cumsum(begins_read) - 1]
    windows: Any = np.ndarray(len(data) - size + 1, f"V{size}", data, strides=1)
    return windows[places].view(record)


def _cut(record: Record, ranges: Ranges) -> Floats:
    if isinstance(record, SparseVector) or len(ranges) > record.ndim:
        raise InputError("the range has more axes than the record")
    for axis, (span, length) in enumerate(zip(ranges, record.shape, strict=False)):
        if span and (span[0] >= length or span[1] >= length + (0 if axis else ROW_OVERRUN)):
            raise InputError(f"the range {span[0]}:{span[1]} lies outside the record's {length}")
    return np.ascontiguousarray(record[tuple(slice(s[0], s[1] + 1) if s else slice(None) for s in ranges)])
