"""Model files: a zip of NumPy arrays with a JSON header. They are never pickles, and `numpy.load` opens them."""

import json
import math
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spkver.errors import InputError
from spkver.io.archives import Archive
from spkver.io.origins import Origin, require_same_origin
from spkver.io.outputs import output_file

FORMAT_VERSION = 2  # 2 differs from 1 only in its digest
HEADER = "header.json"

_DAMAGE = (zipfile.BadZipFile, zlib.error, KeyError, ValueError, TypeError, EOFError, RuntimeError, OSError)


def write_model(
    path: Path,
    kind: str,
    arrays: Mapping[str, NDArray[Any]] | Iterable[tuple[str, NDArray[Any]]],
    *,
    settings: Mapping[str, Any],
    input: Origin,
) -> None:
    """`settings` made the model. `input` is the signature of the archive that it was trained on."""
    header = {"format_version": FORMAT_VERSION, "kind": kind, "settings": dict(settings), "input": input}
    with output_file(path) as stream, zipfile.ZipFile(stream, "w") as bundle:
        # A bare ZipInfo has a fixed date, so the same model is the same bytes.
        bundle.writestr(zipfile.ZipInfo(HEADER), json.dumps(header, indent=1))
        for name, array in arrays.items() if isinstance(arrays, Mapping) else arrays:
            with bundle.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(array), (1, 0), allow_pickle=False)


class Model:
    """An open model file of one of `kinds`, or of any kind if none is given. Arrays are read when asked for."""

    def __init__(self, path: Path, *kinds: str) -> None:
        self.path = path
        path.open("rb").close()  # a missing or refused file is not a damaged one
        try:
            self._bundle = zipfile.ZipFile(path)
            header = json.loads(self._bundle.read(HEADER))
            self.version: int = header["format_version"]
            if self.version > FORMAT_VERSION:
                raise InputError(
                    f"{path}: has format {self.version}; this spkver reads up to {FORMAT_VERSION}. Upgrade it"
                )
            self.kind: str = header["kind"]
            self.settings: dict[str, Any] = header["settings"]
            self.input: Origin = header["input"]
        except _DAMAGE:
            raise InputError(f"{path}: not a spkver model file, or one that is cut short or damaged") from None
        if kinds and self.kind not in kinds:
            raise InputError(f"{path}: is a model of kind '{self.kind}', where '{' or '.join(kinds)}' is due")

    @property
    def names(self) -> list[str]:
        return [name.removesuffix(".npy") for name in self._bundle.namelist() if name != HEADER]

    @property
    def digest(self) -> str:
        """A short name for the arrays and settings, to put in the origin of whatever is made with them."""
        checksums = [member.CRC for member in self._bundle.infolist() if member.filename != HEADER or self.version > 1]
        return f"{zlib.crc32(json.dumps(checksums).encode()):08x}"

    def __getitem__(self, name: str) -> NDArray[Any]:
        try:
            with self._bundle.open(f"{name}.npy") as member:
                np.lib.format.read_magic(member)
                shape, fortran_order, dtype = np.lib.format.read_array_header_1_0(member)
                # Sized by the bytes that are there, not by what the header claims.
                values = np.frombuffer(member.read(), dtype, math.prod(shape))
            return values.reshape(shape, order="F" if fortran_order else "C")
        except _DAMAGE:
            raise InputError(f"{self.path}: the array '{name}' is missing or damaged") from None

    def arrays(self) -> Iterator[tuple[str, NDArray[Any]]]:
        return ((name, self[name]) for name in self.names)

    def rows(self, names: Sequence[str]) -> NDArray[Any]:
        """The named arrays, each flattened into one row."""
        return np.array([self[name].ravel() for name in names])

    def require_input(self, archive: Archive) -> None:
        require_same_origin(self.path, self.input, archive.name, archive.signature)


def join_models(parts: Sequence[Path], path: Path) -> None:
    """One model file with the arrays of all `parts`, which have the same header and different array names."""
    models = [Model(part) for part in parts]
    arrays = (named for model in models for named in model.arrays())
    write_model(path, models[0].kind, arrays, settings=models[0].settings, input=models[0].input)
