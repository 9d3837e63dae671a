"""Reading archives, whether Kaldi's or NumPy's, and writing Kaldi's."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, Protocol

import numpy as np

from spkver.arrays import Bools, Floats, Ints
from spkver.errors import InputError, naming
from spkver.io import records
from spkver.io.kaldi_files import KaldiFiles
from spkver.io.lists import read_ids
from spkver.io.matching import match_names
from spkver.io.origins import HEAD_BYTES, Origin, read_origin, require_same_origin, write_origin
from spkver.io.outputs import is_stream, output_file, transaction
from spkver.io.pipes import command_input
from spkver.io.records import Record, SparseVector
from spkver.io.specifiers import ReadSpec, WriteSpec
from spkver.parts import Part

WRITE_BYTES = 1 << 18


class Store(Protocol):
    """Records by their number, which is their place in `keys`."""

    keys: list[str]

    @property
    def files(self) -> list[Path]: ...

    def shape(self, number: int) -> tuple[int, ...]: ...

    def read(self, number: int) -> Record: ...

    def fill(self, rows: Floats, numbers: Ints) -> Bools:
        """Put into `rows` those of the vectors that can be read in bulk, and say which those were."""


class Archive:
    """Any archive, by key and from any thread."""

    def __init__(self, spec: ReadSpec | str) -> None:
        spec = ReadSpec.parse(spec) if isinstance(spec, str) else spec
        self.name = "standard input" if spec.source == "-" else spec.source
        if spec.is_numpy:
            from spkver.io.numpy_files import open_numpy

            self._store: Store = open_numpy(spec)
        else:
            self._store = KaldiFiles(spec, self.name)
        keys = self._store.keys
        self._numbers = dict(zip(keys, range(len(keys)), strict=True))
        if len(self._numbers) < len(keys):
            raise InputError(f"{self.name}: key '{Counter(keys).most_common(1)[0][0]}' is repeated")

    @property
    def keys(self) -> list[str]:
        return list(self._store.keys)

    @property
    def files(self) -> list[Path]:
        return self._store.files

    @cached_property
    def origin(self) -> Origin:
        """The settings that made the records, as far as they are known."""
        arks = self.files if isinstance(self._store, KaldiFiles) else []
        known = [(path, origin) for path in arks if (origin := read_origin(path))]
        for other in known[1:]:
            require_same_origin(*known[0], *other)
        return known[0][1] if known else {}

    @cached_property
    def dim(self) -> int:
        """Columns of the first matrix with any rows, or the length of the first vector."""
        return next((shape[-1] for shape in map(self.shape, self._numbers) if shape[0]), 0)

    @property
    def signature(self) -> Origin:
        """What a model trained on this archive asks of its later input."""
        return {**self.origin, "dim": self.dim} if self.dim else self.origin

    def __contains__(self, key: str) -> bool:
        return key in self._numbers

    def require(self, keys: Iterable[str], named_by: object) -> None:
        if missing := [key for key in keys if key not in self._numbers]:
            raise InputError(f"{self.name}: lacks {len(missing)} item(s) of {named_by}, first '{missing[0]}'")

    def listed(self, items: Path | None) -> list[str]:
        """The keys in the list `items`, which must all be here, or else all keys. Sorted either way."""
        keys = read_ids(items) if items else sorted(self._numbers)
        self.require(keys, items)
        if not keys:
            raise InputError(f"{self.name}: is empty")
        return keys

    def share(self, items: Path | None, part: Part) -> list[str]:
        """One job's share of the `listed` keys, balanced by their frames."""
        keys = self.listed(items)
        return part.of(keys, self.lengths(keys))

    def keys_for(self, names: Sequence[str], named_by: object) -> list[str]:
        """The key of each item that a list names, also as a path or with a side. All must be here."""
        keys = match_names(names, self._numbers, named_by)
        self.require(keys, named_by)
        return keys

    def shape(self, key: str) -> tuple[int, ...]:
        number = self._number(key)
        with naming(f"{self.name}: key '{key}'"):
            return self._store.shape(number)

    def lengths(self, keys: Iterable[str]) -> list[int]:
        return [self.shape(key)[0] for key in keys]

    def _number(self, key: str) -> int:
        if key not in self._numbers:
            raise InputError(f"{self.name}: has no key '{key}'")
        return self._numbers[key]

    def __getitem__(self, key: str) -> Record:
        number = self._number(key)
        with naming(f"{self.name}: key '{key}'"):
            return self._store.read(number)

    def compressed_bytes(self, key: str) -> bytes | None:
        """A compressed matrix as it is stored, for copying it with no further loss."""
        number = self._number(key)
        with naming(f"{self.name}: key '{key}'"):
            return self._store.compressed_bytes(number) if isinstance(self._store, KaldiFiles) else None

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
        with np.errstate(over="ignore", invalid="ignore"):
            values = values.astype(np.float32, copy=False)
        if not np.isfinite(values).all():
            raise InputError(f"{self.name}: key '{key}': holds NaN or infinity; extract it again or leave it out")
        return values


