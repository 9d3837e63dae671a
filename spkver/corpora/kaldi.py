"""Kaldi data folders with a trial list, VoxCeleb's included."""

import re
from collections.abc import Sequence
from pathlib import Path

from spkver.corpora.task_writer import DATA_FILES, Split, TaskDraft
from spkver.errors import InputError
from spkver.io.data_folder import read_recordings
from spkver.io.lists import read_enroll, read_keyed, read_utt2spk
from spkver.io.trials import Trials


def prepare_kaldi(folders: Sequence[Path], trials_path: Path, enroll_path: Path | None) -> TaskDraft:
    """The background is every speaker who is in no trial.

    Without an enrolment list, a model is an item, or a speaker with all their items that are never tested.
    """
    draft = _merged(folders)
    speaker_of, trials = draft.data["utt2spk"], Trials(trials_path)

    def item_named(name: str, source: Path) -> str:
        # VoxCeleb's lists have id10270/x6uYqmx31kE/00001.wav for Kaldi's id10270-x6uYqmx31kE-00001.
        bare = re.sub(r"\.\w{3,4}$", "", name)
        if found := next((key for key in (name, bare, bare.replace("/", "-")) if key in speaker_of), None):
            return found
        raise InputError(f"{source}: '{name}' is in no utt2spk of {', '.join(map(str, folders))}")

    tests = {name: item_named(name, trials_path) for name in trials.items.names}
    listed = read_enroll(enroll_path) if enroll_path else {}
    untested: dict[str, list[str]] = {}
    for item in sorted(speaker_of.keys() - set(tests.values())):
        untested.setdefault(speaker_of[item], []).append(item)
    enroll = {}
    for model in trials.models.names:
        if enroll_path and model not in listed:
            raise InputError(f"{enroll_path}: lacks the model '{model}' of {trials_path}")
        names = listed.get(model) or (None if model in speaker_of else untested.get(model)) or [model]
        enroll[model] = [item_named(name, enroll_path or trials_path) for name in names]
    evaluated = {speaker_of[item] for items in (tests.values(), *enroll.values()) for item in items}
    draft.background = [item for item, speaker in speaker_of.items() if speaker not in evaluated]
    if not draft.background:
        raise InputError(f"{trials_path}: every speaker is in a trial; add a data folder of others as the background")
    labels = [None] * len(trials) if trials.labels is None else trials.labels.tolist()
    draft.splits["split1"] = Split(
        enroll, list(zip(trials.models.values(), map(tests.__getitem__, trials.items.values()), labels, strict=True))
    )
    return draft


def _merged(folders: Sequence[Path]) -> TaskDraft:
    draft = TaskDraft()
    any_segments = any((folder / "segments").exists() for folder in folders)
    for folder in folders:
        tables = {
            name: {key: rest for key, (_, rest) in read_keyed(folder / name).items()}
            for name in DATA_FILES
            if (folder / name).exists()
        }
        tables["utt2spk"] = read_utt2spk(folder / "utt2spk")
        if "wav.scp" in tables:
            recordings = read_recordings(folder)
            tables["wav.scp"] = {
                key: r.source if r.is_command else str(Path(r.source).absolute()) for key, r in recordings.items()
            }
            if any_segments:
                tables.setdefault("segments", {key: f"{key} 0 -1" for key in recordings})
        for name, table in tables.items():
            for key, value in table.items():
                if draft.data[name].setdefault(key, value).split() != value.split():
                    raise InputError(f"{folder / name}: '{key}' stands for something else in an earlier folder")
    return draft
