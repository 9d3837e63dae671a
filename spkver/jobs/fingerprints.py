"""Short strings that change when an input does."""

import hashlib
import logging
import re
import stat
import uuid
from collections.abc import Collection
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import spkver
from spkver.errors import InputError
from spkver.io.lists import numbered_lines
from spkver.io.pipes import open_source
from spkver.io.specifiers import ReadSpec
from spkver.jobs.audio_commands import FAILED, decoded_files, output_digest
from spkver.threads import ordered_map

HASHED_BYTES = 1 << 25  # larger files, and all audio, are known by size and time, so that a rerun need not read them
MANY_COMMANDS = 100

log = logging.getLogger("spkver")


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:20]


@cache
def program_version() -> str:
    """The version with a digest of the package, since an edited checkout keeps its version number."""
    root = Path(spkver.__file__).parent
    files = sorted([*root.rglob("*.py"), *root.rglob("*.mdl")])
    return f"{spkver.__version__}+{digest(b''.join(path.read_bytes() for path in files))[:8]}"


class Script(NamedTuple):
    """What a script file leads to."""

    files_digest: str  # of its lines, and of the files that they are known to read
    commands: list[str]  # that must be run to see what they give


class Fingerprints:
    """Each is found once in a run."""

    def __init__(self) -> None:
        self._files: dict[Path, str] = {}
        self._scripts: dict[ReadSpec, Script] = {}
        self.command_digests: dict[str, str] = {}

    def forget(self, path: Path) -> None:
        self._files.pop(path, None)
        self._scripts.pop(ReadSpec(str(path), is_scp=True), None)

    def of_file(self, path: Path) -> str:
        if path not in self._files:
            is_small = path.is_file() and path.stat().st_size <= HASHED_BYTES
            self._files[path] = digest(path.read_bytes()) if is_small else _size_and_time(str(path))
        return self._files[path]

    def script(self, spec: ReadSpec) -> Script:
        if spec not in self._scripts:
            self._scripts[spec] = _read_script(spec)
        return self._scripts[spec]

    def of_content(self, spec: ReadSpec, as_failed: Collection[str] = ()) -> str:
        """Of what a pipe gives, or of all that a script file leads to, had the commands `as_failed` failed."""
        if spec.source == "-":
            return _never_the_same()
        files_digest, commands = self.script(spec) if spec.is_scp else ("", [spec.source])
        unknown = [command for command in commands if command not in self.command_digests]
        if len(unknown) > MANY_COMMANDS:
            log.info(
                "running the %d commands of %s, to see whether their output has changed", len(unknown), spec.source
            )
        if unknown:
            self.command_digests.update(zip(unknown, ordered_map(output_digest, unknown), strict=True))
        outputs = (FAILED if command in as_failed else self.command_digests[command] for command in commands)
        return digest(" ".join([files_digest, *outputs]).encode())

    @property
    def failed_commands(self) -> list[str]:
        return [command for command, output in self.command_digests.items() if output == FAILED]


def _read_script(spec: ReadSpec) -> Script:
    """One that cannot be read counts as empty, and the step that reads it will say why."""
    data = b""
    if not spec.path or spec.path.is_file():
        with suppress(InputError), open_source(spec.source) as stream:
            data = stream.read()
    text = data.decode(errors="replace")
    files, commands = set(), []
    for source in sorted({line.split(maxsplit=1)[-1].strip() for _, line in numbered_lines(text)}):
        place = re.sub(r"(:\d+)?(\[[\d:, ]*\])?$", "", source)
        if not place.endswith("|"):
            files.update([place, source, source.strip('"')])
        elif (decoded := decoded_files(place)) is not None:
            files.update(decoded)
        else:
            commands.append(place)
    return Script(digest(data + " ".join(map(_size_and_time, sorted(files))).encode()), commands)


def _size_and_time(name: str) -> str:
    try:
        status = Path(name).stat()
    except (OSError, ValueError):
        return "absent"
    return _never_the_same() if stat.S_ISFIFO(status.st_mode) else f"{status.st_size}@{status.st_mtime_ns}"


def _never_the_same() -> str:
    """Standard input and named pipes can be read only once, so the step that reads them always runs."""
    return uuid.uuid4().hex
