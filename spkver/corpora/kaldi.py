"""Kaldi data folders with a trial list, VoxCeleb's included."""

from collections.abc import Sequence
from pathlib import Path

from spkver.corpora.task_writer import DATA_FILES, Split, TaskDraft
from spkver.errors import InputError
from spkver.io.data_folder import read_audio_items, read_recordings
from spkver.io.lists import read_enroll, read_fields, read_utt2spk, speakers_of
from spkver.io.matching import match_names, sided, split_side
from spkver.io.task import condition_files
from spkver.io.transcripts import read_transcripts, transcripts_in
from spkver.io.trials import Trials


def prepare_kaldi(folders: Sequence[Path], trials_path: Path, enroll_path: Path | None) -> TaskDraft:
    """The background is every speaker who is in no trial.

    Without an enrolment list, a model is an item, or a speaker with all their items that are never tested.
    """
    draft = _merged(folders)
    speaker_of, trials = draft.data["utt2spk"], Trials(trials_path)

    def items_named(names: Sequence[str], source: Path) -> dict[str, str]:
        """VoxCeleb's lists have id10270/x6uYqmx31kE/00001.wav for Kaldi's id10270-x6uYqmx31kE-00001."""
        items = dict(zip(names, match_names(names, speaker_of, source, sided), strict=True))
        for name, item in items.items():
            if item not in speaker_of and split_side(item)[0] not in speaker_of:
                raise InputError(f"{source}: '{name}' is in no utt2spk of {', '.join(map(str, folders))}")
        return items

    tests = items_named(trials.items.names, trials_path)
    if enroll_path:
        named = _listed_models(trials, enroll_path)
    else:
        untested: dict[str, list[str]] = {}
        for item in sorted(speaker_of.keys() - set(tests.values()) - {split_side(item)[0] for item in tests.values()}):
            untested.setdefault(speaker_of[item], []).append(item)
        named = {
            model: [model] if model in speaker_of else untested.get(model, [model]) for model in trials.models.names
        }
    enrolled = items_named([name for names in named.values() for name in names], enroll_path or trials_path)
    enroll = {model: [enrolled[name] for name in names] for model, names in named.items()}
    evaluated = set(speakers_of([*tests.values(), *enrolled.values()], speaker_of, folders[0] / "utt2spk"))
    draft.background = [item for item, speaker in speaker_of.items() if speaker not in evaluated]
    if not draft.background:
        raise InputError(f"{trials_path}: every speaker is in a trial; add a data folder of others as the background")
    labels = [None] * len(trials) if trials.labels is None else trials.labels.tolist()
    rows = zip(trials.models.values(), map(tests.__getitem__, trials.items.values()), labels, strict=True)
    # An item's id says its side by now.
    conditions = {name: column.values() for name, column in trials.conditions.items() if name.lower() != "side"}
    draft.splits["split1"] = Split(enroll, list(rows), conditions=conditions)
    draft.note_unused_items("in no trial, and its speaker is in one, so it cannot be background")
    _note_unlisted_audio(draft)
    draft.warn_of_missing_text()
    return draft


def _listed_models(trials: Trials, path: Path) -> dict[str, list[str]]:
    listed, models = read_enroll(path), trials.models.names
    matches = dict(zip(models, match_names(models, listed, trials.path), strict=True))
    if lacking := [model for model, match in matches.items() if match not in listed]:
        raise InputError(f"{path}: lacks the model '{lacking[0]}' of {trials.path}")
    return {model: listed[match] for model, match in matches.items()}


def _note_unlisted_audio(draft: TaskDraft) -> None:
    recordings, segments = draft.data["wav.scp"], draft.data["segments"]
    listed = {name for item in draft.data["utt2spk"] for name in (item, split_side(item)[0])}
    for item in (segments or recordings).keys() - listed:
        draft.left_out.add(item, "utt2spk gives it no speaker")
    if segments:
        for recording in recordings.keys() - {line.partition(" ")[0] for line in segments.values()}:
            draft.left_out.add(recording, "the recording has no segment")


def _merged(folders: Sequence[Path]) -> TaskDraft:
    draft = TaskDraft()
    any_segments = any((folder / "segments").exists() for folder in folders)
    for folder in folders:
        paths = [folder / name for name in DATA_FILES if name not in ("wav.scp", "text")]
        tables = {
            path.name: {key: " ".join(fields) for key, (_, fields) in read_fields(path, "", 0, None).items()}
            for path in (*paths, *condition_files(folder).values())
            if path.exists()
        }
        tables["utt2spk"] = read_utt2spk(folder / "utt2spk")
        if transcripts := transcripts_in(folder):
            tables["text"] = read_transcripts(transcripts)
        if (folder / "wav.scp").exists():
            read_audio_items(folder)  # so that a fault is reported with its own file and line
            recordings = read_recordings(folder)
            tables["wav.scp"] = {
                key: r.source if r.is_command else str(Path(r.source).absolute()) for key, r in recordings.items()
            }
            if any_segments:
                tables.setdefault("segments", {key: f"{key} 0 -1" for key in recordings})
        for name, table in tables.items():
            for key, value in table.items():
                if draft.data.setdefault(name, {}).setdefault(key, value).split() != value.split():
                    raise InputError(f"{folder / name}: '{key}' stands for something else in an earlier folder")
    return draft
