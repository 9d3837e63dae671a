"""Short strings that change when an input does."""

import hashlib
import os
import re
import uuid
from functools import cache
from pathlib import Path

import spkver
from spkver.errors import InputError
from spkver.io.lists import numbered_lines
from spkver.io.pipes import open_source
from spkver.io.specifiers import ReadSpec
from spkver.jobs.audio_commands import decoded_files, output_digest
from spkver.threads import ordered_map

HASHED_BYTES = 1 << 25  # larger files, and all audio, are known by size and time, so that a rerun need not read them


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:20]


@cache
def program_version() -> str:
    """The version with a digest of the package, since an edited checkout keeps its version number."""
    root = Path(spkver.__file__).parent
    files = sorted([*root.rglob("*.py"), *root.rglob("*.mdl")])
    return f"{spkver.__version__}+{digest(b''.join(path.read_bytes() for path in files))[:8]}"


class Fingerprints:
    """Each is found once in a run."""

    def __init__(self) -> None:
        self._files: dict[Path, str] = {}
        self._contents: dict[ReadSpec, str] = {}
        self.command_digests: dict[str, str] = {}

    def forget(self, path: Path) -> None:
        self._files.pop(path, None)
        self._contents.pop(ReadSpec(str(path), is_scp=True), None)

    def of_file(self, path: Path) -> str:
        if path not in self._files:
            is_small = path.is_file() and path.stat().st_size <= HASHED_BYTES
            self._files[path] = digest(path.read_bytes()) if is_small else _size_and_time(str(path))
        return self._files[path]

    def of_content(self, spec: ReadSpec) -> str:
        """Of what a pipe gives, or of all that a script file leads to."""
        if spec not in self._contents:
            if spec.source == "-":
                self._contents[spec] = _never_the_same()
            else:
                self._contents[spec] = self._of_script(spec) if spec.is_scp else output_digest(spec.source)
        return self._contents[spec]

    def _of_script(self, spec: ReadSpec) -> str:
        lines = script_lines(spec)
        files, commands = files_and_commands(lines)
        unknown = [command for command in commands if command not in self.command_digests]
        self.command_digests.update(zip(unknown, ordered_map(output_digest, unknown), strict=True))
        parts = [*lines, *map(_size_and_time, files), *(self.command_digests[command] for command in commands)]
        return digest("\n".join(parts).encode())


def script_lines(spec: ReadSpec) -> list[str]:
    """None if it cannot be read, which the step that reads it will explain."""
    if spec.path and not spec.path.is_file():
        return []
    try:
        with open_source(spec.source) as stream:
            return [line for _, line in numbered_lines(stream.read().decode(errors="replace"))]
    except InputError:
        return []


def files_and_commands(lines: list[str]) -> tuple[list[str], list[str]]:
    """The files that a script's lines are known to read, and the commands that must be run to see what they give."""
    files, commands = set(), []
    for source in sorted({line.split(maxsplit=1)[-1].strip() for line in lines}):
        place = re.sub(r"(:\d+)?(\[[\d:, ]*\])?$", "", source.strip('"'))
        if not place.endswith("|"):
            files.update([place, source.strip('"')] if os.path.exists(source.strip('"')) else [place])  # noqa: PTH110
        elif (decoded := decoded_files(place)) is not None:
            files.update(decoded)
        else:
            commands.append(place)
    return sorted(files), commands


def _size_and_time(name: str) -> str:
    if os.path.isfile(name):  # noqa: PTH113 (it also takes words that are too long for a path)
        status = Path(name).stat()
        return f"{status.st_size}@{status.st_mtime_ns}"
    return _never_the_same() if os.path.exists(name) and not Path(name).is_dir() else "absent"  # noqa: PTH110


def _never_the_same() -> str:
    """Standard input and named pipes can be read only once, so the step that reads them always runs."""
    return uuid.uuid4().hex
