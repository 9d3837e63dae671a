"""A task in memory, and writing it as a folder."""

import filecmp
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from spkver.corpora.finding import LeftOut
from spkver.errors import InputError
from spkver.io.matching import split_side
from spkver.io.outputs import transaction, write_lines

DATA_FILES = ("wav.scp", "segments", "reco2file_and_channel", "turns", "text", "utt2spk", "spk2gender")
LIST_PATTERNS = ("background", "*/background", "*/enroll", "*/trials")
LEFT_OUT_FILE = "left_out.txt"
EXAMPLES_SHOWN = 3


class Split(NamedTuple):
    enroll: Mapping[str, Sequence[str]]
    trials: Sequence[tuple[str, str, bool | None]]  # model, item, is a target
    background: Sequence[str] = ()  # if it has its own
    conditions: Mapping[str, Sequence[str]] = {}  # further columns of the trials


def examples(names: Collection[str]) -> str:
    return ", ".join([*map(_printable, sorted(names)[:EXAMPLES_SHOWN]), *["..."] * (len(names) > EXAMPLES_SHOWN)])


def _printable(name: str) -> str:
    return name if name.isprintable() else repr(name)


def _trial_lines(split: Split) -> list[str]:
    labels = {True: ["target"], False: ["nontarget"], None: []}
    rows = sorted(
        [model, item, *labels[label], *values]
        for (model, item, label), *values in zip(split.trials, *split.conditions.values(), strict=True)
    )
    if split.conditions:
        rows.insert(0, ["model", "item", *["label"] * (split.trials[0][2] is not None), *split.conditions])
    return [" ".join(row) for row in rows]


@dataclass
class TaskDraft:
    data: dict[str, dict[str, str]] = field(default_factory=lambda: {name: {} for name in DATA_FILES})
    background: Sequence[str] = ()
    splits: dict[str, Split] = field(default_factory=dict)
    left_out: LeftOut = field(default_factory=LeftOut)
    warnings: list[str] = field(default_factory=list)

    def warn_of(self, names: Collection[str], what: str) -> None:
        if names:
            self.warnings.append(f"{len(names)} {what}: {examples(names)}")

    def warn_of_missing_text(self) -> None:
        if text := self.data["text"]:
            self.warn_of(self.data["utt2spk"].keys() - text.keys(), "item(s) have no transcript, and so no words")

    def note_unused_items(self, reason: str) -> None:
        used = set(self.background)
        for split in self.splits.values():
            used.update(split.background, *split.enroll.values(), (item for _, item, _ in split.trials))
        for item in self.data["utt2spk"].keys() - used - {split_side(item)[0] for item in used}:
            self.left_out.add(item, reason)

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
        for name, table in self.data.items():
            yield f"data/{name}", [f"{key} {value}".rstrip() for key, value in sorted(table.items())]
        yield "background", sorted(self.background)
        for name, split in self.splits.items():
            yield f"{name}/enroll", [" ".join([model, *items]) for model, items in sorted(split.enroll.items())]
            yield f"{name}/trials", _trial_lines(split)
            yield f"{name}/background", sorted(split.background)

    def write(self, folder: Path, overwrite: bool) -> None:
        """Lists that are there already may hold the user's edits, so other ones replace them only on request."""
        files = {folder / name: lines for name, lines in self._files() if lines}
        present = [
            path
            for pattern in (*LIST_PATTERNS, *(f"data/{name}" for name in dict.fromkeys([*DATA_FILES, *self.data])))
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
        if self.left_out:
            lines = [f"{_printable(name)}: {reason}" for name, reason in sorted(self.left_out.items())]
            write_lines(folder / LEFT_OUT_FILE, lines)
        else:
            (folder / LEFT_OUT_FILE).unlink(missing_ok=True)
