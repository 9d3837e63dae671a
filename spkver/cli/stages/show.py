"""Say what an archive or a model holds.

FILE is a model, a Kaldi diagonal GMM, an ark or scp file, a Kaldi specifier, or embeddings in NumPy's forms.

\b
Example:
  spkver show feats.ark
"""

import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import click
import numpy as np

from spkver.cli.params import COUNT
from spkver.cli.stage import stage
from spkver.io.archives import Archive
from spkver.io.models import Model
from spkver.io.records import SparseVector
from spkver.io.specifiers import ReadSpec, is_specifier
from spkver.io.ubm import read_kaldi_gmm


@stage
@click.option("--first", type=COUNT, default=10, help="Records or arrays to list.")
@click.argument("file")
def command(first: int, file: str) -> None:
    click.echo("\n".join(_describe(file, first)))


def _describe(file: str, first: int) -> Iterator[str]:
    if file == "-" or is_specifier(file):
        return _archive(Archive("ark:-" if file == "-" else file), first)
    if Path(file).is_dir() or re.search(r"\.npy(,|$)", file):
        return _archive(Archive(file), first)
    with Path(file).open("rb") as stream:
        head = stream.read(16)
    if head.startswith(b"PK\3\4"):
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(file) as zipped:
            if "header.json" not in zipped.namelist():
                return _archive(Archive(file), first)
        return _model(Model(Path(file)), first)
    if b"<DiagGMM>" in head:
        gmm = read_kaldi_gmm(Path(file))
        return iter([f"Kaldi diagonal GMM: {gmm.size} components of dimension {gmm.dim}"])
    return _archive(Archive(ReadSpec(file, is_scp=file.endswith(".scp"))), first)


def _archive(archive: Archive, first: int) -> Iterator[str]:
    shapes = [archive.shape(key) for key in archive.keys]
    lengths = [shape[0] for shape in shapes]
    if any(len(shape) == 2 for shape in shapes):
        rows = f"{sum(lengths)} rows, {lengths.count(0)} empty"
        yield f"archive: {len(shapes)} matrices of dimension {archive.dim}, {rows}"
    else:
        span = " to ".join(map(str, sorted({min(lengths, default=0), max(lengths, default=0)})))
        yield f"archive: {len(shapes)} vectors of dimension {span}"
    yield from _settings("made with", archive.origin)
    for key in archive.keys[:first]:
        record = archive[key]
        sparse = f", sparse with {len(record.values)} values" if isinstance(record, SparseVector) else ""
        yield f"  {key}: {_values(record.shape, record.values if isinstance(record, SparseVector) else record)}{sparse}"
    yield from _rest(len(shapes) - first)


def _model(model: Model, first: int) -> Iterator[str]:
    yield f"model: {model.kind}, format {model.version}, digest {model.digest}, {len(model.names)} arrays"
    yield from _settings("settings", model.settings)
    yield from _settings("for input with", model.input)
    for name in model.names[:first]:
        yield f"  {name}: {_values((array := model[name]).shape, array)}"
    yield from _rest(len(model.names) - first)


def _values(shape: tuple[int, ...], values: Any) -> str:
    size = f"{' x '.join(map(str, shape)) or 1} {values.dtype}"
    with np.errstate(invalid="ignore", over="ignore"):
        return (
            f"{size}, from {values.min():.4g} to {values.max():.4g}, mean {values.mean():.4g}" if values.size else size
        )


def _settings(title: str, settings: dict[str, Any]) -> list[str]:
    return [f"{title}: {' '.join(f'{name}={value}' for name, value in settings.items())}"] if settings else []


def _rest(count: int) -> list[str]:
    return [f"  and {count} more"] if count > 0 else []