@contextmanager
def archive_writer(
    spec: WriteSpec | str, origin: Origin | None = None, compress: bool = False
) -> Iterator[Callable[[str, Record | bytes], None]]:
    """Yields `write(key, record)`. The ark, its scp and its origin appear together, on success.

    With `compress`, matrices take about one byte a value. That suits features, but no matrix of indices or times.
    Bytes are a record in its binary form.
    """
    spec = WriteSpec.parse(spec) if isinstance(spec, str) else spec
    offsets: dict[str, int] = {}
    head, pending = bytearray(), bytearray()
    flushed = 0

    def flush() -> None:
        nonlocal flushed
        head.extend(pending[: HEAD_BYTES - len(head)])
        flushed += stream.write(pending)
        pending.clear()

    def write(key: str, record: Record | bytes) -> None:
        if key.split() != [key] or key in offsets:
            raise InputError(f"{spec.target}: the key '{key}' is empty, repeated or holds white space")
        pending.extend(f"{key} ".encode())
        offsets[key] = flushed + len(pending)
        if isinstance(record, bytes):
            pending.extend(record)
        elif spec.text:
            pending.extend(records.text_bytes(record))
        else:
            try:
                pending.extend(records.BINARY_MARK)
                pending.extend(records.binary_bytes(record, compress))
            except InputError as error:
                raise InputError(f"{spec.target}: key '{key}': {error}") from None
        if len(pending) > WRITE_BYTES:
            flush()

    with transaction():
        with _open_target(spec) as stream:
            yield write
            flush()
        if origin and spec.path and not is_stream(spec.path):
            write_origin(spec.path, bytes(head), origin)
        if spec.path and (spec.scp or spec.scp_command):
            ark = str(spec.path.absolute())
            with output_file(spec.scp) if spec.scp else command_input(str(spec.scp_command)) as script:
                script.write("".join([f"{key} {ark}:{offset}\n" for key, offset in offsets.items()]).encode())


def _open_target(spec: WriteSpec) -> AbstractContextManager[IO[bytes]]:
    return command_input(spec.target[1:].strip()) if spec.target.startswith("|") else output_file(Path(spec.target))


def write_archive(
    spec: WriteSpec | str,
    items: Iterable[tuple[str, Record | bytes]],
    origin: Origin | None = None,
    compress: bool = False,
) -> int:
    count = 0
    with archive_writer(spec, origin, compress) as write:
        for key, record in items:
            write(key, record)
            count += 1
    return count


def join_archives(
    parts: Sequence[Archive], spec: WriteSpec, only: set[str] | None = None, compress: bool | None = None
) -> int:
    """Copy archives into one. They must come from the same settings. By default, what is compressed stays so."""
    filled = [part for part in parts if part.keys]
    # One with no settings agrees with any, so it must not be the one that the others are compared with.
    known = [part for part in filled if part.origin]
    for part in known[1:]:
        require_same_origin(known[0].name, known[0].origin, part.name, part.origin)
    keep_compressed = compress is not False and not spec.text
    items = (
        (key, (keep_compressed and part.compressed_bytes(key)) or part[key])
        for part in filled
        for key in part.keys
        if only is None or key in only
    )
    return write_archive(spec, items, known[0].origin if known else None, bool(compress))
