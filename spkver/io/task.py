"""Task folders: a data folder, a background, and splits that each have models and trials."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from spkver.arrays import Bools, Floats, Ints
from spkver.errors import InputError
from spkver.io.lists import read_enroll, read_fields, read_pairs, read_utt2spk, speakers_of
from spkver.io.matching import match_names, sided, split_side
from spkver.io.spreadsheets import EMPTY_CELL
from spkver.io.task_ids import ItemIds
from spkver.io.trials import Column, Scores, Trials, scores_of, write_scores

SEXES = {"f": "f", "female": "f", "m": "m", "male": "m"}


def split_folders(task: Path) -> list[Path]:
    """The folders that have an enroll or a trials list, by name."""
    if not task.is_dir():
        raise InputError(f"{task}: is not a folder")
    folders = sorted({path.parent for name in ("enroll", "trials") for path in task.glob(f"[!.]*/{name}")})
    if not folders:
        raise InputError(f"{task}: is no task folder, since no folder in it has the lists enroll and trials")
    return folders


def background_path(split: Path) -> Path:
    return split / "background" if (split / "background").exists() else split.parent / "background"


def condition_files(data: Path) -> dict[str, Path]:
    """{NAME: data/utt2NAME}, without utt2spk and the backups that editors leave."""
    paths = sorted(path for path in data.glob("utt2*") if re.fullmatch(r"utt2[\w-]+", path.name) and path.is_file())
    return {path.name.removeprefix("utt2"): path for path in paths if path.name != "utt2spk"}


def item_condition(path: Path, items: Column) -> Column:
    """What a file of `item value` lines says of each row's item, or "?"."""
    values = {item: "_".join(words) for item, (_, words) in read_fields(path, "item value", 0, None).items()}
    keys = match_names(items.names, values, path, side_of=sided)
    return items.renamed([values.get(key) or values.get(split_side(key)[0]) or EMPTY_CELL for key in keys])


@dataclass
class Split:
    name: str
    enroll: dict[str, list[str]]
    trials: Trials


class Task:
    """A task that `validate` accepts. Its arrays run over the trials of all splits, one split after the other.

    Its lists have the data folder's ids, however the files spell them.
    """

    def __init__(self, folder: Path, only: tuple[str, ...] = ()) -> None:
        self.folder = folder
        folders = [folder / name for name in only] or split_folders(folder)
        self.utt2spk = read_utt2spk(folder / "data" / "utt2spk")
        ids = ItemIds(folder / "data", self.utt2spk)
        self.splits: list[Split] = []
        for path in folders:
            enroll = dict(ids.of_enroll(read_enroll(path / "enroll"), path / "enroll"))
            self.splits.append(Split(path.name, enroll, ids.of_trials(Trials(path / "trials"), enroll)))
        self.speakers = sorted(set(self.utt2spk.values()))

    @cached_property
    def split_index(self) -> Ints:
        return np.repeat(np.arange(len(self.splits)), [len(split.trials) for split in self.splits])

    @cached_property
    def labelled(self) -> Bools:
        return np.array([split.trials.labels is not None for split in self.splits])[self.split_index]

    @cached_property
    def labels(self) -> Bools:
        """False where a trial has none."""
        lists = [split.trials for split in self.splits]
        return np.concatenate(
            [np.zeros(len(trials), bool) if trials.labels is None else trials.labels for trials in lists]
        )

    def speakers_of(self, items: list[str]) -> list[str]:
        return speakers_of(items, self.utt2spk, self.folder / "data" / "utt2spk")

    def _speaker_numbers(self, items: list[str]) -> Ints:
        numbers = {speaker: number for number, speaker in enumerate(self.speakers)}
        return np.array([numbers[speaker] for speaker in self.speakers_of(items)], np.int32)

    @cached_property
    def model_speakers(self) -> Ints:
        """For each trial, the place in `speakers` of its model's speaker."""
        parts = []
        for split in self.splits:
            models = split.trials.models
            if missing := [model for model in models.names if model not in split.enroll]:
                raise InputError(f"{split.trials.path}: {len(missing)} model(s) are not enrolled, first '{missing[0]}'")
            parts.append(self._speaker_numbers([split.enroll[model][0] for model in models.names])[models.index])
        return np.concatenate(parts)

    @cached_property
    def test_speakers(self) -> Ints:
        """Likewise for its item. That of a target trial is the model's, also where utt2spk does not know it."""
        items = [split.trials.items for split in self.splits]
        listed = np.concatenate([self._speaker_numbers(column.names)[column.index] for column in items])
        return np.where(self.labels, self.model_speakers, listed)

    @cached_property
    def conditions(self) -> dict[str, Column]:
        """For every trial, the further columns of its list, and what each data/utt2NAME says of its test item.

        Where a split lacks a column or an item has no line, the value is "?".
        """
        lists = [split.trials for split in self.splits]
        conditions = {
            name: Column.joined(
                [one.conditions.get(name) or Column([EMPTY_CELL], np.zeros(len(one), np.int32)) for one in lists]
            )
            for name in dict.fromkeys(name for trials in lists for name in trials.conditions)
        }
        for name, path in condition_files(self.folder / "data").items():
            column = Column.joined([item_condition(path, trials.items) for trials in lists])
            conditions[path.name if name in conditions else name] = column
        return conditions

    @cached_property
    def sex_of(self) -> dict[str, str]:
        """f or m, for the speakers whose sex is known."""
        path = self.folder / "data" / "spk2gender"
        table = read_pairs(path, "speaker f|m") if path.exists() else {}
        return {speaker: SEXES[sex.lower()] for speaker, sex in table.items() if sex.lower() in SEXES}

    @cached_property
    def sexes(self) -> dict[str, Bools]:
        """For each sex that is known, the trials whose model has it."""
        sex_of = np.array([self.sex_of.get(name, "") for name in self.speakers])
        return {sex: trials for sex in "fm" if (trials := (sex_of == sex)[self.model_speakers]).any()}

    def trial(self, row: int) -> tuple[str, str]:
        """(model, item)"""
        trials = self.splits[self.split_index[row]].trials
        own_row = row - int(np.searchsorted(self.split_index, self.split_index[row]))
        return trials.models.names[trials.models.index[own_row]], trials.items.names[trials.items.index[own_row]]

    def read_scores(self, *paths: Path) -> Floats:
        """Every trial's score, from whichever of the files has it."""
        return scores_of([split.trials for split in self.splits], [Scores(path) for path in paths])

    def write_scores(self, path: Path, scores: Floats) -> None:
        lists = enumerate(split.trials for split in self.splits)
        write_scores(
            path, ((trials.models, trials.items, scores[self.split_index == number]) for number, trials in lists)
        )
