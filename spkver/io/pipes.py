"""Shell commands that stand where a file could, as Kaldi allows."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import IO

from spkver.errors import InputError, naming_file

STDERR_BYTES_SHOWN = 2000


def naming_spool() -> AbstractContextManager[None]:
    """A pipe is kept in a temporary file, whose disk may fill up when the output's has room."""
    return naming_file(f"a temporary file in {tempfile.gettempdir()} (TMPDIR moves it)")


def _start(command: str, stdin: IO[bytes] | int, stdout: int | None, stderr: IO[bytes]) -> subprocess.Popen[bytes]:
    return subprocess.Popen(["bash", "-o", "pipefail", "-c", command], stdin=stdin, stdout=stdout, stderr=stderr)


def _check(command: str, status: int, stderr: IO[bytes]) -> None:
    if status:
        stderr.seek(max(0, stderr.seek(0, 2) - STDERR_BYTES_SHOWN))
        said = stderr.read().decode(errors="replace").strip()
        raise InputError(f"the command `{command}` failed with status {status}" + (f": {said}" if said else ""))


@contextmanager
def open_source(source: str) -> Iterator[IO[bytes]]:
    """A file, `-` for standard input, or the output of a command that ends in `|`."""
    if source == "-":
        yield sys.stdin.buffer
    elif source.endswith("|"):
        with _command_output(source[:-1].strip()) as stream:
            yield stream
    else:
        with Path(source).open("rb") as stream:
            yield stream


@contextmanager
def _command_output(command: str) -> Iterator[IO[bytes]]:
    with tempfile.TemporaryFile() as stderr, _start(command, subprocess.DEVNULL, subprocess.PIPE, stderr) as process:
        assert process.stdout is not None
        try:
            yield process.stdout
        except InputError:
            # Output that stops short is better explained by the command's failure than by the damage.
            if not process.stdout.read(1):
                _check(command, process.wait(), stderr)
            raise
        while process.stdout.read(1 << 16):
            pass
        _check(command, process.wait(), stderr)


@contextmanager
def command_input(command: str) -> Iterator[IO[bytes]]:
    """A stream that `command` gets once it is complete, so that a failure here leaves it no half output."""
    with naming_spool(), tempfile.TemporaryFile() as spool, tempfile.TemporaryFile() as stderr:
        yield spool
        spool.seek(0)
        _check(command, _start(command, spool, None, stderr).wait(), stderr)
