"""Outputs that appear whole or not at all."""

import io
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, BinaryIO

from spkver.errors import InputError, naming_file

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


class _OutputFile(io.FileIO):
    """Its errors name the user's path, not the partial file's or another open output's."""

    def __init__(self, path: Path, mode: str, shown: Path) -> None:
        self._shown = shown
        with naming_file(shown, instead_of=path):
            super().__init__(path, mode)

    def write(self, data: Any, /) -> int:
        with naming_file(self._shown):
            return super().write(data)

    def close(self) -> None:
        with naming_file(self._shown):  # NFS may report a full quota only here
            super().close()


@contextmanager
def output_file(path: Path) -> Iterator[BinaryIO]:
    """A binary stream that becomes `path` on success. `-` is standard output."""
    if path == STANDARD_STREAM:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    if is_stream(path):
        with io.BufferedWriter(_OutputFile(path, "a", path)) as stream:
            yield stream
        return
    final = path.resolve()
    final.parent.mkdir(parents=True, exist_ok=True)
    with transaction() as staged:
        if final in staged:
            raise InputError(f"{path}: named as two outputs; give each its own file")
        staged[final] = final.with_name(f".{final.name}.{os.urandom(6).hex()}.partial")
        with io.BufferedWriter(_OutputFile(staged[final], "w", path)) as stream:
            yield stream


def write_lines(path: Path, lines: Iterable[str]) -> None:
    with output_file(path) as stream:
        stream.writelines(f"{line}\n".encode() for line in lines)
