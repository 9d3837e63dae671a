"""The files of a saved system: system.json, which lists its parts, and the model files that those name."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from spkver.errors import InputError
from spkver.io.outputs import write_lines

FORMAT_VERSION = 1
MANIFEST, MODELS, FUSION, CALIBRATION = "system.json", "models", "fusion.mdl", "calibration.mdl"


@dataclass
class Part:
    """What one stage of the recipe did."""

    stage: str
    settings: dict[str, Any]
    source: int | None = None  # the number of the extractor whose output it takes
    files: dict[str, str] = field(default_factory=dict)  # in models/, by their role


@dataclass
class Manifest:
    name: str
    sample_rate: int
    extractors: list[Part]
    members: dict[str, Part]  # their back ends, by the members' names
    checksums: dict[str, str]  # of the files in models/

    @property
    def digest(self) -> str:
        """It covers all that a voice depends on, and so not the calibration."""
        return hashlib.sha256(json.dumps(asdict(self), sort_keys=True).encode()).hexdigest()[:16]

    def write(self, folder: Path) -> None:
        write_lines(folder / MANIFEST, [json.dumps({"format_version": FORMAT_VERSION, **asdict(self)}, indent=1)])

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        if not (path := folder / MANIFEST).is_file():
            raise InputError(f"{folder}: is no saved system, as it has no {MANIFEST}; pack-system makes one")
        try:
            fields = json.loads(path.read_bytes())
            if (version := fields.pop("format_version")) > FORMAT_VERSION:
                raise InputError(f"{path}: has format {version}; this spkver reads up to {FORMAT_VERSION}. Upgrade it")
            fields["extractors"] = [Part(**part) for part in fields["extractors"]]
            fields["members"] = {name: Part(**part) for name, part in fields["members"].items()}
            manifest = cls(**fields)
        except (ValueError, KeyError, TypeError, AttributeError):
            raise InputError(f"{path}: is damaged") from None
        for part in [*manifest.extractors, *manifest.members.values()]:
            for name in part.files.values():
                file = folder / MODELS / name
                if Path(name).name != name or not file.is_file() or checksum(file) != manifest.checksums.get(name):
                    raise InputError(f"{file}: is missing, or is not the file that was packed")
        return manifest


def checksum(path: Path) -> str:
    """Of the size and the last bytes. A model file ends with its arrays' own checksums, which reading verifies."""
    size = path.stat().st_size
    with path.open("rb") as stream:
        stream.seek(max(0, size - (1 << 16)))
        return f"{size}-{hashlib.sha256(stream.read()).hexdigest()[:16]}"
