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
KILLED_BY_SIGPIPE = 141


def naming_spool() -> AbstractContextManager[None]:
    """A pipe is kept in a temporary file, whose disk may fill up when the output's has room."""
    return naming_file(f"a temporary file in {tempfile.gettempdir()} (TMPDIR moves it)")


def _start(command: str, stdin: IO[bytes] | int, stdout: int | None, stderr: IO[bytes]) -> subprocess.Popen[bytes]:
    script = f'trap \'printf "\\0%s" "${{PIPESTATUS[*]}}" >&2\' EXIT\n{command}'
    return subprocess.Popen(["bash", "-o", "pipefail", "-c", script], stdin=stdin, stdout=stdout, stderr=stderr)


def _check(command: str, status: int, stderr: IO[bytes]) -> None:
    """`stderr` ends with a zero byte and the status of each program in the last pipeline, if bash lived to add them."""
    if status:
        stderr.seek(max(0, stderr.seek(0, 2) - STDERR_BYTES_SHOWN))
        said, _, statuses = stderr.read().decode(errors="replace").partition("\0")
        if not _reader_stopped_early(command, status, statuses.split(), said):
            cause = f": {said.strip()}" if said.strip() else ""
            raise InputError(f"the command `{command}` failed with status {status}{cause}")


def _reader_stopped_early(command: str, status: int, statuses: list[str], said: str) -> bool:
    """In `sox a.wav -t wav - | sox - -t wav - trim 0 5`, the first program fails only because the second has enough."""
    if "&&" in command.partition("|")[2]:  # bash may have skipped the rest of the command
        return False
    if status == KILLED_BY_SIGPIPE:
        return bool(statuses) and set(statuses) <= {"0", str(KILLED_BY_SIGPIPE)}
    # Some programs, such as ffmpeg, catch the signal and exit with a status of their own.
    return "Broken pipe" in said and statuses[-1:] == ["0"] and len(statuses) - statuses.count("0") == 1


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
