"""Reading and writing Kaldi archives."""

import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO

import numpy as np

from spkver.arrays import Floats
from spkver.errors import InputError, naming
from spkver.io import records
from spkver.io.lists import decode, keyed_lines, read_ids
from spkver.io.origins import HEAD_BYTES, Origin, read_origin, require_same_origin, write_origin
from spkver.io.outputs import is_stream, output_file, transaction, write_lines
from spkver.io.pipes import command_input, naming_spool, open_source
from spkver.io.records import Record, SparseVector
from spkver.io.specifiers import Location, ReadSpec, WriteSpec
from spkver.parts import Part

ROW_OVERRUN = 3  # Kaldi lets a range of rows end this far past a matrix, for segments rounded to frames


class Archive:
    """Any archive, by key and from any thread. Only an index is held in memory; a pipe is kept in a temporary file."""

    def __init__(self, spec: ReadSpec | str) -> None:
        spec = ReadSpec.parse(spec) if isinstance(spec, str) else spec
        self.name = "standard input" if spec.source == "-" else spec.source
        self._locations: dict[str, Location] = {}
        self._shapes: dict[str, tuple[int, ...]] = {}
        if spec.is_scp:
            self._index_scp(spec.source)
        elif spec.path and spec.path.is_file():
            self._index_ark(spec.path)
        else:
            self._spool = tempfile.NamedTemporaryFile(prefix="spkver-")  # noqa: SIM115 (lives as long as the archive)
            with naming_spool(), open_source(spec.source) as stream:
                shutil.copyfileobj(stream, self._spool, 1 << 20)
                self._spool.flush()
            self._index_ark(Path(self._spool.name))

    def _index_scp(self, source: str) -> None:
        with open_source(source) as stream:
            text = decode(stream.read(), self.name)
        for key, (number, rest) in keyed_lines(text, self.name).items():
            with naming(f"{self.name}:{number}: key '{key}'"):
                self._locations[key] = Location.parse(rest)

    def _index_ark(self, path: Path) -> None:
        size, source = path.stat().st_size, str(path)
        with path.open("rb") as stream, naming(self.name):
            while True:
                with naming(f"after key '{next(reversed(self._locations))}'" if self._locations else "first key"):
                    key = records.read_key(stream)
                if key is None:
                    return
                if key in self._locations:
                    raise InputError(f"key '{key}' is repeated")
                self._locations[key] = Location(source, stream.tell())
                with naming(f"key '{key}'"):
                    self._shapes[key] = records.skip_record(stream, size)

    @property
    def keys(self) -> list[str]:
        return list(self._locations)

    @cached_property
    def files(self) -> list[Path]:
        sources = dict.fromkeys(location.source for location in self._locations.values())
        return [Path(source) for source in sources if not source.endswith("|")]

    @cached_property
    def origin(self) -> Origin:
        """The settings that made the records, as far as they are known."""
        known = [(path, origin) for path in self.files if (origin := read_origin(path))]
        for other in known[1:]:
            require_same_origin(*known[0], *other)
        return known[0][1] if known else {}

    @cached_property
    def dim(self) -> int:
        """Columns of the first matrix with any rows, or the length of the first vector."""
        return next((shape[-1] for shape in map(self.shape, self._locations) if shape[0]), 0)

    @property
    def signature(self) -> Origin:
        """What a model trained on this archive asks of its later input."""
        return {**self.origin, "dim": self.dim} if self.dim else self.origin

    def __contains__(self, key: str) -> bool:
        return key in self._locations

    def require(self, keys: Iterable[str], named_by: object) -> None:
        if missing := [key for key in keys if key not in self._locations]:
            raise InputError(f"{self.name}: lacks {len(missing)} item(s) of {named_by}, first '{missing[0]}'")

    def listed(self, items: Path | None) -> list[str]:
        """The keys in the list `items`, which must all be here, or else all keys. Sorted either way."""
        keys = read_ids(items) if items else sorted(self._locations)
        self.require(keys, items)
        if not keys:
            raise InputError(f"{self.name}: is empty")
        return keys

    def share(self, items: Path | None, part: Part) -> list[str]:
        """One job's share of the `listed` keys, balanced by their frames."""
        keys = self.listed(items)
        return part.of(keys, self.lengths(keys))

    def shape(self, key: str) -> tuple[int, ...]:
        if key not in self._shapes:
            location = self._location(key)
            if location.ranges or location.source.endswith("|"):
                self._shapes[key] = self[key].shape
            else:
                with naming(f"{self.name}: key '{key}'"), Path(location.source).open("rb") as stream:
                    size = stream.seek(0, 2)
                    stream.seek(location.offset)
                    self._shapes[key] = records.skip_record(stream, size)
        return self._shapes[key]

    def lengths(self, keys: Iterable[str]) -> list[int]:
        return [self.shape(key)[0] for key in keys]

    def _location(self, key: str) -> Location:
        if key not in self._locations:
            raise InputError(f"{self.name}: has no key '{key}'")
        return self._locations[key]

    def __getitem__(self, key: str) -> Record:
        location = self._location(key)
        with naming(f"{self.name}: key '{key}'"), open_source(location.source) as stream:
            if location.offset:
                stream.seek(location.offset)
            record = records.read_record(stream)
            return _cut(record, location) if location.ranges else record

    def matrix(self, key: str) -> Floats:
        """An item's finite float32 (frames, dim) matrix."""
        record = self[key]
        if not record.shape[0]:
            return np.zeros((0, self.dim), np.float32)
        if isinstance(record, SparseVector) or record.ndim != 2:
            raise InputError(f"{self.name}: key '{key}': holds a vector where a matrix of frames is due")
        return self.checked(key, record, record.shape[1])

    def checked(self, key: str, values: Floats, dim: int) -> Floats:
        if dim != self.dim:
            raise InputError(f"{self.name}: key '{key}': has dimension {dim}, but earlier records have {self.dim}")
        values = values.astype(np.float32, copy=False)
        if not np.isfinite(values).all():
            raise InputError(f"{self.name}: key '{key}': holds NaN or infinity; extract it again or leave it out")
        return values


