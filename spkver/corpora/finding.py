"""Finding a corpus's files, and keeping account of those that are not used."""

import os
from pathlib import Path

from spkver.errors import InputError

AUDIO_SUFFIXES = (".wav", ".flac", ".ogg", ".opus", ".mp3", ".sph", ".m4a", ".aac", ".webm", ".mp4", ".aiff", ".wv1")


class LeftOut(dict[str, str]):
    """{a file or an item that the task does not use: why}"""

    def add(self, name: Path | str, reason: str) -> None:
        self.setdefault(str(name), reason)

    def by_reason(self) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {}
        for name, reason in sorted(self.items()):
            groups.setdefault(reason, []).append(name)
        return groups


def find_files(folder: Path, endings: tuple[str, ...], left_out: LeftOut | None = None) -> list[Path]:
    """At any depth and through links, in any letter case. `left_out` is told of any audio that is passed over."""
    if not folder.is_dir():
        raise InputError(f"{folder}: is not a folder")
    note = (LeftOut() if left_out is None else left_out).add

    def note_unreadable(error: OSError) -> None:
        note(error.filename, f"the folder cannot be read: {error.strerror}")

    found: list[Path] = []
    visited: set[Path] = set()
    for parent, folders, names in os.walk(folder, onerror=note_unreadable, followlinks=True):
        if (real := Path(parent).resolve()) in visited:
            note(parent, "the folder was already read under another name")
            folders.clear()
            continue
        visited.add(real)
        for name in folders:
            if name.startswith("."):
                note(Path(parent, name), "hidden")
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in names:
            wanted, is_audio = name.lower().endswith(endings), name.lower().endswith(AUDIO_SUFFIXES)
            if name.startswith("."):  # such as the ._ files of macOS
                if is_audio:
                    note(Path(parent, name), "hidden")
            elif wanted:
                found.append(Path(parent, name))
            elif is_audio:
                note(Path(parent, name), f"the name does not end in {' or '.join(endings)}")
    return sorted(found)


def find_one(folder: Path, name: str, remedy: str) -> Path:
    found = [path for path in find_files(folder, (name,)) if path.name.lower() == name]
    if not found:
        raise InputError(f"{folder}: holds no {name}; {remedy}")
    if other := next((path for path in found[1:] if path.read_bytes() != found[0].read_bytes()), None):
        raise InputError(f"{found[0]} and {other} differ; {remedy}")
    return found[0]
