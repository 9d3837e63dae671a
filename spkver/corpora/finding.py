"""Finding a corpus's files."""

import os
from pathlib import Path

from spkver.errors import InputError

AUDIO_SUFFIXES = (".wav", ".flac", ".ogg", ".opus", ".mp3", ".sph")


def find_files(folder: Path, endings: tuple[str, ...]) -> list[Path]:
    """At any depth and through links, in any letter case. Hidden files, such as macOS's ._ copies, are left out."""
    if not folder.is_dir():
        raise InputError(f"{folder}: is not a folder")
    found, visited = [], set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        if (real := Path(parent).resolve()) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        found += [Path(parent, name) for name in names if name.lower().endswith(endings) and not name.startswith(".")]
    return sorted(found)


def find_one(folder: Path, name: str, option: str) -> Path:
    found = [path for path in find_files(folder, (name,)) if path.name.lower() == name]
    if not found:
        raise InputError(f"{folder}: holds no {name}; name the file with {option}")
    return found[0]