def _cut(record: Record, location: Location) -> Floats:
    if isinstance(record, SparseVector) or len(location.ranges) > record.ndim:
        raise InputError("the range has more axes than the record")
    for axis, (span, length) in enumerate(zip(location.ranges, record.shape, strict=False)):
        if span and (span[0] >= length or span[1] >= length + (0 if axis else ROW_OVERRUN)):
            raise InputError(f"the range {span[0]}:{span[1]} lies outside the record's {length}")
    return np.ascontiguousarray(record[tuple(slice(s[0], s[1] + 1) if s else slice(None) for s in location.ranges)])


@contextmanager
def archive_writer(spec: WriteSpec | str, origin: Origin | None = None) -> Iterator[Callable[[str, Record], None]]:
    """Yields `write(key, record)`. The ark, its scp and its origin appear together, on success."""
    spec = WriteSpec.parse(spec) if isinstance(spec, str) else spec
    offsets: dict[str, int] = {}
    head = bytearray()
    position = 0

    def write(key: str, record: Record) -> None:
        nonlocal position
        if key.split() != [key] or key in offsets:
            raise InputError(f"{spec.target}: the key '{key}' is empty, repeated or holds white space")
        start = f"{key} ".encode()
        offsets[key] = position + len(start)
        body = [records.text_bytes(record)] if spec.text else [records.BINARY_MARK, records.binary_bytes(record)]
        for data in (start, *body):
            position += stream.write(data)
            head.extend(data[: HEAD_BYTES - len(head)])

    with transaction():
        with _open_target(spec) as stream:
            yield write
        if origin and spec.path and not is_stream(spec.path):
            write_origin(spec.path, bytes(head), origin)
        if spec.scp and spec.path:
            ark = spec.path.absolute()
            write_lines(spec.scp, (f"{key} {ark}:{offset}" for key, offset in offsets.items()))


def _open_target(spec: WriteSpec) -> AbstractContextManager[IO[bytes]]:
    return command_input(spec.target[1:].strip()) if spec.target.startswith("|") else output_file(Path(spec.target))


def write_archive(spec: WriteSpec | str, items: Iterable[tuple[str, Record]], origin: Origin | None = None) -> int:
    count = 0
    with archive_writer(spec, origin) as write:
        for key, record in items:
            write(key, record)
            count += 1
    return count


def join_archives(parts: Sequence[Archive], spec: WriteSpec, only: set[str] | None = None) -> int:
    """Copy archives into one. They must come from the same settings."""
    filled = [part for part in parts if part.keys]
    for part in filled[1:]:
        require_same_origin(filled[0].name, filled[0].origin, part.name, part.origin)
    items = ((key, part[key]) for part in filled for key in part.keys if only is None or key in only)
    return write_archive(spec, items, filled[0].origin if filled else None)
