"""Finding everything that is wrong with a task folder, before any work is spent on it."""

from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

import numpy as np

from spkver.arrays import Bools
from spkver.errors import InputError, message_of
from spkver.io.audio_checks import AudioCheck, SplitItems
from spkver.io.lists import read_fields, read_keyed
from spkver.io.task import SEXES, background_path, split_folders
from spkver.io.trials import Trials
from spkver.keys import item_of

Result = TypeVar("Result")
Table = dict[str, tuple[int, list[str]]]


class Validation:
    """`problems` would spoil a run, `warnings` may be intended, and `summary` describes the task."""

    def __init__(self, task: Path, sample_rate: int, channel: int | None, check_audio: bool) -> None:
        self.problems: list[str] = []
        self.warnings: list[str] = []
        self.summary: list[str] = []
        self._data = task / "data"
        splits = split_folders(task)
        self._utt2spk = self._table(self._data / "utt2spk", "item speaker", 1, 1)
        self._speakers = {item: fields[0] for item, (_, fields) in (self._utt2spk or {}).items()}
        self._used: dict[str, str] = {}  # item: where it is first named
        self._background_items: dict[Path, dict[str, str]] = {}
        self._backgrounds = {path: self._background(path) for path in dict.fromkeys(map(background_path, splits))}
        self._enrolled: dict[tuple[Path, str], tuple[list[str], str]] = {}
        self._trial_lists: list[Trials] = []
        self._splits: list[SplitItems] = []
        for split in splits:
            self._check_split(split)
        self._check_items()
        self._check_sexes()
        if (self._data / "wav.scp").exists():
            self._check_audio(sample_rate, channel, check_audio)
        elif not (self._data / "text").exists():
            self.summary.append("no audio and no text: only vectors made elsewhere can be scored")
        self._check_text()

    def _attempt(self, read: Callable[[], Result]) -> Result | None:
        try:
            return read()
        except (InputError, OSError) as error:
            self.problems.append(message_of(error))
        return None

    def _table(self, path: Path, form: str, fewest: int, most: int | None) -> Table | None:
        table = self._attempt(lambda: read_fields(path, form, fewest, most, self.problems.append))
        if table == {}:
            self.problems.append(f"{path}: the list is empty")
        return table

    def _use(self, items: Iterable[str], where: str) -> None:
        for item in items:
            self._used.setdefault(item, where)

    def _background(self, path: Path) -> dict[str, str]:
        """{speaker: where an item of theirs stands}"""
        table = self._table(path, "item", 0, 0) or {}
        self._background_items[path] = {item: f"{path}:{number}" for item, (number, _) in table.items()}
        speakers: dict[str, str] = {}
        for item, (number, _) in table.items():
            self._use([item], f"{path}:{number}")
            speakers.setdefault(self._speakers.get(item, item), f"'{item}' at {path}:{number}")
        self.summary.append(f"{path.relative_to(self._data.parent)}: {len(table)} items of {len(speakers)} speakers")
        return speakers

    def _check_split(self, split: Path) -> None:
        enroll = self._table(split / "enroll", "model item item ...", 1, None)
        places: dict[str, str] = {}
        for model, (number, items) in (enroll or {}).items():
            where = f"{split / 'enroll'}:{number}"
            for item in items:
                places.setdefault(item, where)
            self._check_model(background_path(split), model, items, where)
        trials = self._attempt(lambda: Trials(split / "trials", self.problems.append))
        if trials:
            first_rows = np.unique(trials.items.index, return_index=True)[1]
            places = dict(zip(trials.items.names, trials.places(first_rows), strict=True)) | places
            self._check_trials(split, trials, enroll)
        models = {model: items for model, (_, items) in (enroll or {}).items()}
        self._splits.append(SplitItems(self._background_items[background_path(split)], places, models, trials))
        in_background = dict(self._backgrounds[background_path(split)])
        for item, where in places.items():
            self._use([item], where)
            if shared := in_background.pop(speaker := self._speakers.get(item, item), None):
                self.problems.append(f"{where}: speaker '{speaker}' is also in this split's background, as {shared}")

    def _check_model(self, background: Path, model: str, items: list[str], where: str) -> None:
        if repeated := [item for item, count in Counter(items).items() if count > 1]:
            self.problems.append(f"{where}: model '{model}' names '{repeated[0]}' twice")
        if len({self._speakers[item] for item in items if item in self._speakers}) > 1:
            self.warnings.append(f"{where}: the items of model '{model}' belong to several speakers")
        other_items, other_place = self._enrolled.setdefault((background, model), (sorted(items), where))
        if other_items != sorted(items):
            self.problems.append(f"{where}: model '{model}' has other items at {other_place}; give it its own name")

    def _check_trials(self, split: Path, trials: Trials, enroll: Table | None) -> None:
        models, items = trials.models, trials.items

        def report(to: list[str], wrong: Bools, what: str) -> None:
            if wrong.any():
                first = trials.describe(int(wrong.argmax()))
                to.append(f"{trials.path}: {np.count_nonzero(wrong)} trial(s) {what}, first {first}")

        for other in self._trial_lists:
            report(self.problems, np.isin(trials.keys, other.keys), f"are also in {other.path}")
        self._trial_lists.append(trials)
        kinds = "no labels" if trials.labels is None else f"{np.count_nonzero(trials.labels)} target"
        self.summary.append(
            f"{split.name}: {len(models.names)} models, {len(items.names)} test items, {len(trials)} trials ({kinds})"
        )
        if trials.labels is not None:
            self._attempt(trials.two_classes)
        if enroll is None:
            return
        enrolled = [enroll.get(model, (0, []))[1] for model in models.names]
        report(
            self.problems, np.array([not own for own in enrolled])[models.index], "have a model that is not in enroll"
        )
        numbers = {item: number for number, item in enumerate(items.names)}
        own_pairs = [
            m * len(numbers) + numbers[item] for m, own in enumerate(enrolled) for item in own if item in numbers
        ]
        pairs = models.index.astype(np.int64) * len(numbers) + items.index
        report(self.problems, np.isin(pairs, own_pairs), "test an item of the model's own enrolment")
        if trials.labels is not None:
            names = [own[0] if own else "" for own in enrolled] + items.names
            codes = np.unique([self._speakers.get(name, name) for name in names], return_inverse=True)[1]
            same = codes[models.index] == codes[len(enrolled) + items.index]
            report(self.warnings, same != trials.labels, "have a label that disagrees with utt2spk")

    def _require_in(self, known: Iterable[str], path: Path) -> None:
        known = set(known)
        self.problems += [
            f"{where}: '{item}' is not in {path}" for item, where in self._used.items() if item not in known
        ]

    def _check_items(self) -> None:
        if self._utt2spk is not None:
            self._require_in(self._utt2spk, self._data / "utt2spk")
        reserved = "ends like the key of a piece or variant (#piece1, #copy1, #speed0.9); rename it"
        self.problems += [
            f"{where}: '{item}' {reserved}" for item, where in self._used.items() if item_of(item) != item
        ]
        self.summary.insert(0, f"data: {len(self._speakers)} items of {len(set(self._speakers.values()))} speakers")

    def _check_sexes(self) -> None:
        if (path := self._data / "spk2gender").exists():
            for speaker, (number, (sex,)) in (
                self._attempt(lambda: read_fields(path, "speaker f|m", 1, 1, self.problems.append)) or {}
            ).items():
                if sex.lower() not in SEXES:
                    self.warnings.append(
                        f"{path}:{number}: '{sex}' is not f or m, so '{speaker}' is in no result by sex"
                    )

    def _check_audio(self, sample_rate: int, channel: int | None, open_files: bool) -> None:
        audio = AudioCheck(self._data, self._splits, sample_rate, channel, open_files)
        self.problems += audio.problems
        self.warnings += audio.warnings
        self.summary.insert(1, audio.summary)
        if audio.listed is not None:
            self._require_in(audio.listed, audio.listing)

    def _check_text(self) -> None:
        path = self._data / "text"
        text = self._attempt(lambda: read_keyed(path, self.problems.append)) if path.exists() else None
        if text is not None:
            missing = sum(item not in text for item in self._used)
            words = sum(len(line.split()) for _, line in text.values())
            self.summary.append(f"text: {words} words" + (f"; {missing} listed items have none" if missing else ""))
