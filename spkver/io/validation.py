"""Finding everything that is wrong with a task folder, before any work is spent on it."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np

from spkver.arrays import Bools, Ints
from spkver.errors import InputError, message_of
from spkver.io.audio_checks import AudioCheck, SplitItems
from spkver.io.lists import read_enroll, read_enroll_lines, read_fields, read_ids, read_utt2spk
from spkver.io.matching import Names, match_names, split_side
from spkver.io.spreadsheets import EMPTY_CELL
from spkver.io.task import SEXES, background_path, condition_files, item_condition, split_folders
from spkver.io.task_ids import ItemIds
from spkver.io.transcripts import read_transcripts, transcripts_in
from spkver.io.trials import Column, Trials
from spkver.keys import item_of

Result = TypeVar("Result")


def _ignore(problem: str) -> None:
    """For a second reading of a list, whose problems are known."""


class _Places(Mapping[str, str]):
    """{name: the file and line that first have it}. The lines are looked up only when a message needs one."""

    def __init__(self, names: Iterable[str], find: Callable[[], Mapping[str, str]]) -> None:
        self._names, self._find = dict.fromkeys(names), find

    @cached_property
    def _places(self) -> Mapping[str, str]:
        return self._find()

    def __getitem__(self, name: str) -> str:
        return self._places[name]

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


def _lines_of(path: Path, lines: Mapping[str, tuple[int, object]]) -> dict[str, str]:
    return {key: f"{path}:{number}" for key, (number, _) in lines.items()}


class Validation:
    """`problems` would spoil a run, `warnings` may be intended, and `summary` describes the task."""

    def __init__(self, task: Path, sample_rate: int, channel: int | None, check_audio: bool) -> None:
        self.problems: list[str] = []
        self.warnings: list[str] = []
        self.summary: list[str] = []
        self._data = task / "data"
        splits = split_folders(task)
        self._speakers = self._attempt(lambda: read_utt2spk(self._data / "utt2spk", self.problems.append)) or {}
        if not self._speakers and not self.problems:
            self.problems.append(f"{self._data / 'utt2spk'}: the list is empty")
        self._ids = ItemIds(self._data, self._speakers)
        self._backgrounds = {path: self._background(path) for path in dict.fromkeys(map(background_path, splits))}
        self._models: list[tuple[Path, Mapping[str, list[str]], _Places]] = []
        self._splits: list[SplitItems] = []
        for split in splits:
            self._check_split(split)
        lists = [*self._backgrounds.values(), *(split.evaluated for split in self._splits)]
        self._used = _Places(
            (item for places in lists for item in places),
            lambda: {item: places[item] for places in reversed(lists) for item in places},
        )
        self._check_items()
        self._check_sexes()
        for path in condition_files(self._data).values():
            self._check_condition(path)
        if (self._data / "wav.scp").exists():
            self._check_audio(sample_rate, channel, check_audio)
        if transcripts := transcripts_in(self._data):
            self._check_text(transcripts)
        elif not (self._data / "wav.scp").exists():
            self.summary.append("no audio and no text: only vectors made elsewhere can be scored")

    def _attempt(self, read: Callable[[], Result]) -> Result | None:
        try:
            return read()
        except (InputError, OSError) as error:
            self.problems.append(message_of(error))
        return None

    def _speakers_of(self, items: Iterable[str]) -> list[str]:
        """An item that utt2spk lacks stands for its own speaker."""
        speakers = self._speakers
        return [speakers.get(item) or speakers.get(split_side(item)[0], item) for item in items]

    def _background(self, path: Path) -> _Places:
        items = self._attempt(lambda: read_ids(path, self.problems.append)) or []
        speakers = set(self._speakers_of(items))
        self.summary.append(f"{path.relative_to(self._data.parent)}: {len(items)} items of {len(speakers)} speakers")
        return _Places(items, lambda: _lines_of(path, read_fields(path, "item", 0, 0, _ignore)))

    def _check_split(self, split: Path) -> None:
        path, background = split / "enroll", self._backgrounds[background_path(split)]
        listed = self._attempt(lambda: read_enroll(path, self.problems.append)) or {}
        enroll = self._attempt(lambda: self._ids.of_enroll(listed, path)) or listed
        model_places = _Places(enroll, lambda: _lines_of(path, read_enroll_lines(path, _ignore)))
        self._check_models(background_path(split), enroll, model_places)
        trials = self._attempt(lambda: self._ids.of_trials(Trials(split / "trials", self.problems.append), enroll))
        if trials:
            self._check_trials(split, trials, enroll)

        def find_places() -> dict[str, str]:
            places = {item: model_places[model] for model in reversed([*enroll]) for item in enroll[model]}
            if not trials:
                return places
            first_rows = np.unique(trials.items.index, return_index=True)[1]
            return dict(zip(trials.items.names, trials.places(first_rows), strict=True)) | places

        enrolled = [item for items in enroll.values() for item in items]
        evaluated = _Places([*enrolled, *(trials.items.names if trials else ())], find_places)
        self._splits.append(SplitItems(background, evaluated, enroll, trials))
        in_background = dict(zip(self._speakers_of(background), background, strict=True))
        for item, speaker in zip(evaluated, self._speakers_of(evaluated), strict=True):
            if shared := in_background.pop(speaker, None):
                self.problems.append(
                    f"{evaluated[item]}: speaker '{speaker}' is also in this split's background, "
                    f"as '{shared}' at {background[shared]}"
                )

    def _check_models(self, background: Path, enroll: Mapping[str, list[str]], places: _Places) -> None:
        for model, items in enroll.items():
            if len(items) > 1 and len({self._speakers[item] for item in items if item in self._speakers}) > 1:
                self.warnings.append(f"{places[model]}: the items of model '{model}' belong to several speakers")
        for other_background, others, other_places in self._models:
            self.problems += [
                f"{places[model]}: model '{model}' has other items at {other_places[model]}; give it its own name"
                for model, items in enroll.items()
                if other_background == background and others.get(model, items) != items
            ]
        self._models.append((background, enroll, places))

    def _check_trials(self, split: Path, trials: Trials, enroll: Mapping[str, list[str]]) -> None:
        models, items = trials.models, trials.items

        def report(to: list[str], wrong: Bools, what: str) -> None:
            if wrong.any():
                first = trials.describe(int(wrong.argmax()))
                to.append(f"{trials.path}: {np.count_nonzero(wrong)} trial(s) {what}, first {first}")

        for other in (earlier.trials for earlier in self._splits if earlier.trials):
            report(self.problems, _are_among(trials.keys, other.keys), f"are also in {other.path}")
        kinds = "no labels" if trials.labels is None else f"{np.count_nonzero(trials.labels)} target"
        self.summary.append(
            f"{split.name}: {len(models.names)} models, {len(items.names)} test items, {len(trials)} trials ({kinds})"
        )
        if trials.labels is not None:
            self._attempt(trials.two_classes)
        if not enroll:
            return
        enrolled = [enroll.get(model, []) for model in models.names]
        report(
            self.problems, np.array([not own for own in enrolled])[models.index], "have a model that is not in enroll"
        )
        numbers = dict(zip(items.names, range(len(items.names)), strict=True))
        own_pairs = [
            m * len(numbers) + numbers[item] for m, own in enumerate(enrolled) for item in own if item in numbers
        ]
        pairs = models.index.astype(np.int64) * len(numbers) + items.index
        report(self.problems, _are_among(pairs, np.array(own_pairs)), "test an item of the model's own enrolment")
        if trials.labels is not None:
            names = [own[0] if own else "" for own in enrolled] + items.names
            # The line of a segment cannot say who speaks on which of its sides.
            is_known = np.array([name in self._speakers for name in names])
            speakers = Column.of(self._speakers_of(names)).index
            model, item = models.index, len(enrolled) + items.index
            wrong = ((speakers[model] == speakers[item]) != trials.labels) & is_known[model] & is_known[item]
            report(self.warnings, wrong, "have a label that disagrees with utt2spk")

    def _require_in(self, known: Names, path: Path) -> None:
        self.problems += [
            f"{self._used[item]}: '{item}' is not in {path}"
            for item in self._used
            if item not in known and split_side(item)[0] not in known
        ]

    def _check_items(self) -> None:
        if self._speakers:
            self._require_in(self._speakers, self._data / "utt2spk")
        reserved = "ends like the key of a piece or variant (#piece1, #copy1, #speed0.9); rename it"
        self.problems += [
            f"{self._used[item]}: '{item}' {reserved}" for item in self._used if "#" in item and item_of(item) != item
        ]
        self.summary.insert(0, f"data: {len(self._speakers)} items of {len(set(self._speakers.values()))} speakers")

    def _check_sexes(self) -> None:
        path = self._data / "spk2gender"
        if not path.exists():
            return
        sexes = self._attempt(lambda: read_fields(path, "speaker f|m", 1, 1, self.problems.append)) or {}
        for speaker, (number, (sex,)) in sexes.items():
            if sex.lower() not in SEXES:
                self.warnings.append(f"{path}:{number}: '{sex}' is not f or m, so '{speaker}' is in no result by sex")
        enrolled = self._speakers_of(items[0] for split in self._splits for items in split.enroll.values())
        if sexes and (missing := sorted(set(enrolled) - sexes.keys())):
            self.warnings.append(
                f"{path}: lacks {len(missing)} enrolled speaker(s), first '{missing[0]}'; they are in no result by sex"
            )

    def _check_condition(self, path: Path) -> None:
        tests = Column.of([item for split in self._splits if split.trials for item in split.trials.items.names])
        if (values := self._attempt(lambda: item_condition(path, tests))) and values.names == [EMPTY_CELL]:
            self.warnings.append(f"{path}: has no line 'item value' for any test item, so it gives no results")

    def _check_audio(self, sample_rate: int, channel: int | None, open_files: bool) -> None:
        audio = AudioCheck(self._data, self._splits, sample_rate, channel, open_files)
        self.problems += audio.problems
        self.warnings += audio.warnings
        self.summary.insert(1, audio.summary)
        if audio.listed is not None:
            self._require_in(audio.listed, audio.listing)

    def _check_text(self, path: Path) -> None:
        texts = self._attempt(lambda: read_transcripts(path, self.problems.append))
        if texts is None:
            return
        keys = self._attempt(lambda: match_names(list(self._used), texts, path)) or []
        missing = [key for key in keys if key not in texts]
        words = sum(len(text.split()) for text in texts.values())
        self.summary.append(f"text: {words} words" + (f"; {len(missing)} listed items have none" if missing else ""))
        if missing:
            self.warnings.append(f"{path}: has no words for {len(missing)} listed item(s), first '{missing[0]}'")


def _are_among(values: Ints, others: Ints) -> Bools:
    """As `np.isin`, but quick when none is, as in a sound task."""
    ordered, others = np.sort(values), np.sort(others)
    is_shared = ordered[np.searchsorted(ordered, others).clip(max=len(ordered) - 1)] == others
    return np.isin(values, others[is_shared])
