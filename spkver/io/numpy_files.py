"""NumPy's files as archives: an .npz, a folder of .npy files, or a matrix with a list of keys. Never through pickle."""

import io
import math
import mmap
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from spkver.arrays import Bools, Floats, Ints, blocks
from spkver.errors import InputError, naming
from spkver.io.lists import read_ids
from spkver.io.open_files import OpenFile
from spkver.io.records import MAX_MATRIX_BYTES
from spkver.io.specifiers import ReadSpec

KEY_ARRAYS = ("keys", "ids", "names", "items", "utts", "utt_ids")
MOST_ARRAYS_BESIDE_KEYS = 16


class ArrayPerKey:
    def __init__(self, keys: list[str], files: list[Path], read_bytes: Callable[[int], bytes]) -> None:
        self.keys, self.files, self._read_bytes = keys, files, read_bytes

    def read(self, number: int) -> Floats:
        return _numbers(_array(self._read_bytes(number)))

    def shape(self, number: int) -> tuple[int, ...]:
        return self.read(number).shape

    def fill(self, rows: Floats, numbers: Ints) -> Bools:
        return np.zeros(len(numbers), bool)


class RowPerKey:
    def __init__(self, keys: list[str], files: list[Path], matrix: NDArray[Any], keys_name: object) -> None:
        if matrix.ndim == 3 and matrix.shape[1] == 1:
            matrix = matrix[:, 0]
        if matrix.ndim != 2 or len(matrix) != len(keys):
            size = " x ".join(map(str, matrix.shape))
            raise InputError(f"has the size {size}, where a row is due for each of the {len(keys)} keys in {keys_name}")
        _numbers(matrix[:0])
        self.keys, self.files, self._matrix = keys, files, matrix

    def read(self, number: int) -> Floats:
        return _numbers(self._matrix[number])

    def shape(self, number: int) -> tuple[int, ...]:
        return (self._matrix.shape[1],)

    def fill(self, rows: Floats, numbers: Ints) -> Bools:
        for block in blocks(len(numbers), 1024):
            with np.errstate(over="ignore", invalid="ignore"):
                rows[block] = self._matrix[numbers[block]]
        return np.ones(len(numbers), bool)


def open_numpy(spec: ReadSpec) -> ArrayPerKey | RowPerKey:
    path, files = Path(spec.source), spec.files
    keys = read_ids(spec.keys, keep_order=True) if spec.keys else []
    with naming(path):
        if spec.keys:
            found: ArrayPerKey | RowPerKey = RowPerKey(keys, files, _mapped(path), spec.keys)
        elif path.suffix.lower() == ".npz":
            found = _open_npz(path)
        elif not path.is_dir():
            raise InputError("is not a folder")
        else:
            keys = [file.relative_to(path).with_suffix("").as_posix() for file in files]
            found = ArrayPerKey(keys, files, lambda number: files[number].read_bytes())
        if not found.keys:
            raise InputError("holds no .npy array")
        if " ".join(found.keys).split() != found.keys:
            bad = next(key for key in found.keys if key.split() != [key])
            raise InputError(f"the key '{bad}' is empty or holds white space")
    return found


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        raise InputError(f"is damaged, or was not saved by NumPy: {str(error)[:100]}") from None


def _open_npz(path: Path) -> ArrayPerKey | RowPerKey:
    """Either an array for each key, or one array of keys and one matrix."""
    file = OpenFile(path)
    with _refusing_damage():
        zipped = zipfile.ZipFile(file.stream())
    members = [member for member in zipped.infolist() if member.filename.endswith(".npy")]
    names = [member.filename.removesuffix(".npy") for member in members]

    def read_bytes(number: int) -> bytes:
        if members[number].file_size > MAX_MATRIX_BYTES:
            raise InputError("an array is over the limit of 16 GiB")
        with _refusing_damage():
            return zipped.read(members[number])

    arrays = {}
    for number, name in enumerate(names if len(names) <= MOST_ARRAYS_BESIDE_KEYS else ()):
        with naming(f"array '{name}'"):
            arrays[name] = _array(read_bytes(number))
    texts = [name for name, array in arrays.items() if array.dtype.kind in "SU" and array.ndim == 1]
    listed = [name for name in arrays if name in KEY_ARRAYS and arrays[name].dtype.kind in "SUiu"] or texts
    if not listed:
        return ArrayPerKey(names, [path], read_bytes)
    matrices = [name for name, array in arrays.items() if array.ndim > 1]
    if len(listed) > 1 or len(matrices) != 1:
        raise InputError(f"holds {', '.join(names)}; save one matrix, and its rows' ids under the name 'keys'")
    with _refusing_damage():
        keys = [key.decode() if isinstance(key, bytes) else str(key) for key in arrays[listed[0]].ravel().tolist()]
    return RowPerKey(keys, [path], arrays[matrices[0]], f"'{listed[0]}'")


@lru_cache(maxsize=64)
def _parse_header(header: bytes) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    """Parsing costs far more than reading a vector, and all vectors of a set have the same header."""
    with _refusing_damage():
        stream = io.BytesIO(header)
        read = npy.read_array_header_1_0 if npy.read_magic(stream)[0] == 1 else npy.read_array_header_2_0
        try:
            shape, by_column, dtype = read(stream)
        except (SyntaxError, TypeError, TokenError) as error:
            raise ValueError(error) from None
    if dtype.hasobject:
        raise InputError("holds Python objects, which only pickle could read; save plain arrays, and keys as dtype=str")
    if min(shape, default=0) < 0 or not dtype.itemsize:
        raise InputError("the header is damaged")
    return shape, by_column, dtype


def _array(data: Any) -> NDArray[Any]:
    """From the bytes of an .npy file, without a copy."""
    prefix = 10 if data[6:7] == b"\1" else 12
    start = prefix + int.from_bytes(data[8:prefix], "little")
    shape, by_column, dtype = _parse_header(data[: min(start, 1 << 16)])
    if len(data) < start + math.prod(shape) * dtype.itemsize:
        raise InputError(f"cut short (truncated): the header claims the size {' x '.join(map(str, shape))}")
    return np.ndarray(shape, dtype, data, start, order="F" if by_column else "C")


def _mapped(path: Path) -> NDArray[Any]:
    with path.open("rb") as stream, _refusing_damage():
        return _array(mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ))


def _numbers(array: NDArray[Any]) -> Floats:
    """As a record: floats, without the leading axes of length 1 that networks give their output."""
    while array.ndim > 2 and len(array) == 1:
        array = array[0]
    if array.dtype.kind not in "fiub" or array.ndim not in (1, 2):
        raise InputError(f"holds {array.dtype} with {array.ndim} axes, not a vector or matrix of numbers")
    return array.astype(np.float32 if np.can_cast(array.dtype, np.float32) else np.float64, copy=False)
