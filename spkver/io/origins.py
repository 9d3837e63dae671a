"""How an archive's contents were made, so that a model can refuse input from another front end.

Kaldi archives have no header, so the settings stand beside FILE in FILE.origin. Archives from pipes and from other
programs have none, and are checked by their dimension alone.
"""

import json
import zlib
from pathlib import Path
from typing import Any, TypeAlias

from spkver.errors import InputError
from spkver.io.outputs import output_file

Origin: TypeAlias = dict[str, Any]  # {setting: JSON value}

HEAD_BYTES = 1 << 16


def origin_path(archive: Path) -> Path:
    return archive.with_name(f"{archive.name}.origin")


def write_origin(archive: Path, head: bytes, origin: Origin) -> None:
    """`head` is the archive's first bytes, by which a later reader sees whether the archive was replaced."""
    with output_file(origin_path(archive)) as stream:
        stream.write(json.dumps({"head_crc": zlib.crc32(head[:HEAD_BYTES]), "origin": origin}, indent=1).encode())


def read_origin(archive: Path) -> Origin:
    path = origin_path(archive)
    if not path.is_file():
        return {}
    try:
        stored = json.loads(path.read_bytes())
        with archive.open("rb") as stream:
            return dict(stored["origin"]) if stored["head_crc"] == zlib.crc32(stream.read(HEAD_BYTES)) else {}
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path}: damaged; write the archive again, or delete this file") from None


def require_same_origin(first_name: object, first: Origin, second_name: object, second: Origin) -> None:
    """Refuse two origins that give one setting different values."""
    first, second = json.loads(json.dumps([first, second]))
    if differing := [name for name in first if name in second and first[name] != second[name]]:
        said = [", ".join(f"{name}={origin[name]}" for name in differing) for origin in (first, second)]
        raise InputError(f"{first_name} is for {said[0]}, but {second_name} has {said[1]}")
