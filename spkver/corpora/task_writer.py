"""A task in memory, and writing it as a folder."""

import filecmp
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from spkver.errors import InputError
from spkver.io.outputs import transaction, write_lines

DATA_FILES = ("wav.scp", "segments", "reco2file_and_channel", "turns", "text", "utt2spk", "spk2gender")
LIST_PATTERNS = ("background", "*/background", "*/enroll", "*/trials")


class Split(NamedTuple):
    enroll: Mapping[str, Sequence[str]]
    trials: Sequence[tuple[str, str, bool | None]]  # model, item, is a target
    background: Sequence[str] = ()  # if it has its own


@dataclass
class TaskDraft:
    data: dict[str, dict[str, str]] = field(default_factory=lambda: {name: {} for name in DATA_FILES})
    background: Sequence[str] = ()
    splits: dict[str, Split] = field(default_factory=dict)

    def add_audio(self, recording: str, path: Path) -> None:
        """A name that ends in | would be run as a command, and one with a line break would make two lines."""
        name = str(path.absolute())
        if name != name.strip() or name.endswith("|") or not name.replace("\t", " ").isprintable():
            raise InputError(
                f"{name!r}: a path that ends in | or a space, or has a control character, cannot be listed"
            )
        if self.data["wav.scp"].setdefault(recording, name) != name:
            raise InputError(
                f"{path} and {self.data['wav.scp'][recording]} would both be '{recording}'; rename or remove one"
            )

    @property
    def counts(self) -> str:
        speakers = self.data["utt2spk"]
        models, trials = (
            sum(len(getattr(split, name)) for split in self.splits.values()) for name in ("enroll", "trials")
        )
        data = f"{len(speakers)} items of {len(set(speakers.values()))} speakers"
        return f"{data}, {len(self.splits)} split(s), {models} models, {trials} trials"

    def _files(self) -> Iterator[tuple[str, list[str]]]:
        labels = {True: " target", False: " nontarget", None: ""}
        for name, table in self.data.items():
            yield f"data/{name}", [f"{key} {value}".rstrip() for key, value in sorted(table.items())]
        yield "background", sorted(self.background)
        for name, split in self.splits.items():
            yield f"{name}/enroll", [" ".join([model, *items]) for model, items in sorted(split.enroll.items())]
            yield f"{name}/trials", [f"{model} {item}{labels[label]}" for model, item, label in sorted(split.trials)]
            yield f"{name}/background", sorted(split.background)

    def write(self, folder: Path, overwrite: bool) -> None:
        """Lists that are there already may hold the user's edits, so other ones replace them only on request."""
        files = {folder / name: lines for name, lines in self._files() if lines}
        present = [
            path
            for pattern in (*LIST_PATTERNS, *(f"data/{name}" for name in DATA_FILES))
            for path in folder.glob(pattern)
        ]
        with transaction() as staged:
            for path, lines in files.items():
                write_lines(path, lines)
            differing = [
                path for path in present if path not in files or not filecmp.cmp(path, staged[path.resolve()], False)
            ]
            if differing and not overwrite:
                raise InputError(
                    f"{differing[0]}: belongs to another task or was edited; name another folder, or give --overwrite"
                )
        for path in differing:
            if path not in files:
                path.unlink()
