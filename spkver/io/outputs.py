"""Outputs that appear whole or not at all."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import BinaryIO

from spkver.errors import InputError

STANDARD_STREAM = Path("-")
PARTIAL_PATTERN = ".*.partial"

_staged: ContextVar[dict[Path, Path] | None] = ContextVar("staged", default=None)


@contextmanager
def transaction() -> Iterator[dict[Path, Path]]:
    """Hold back every file written inside until all are finished. Yields {final path: partial path}."""
    if (outer := _staged.get()) is not None:
        yield outer
        return
    staged: dict[Path, Path] = {}
    token = _staged.set(staged)
    try:
        yield staged
        # Old companions go first, so that a kill between two renames never leaves an old scp beside a new ark.
        for path in list(staged)[1:]:
            path.unlink(missing_ok=True)
        for path, partial in staged.items():
            partial.replace(path)
    finally:
        _staged.reset(token)
        for partial in staged.values():
            partial.unlink(missing_ok=True)


def is_stream(path: Path) -> bool:
    """Standard output, devices and named pipes are written in place."""
    return path == STANDARD_STREAM or path.parts[:3] in _STREAM_NAMES or (path.exists() and not path.is_file())


_STREAM_NAMES = {("/", "dev", name) for name in ("stdout", "stderr", "fd")}


@contextmanager
def output_file(path: Path) -> Iterator[BinaryIO]:
    """A binary stream that becomes `path` on success. `-` is standard output."""
    if path == STANDARD_STREAM:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    try:
        if is_stream(path):
            with path.open("ab") as stream:
                yield stream
            return
        final = path.resolve()
        final.parent.mkdir(parents=True, exist_ok=True)
        with transaction() as staged:
            if final in staged:
                raise InputError(f"{path}: named as two outputs; give each its own file")
            staged[final] = final.with_name(f".{final.name}.{os.getpid()}.partial")
            with staged[final].open("wb") as stream:
                yield stream
    except OSError as error:
        # A full disk is reported without a name, and a refused folder under the partial file's.
        if error.filename is None or Path(error.filename).match(PARTIAL_PATTERN):
            error.filename = str(path)
        raise


def write_lines(path: Path, lines: Iterable[str]) -> None:
    with output_file(path) as stream:
        stream.writelines(f"{line}\n".encode() for line in lines)
