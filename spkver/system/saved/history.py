"""What an experiment's records say of how each of its files was made."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spkver.errors import InputError
from spkver.jobs.experiment import read_records
from spkver.jobs.fingerprints import Fingerprints, program_version


@dataclass
class PastStep:
    stage: str
    command: str
    settings: dict[str, Any]
    words: dict[str, list[str]]  # the options and arguments that named files

    def word(self, argument: str) -> str:
        """Empty if the step had no such argument."""
        return self.words.get(argument, [""])[0]

    def path(self, argument: str) -> Path:
        return Path(self.words[argument][0])

    def optional_path(self, argument: str) -> Path | None:
        return self.path(argument) if argument in self.words else None


class History:
    def __init__(self, experiment: Path) -> None:
        self.folder, self._fingerprints = experiment.absolute(), Fingerprints()
        records = read_records(self.folder).values()
        self._records = {self.folder / name: record for record in records for name in record["outputs"]}
        if not self._records:
            raise InputError(f"{experiment}: is no experiment folder; a recipe makes one")

    @property
    def systems(self) -> list[str]:
        return sorted(path.stem for path in self._records if path.parent == self.folder / "scores" and path.exists())

    def holds(self, path: Path) -> bool:
        return path in self._records

    def writer(self, path: Path | str) -> PastStep:
        """The step that wrote a file. All that it read and wrote must still be as it was then."""
        if not (record := self._records.get(Path(path))):
            raise InputError(f"{path}: no finished step wrote it; run the recipe again")
        if record["version"] != program_version():
            raise InputError(f"{path}: was made by another version of spkver; run the recipe again")
        for name, fingerprint in (record["inputs"] | record["outputs"]).items():
            if self._fingerprints.of_file(self.folder / name) != fingerprint:
                raise InputError(f"{self.folder / name}: has changed since the experiment; run the recipe again")
        words = {name: list(map(self._in_place, own)) for name, own in record["files"].items()}
        return PastStep(record["stage"], record["command"], record["settings"], words)

    def _in_place(self, word: str) -> str:
        """Records say EXP for the experiment's folder, which may have moved."""
        return re.sub(r"^([\w,]+:)?EXP(?=/|$)", lambda match: f"{match[1] or ''}{self.folder}", word)
