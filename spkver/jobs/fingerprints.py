"""Short strings that change when a file does."""

import hashlib
import os
import re
import shlex
from functools import cache
from pathlib import Path

import spkver
from spkver.io.lists import numbered_lines

HASHED_BYTES = 1 << 25  # larger files, and all audio, are known by size and time, so that a rerun need not read them


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:20]


@cache
def program_version() -> str:
    """The version with a digest of the package, since an edited checkout keeps its version number."""
    root = Path(spkver.__file__).parent
    files = sorted([*root.rglob("*.py"), *root.rglob("*.mdl")])
    return f"{spkver.__version__}+{digest(b''.join(path.read_bytes() for path in files))[:8]}"


def named_files(source: str) -> list[str]:
    """The files that the right side of an scp line may read: itself, or any word of a command."""
    if not source.endswith("|"):
        return [re.sub(r"(:\d+)?(\[[\d:, ]*\])?$", "", source.strip('"'))]
    try:
        words = shlex.split(source[:-1])
    except ValueError:
        words = source.split()
    return [re.sub(r"^(<|\w+=|(ark|scp)[\w,]*:)|[|;]$", "", word) for word in words]


def _size_and_time(name: str | Path) -> str:
    if not os.path.isfile(name):  # noqa: PTH113 (it also takes words that are too long for a path)
        return "absent"
    status = Path(name).stat()
    return f"{status.st_size}@{status.st_mtime_ns}"


def fingerprint(path: Path) -> str:
    """That of an scp file covers the audio or archives that it names."""
    if not path.is_file() or (path.stat().st_size > HASHED_BYTES and path.suffix != ".scp"):
        return _size_and_time(path)
    data = path.read_bytes()
    if path.suffix == ".scp":
        sources = {line.split(maxsplit=1)[-1] for _, line in numbered_lines(data.decode(errors="replace"))}
        data += " ".join(map(_size_and_time, sorted({name for s in sources for name in named_files(s)}))).encode()
    return digest(data)
