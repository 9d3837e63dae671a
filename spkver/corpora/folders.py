"""Plain folders: SPEAKER/SESSION/FILE or SPEAKER/FILE, in any audio format."""

import random
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from spkver.corpora.finding import LeftOut, find_files
from spkver.corpora.protocols import Item, held_out_protocol
from spkver.corpora.rows import read_cells
from spkver.corpora.task_writer import TaskDraft
from spkver.errors import InputError, naming
from spkver.io import transcripts
from spkver.io.audio import AudioInfo, audio_info
from spkver.io.matching import match_names
from spkver.io.task import SEXES

# A text file comes first, since it is the form that people correct.
TRANSCRIPT_SUFFIXES = tuple(dict.fromkeys((".txt", *transcripts.SUFFIXES)))
SEX_LIST_HEADINGS = (r"(speaker|spk)[ _]?(id|name)?", "sex|gender")


def _id(name: str) -> str:
    return re.sub(r"[\s#]", "_", name)


def _spelling(name: str) -> str:
    """The same for a name as it is typed and as macOS stores it."""
    return unicodedata.normalize("NFC", _id(name)).rstrip("/")


def prepare_folders(source: Path, sides: int, seed: int, sexes: Path | None, background: Path | None) -> TaskDraft:
    """A file directly in a speaker's folder is a session of its own."""
    draft, items = TaskDraft(), []
    files = find_files(source, ("",), draft.left_out)
    texts = {
        path.with_suffix(path.suffix.lower()): path for path in files if path.suffix.lower() in TRANSCRIPT_SUFFIXES
    }
    recordings = _recordings([path for path in files if path.suffix.lower() not in TRANSCRIPT_SUFFIXES], draft.left_out)
    speaker_folders: dict[str, str] = {}
    for path in recordings:
        folder, *rest = path.relative_to(source).with_suffix("").parts
        if not rest:
            raise InputError(f"{path}: is in no speaker's folder; the layout is SPEAKER/SESSION/FILE or SPEAKER/FILE")
        if speaker_folders.setdefault(speaker := _id(folder), folder) != folder:
            raise InputError(f"{source}: '{folder}' and '{speaker_folders[speaker]}' would be one speaker; rename one")
        items.append(item := Item(_id("-".join([folder, *rest])), speaker, f"{folder}/{rest[0]}"))
        draft.add_audio(item.key, path)
        draft.data["utt2spk"][item.key] = speaker
        _add_transcript(draft, item.key, path, texts)
    for path in texts.values():
        draft.left_out.add(path, "no recording has its name")
    if not items:
        first = "".join(f"; {name}: {reason}" for name, reason in list(draft.left_out.items())[:1])
        raise InputError(f"{source}: holds no audio{first}")
    stereo = [str(path) for path, info in recordings.items() if info.channels > 1]
    draft.warn_of(stereo, "recording(s) have several channels, so a recipe will need --channel")
    draft.warn_of_missing_text()
    if sexes:
        draft.data["spk2gender"] = _read_sexes(sexes, list(speaker_folders))
        draft.warn_of(speaker_folders.keys() - draft.data["spk2gender"].keys(), f"speaker(s) have no sex in {sexes}")
    chosen = _read_background(background, items) if background else None
    with naming(source):
        draft.background, draft.splits = held_out_protocol(
            items, sides, draft.data["spk2gender"], random.Random(seed), background=chosen, random_enrolment=True
        )
    draft.note_unused_items(f"its speaker is in the background, but it is not in {background}")
    return draft


def _recordings(paths: Sequence[Path], left_out: LeftOut) -> dict[Path, AudioInfo]:
    """The files that are audio by their content. Of a.m4a and the a.wav made from it, only one is taken."""
    by_stem: dict[Path, dict[Path, AudioInfo]] = {}
    for path in paths:
        try:
            if not path.is_file():
                raise InputError("is a broken link, or no ordinary file")
            info = audio_info(path)
        except InputError as error:
            left_out.add(path, str(error))
        else:
            by_stem.setdefault(path.with_suffix(""), {})[path] = info
    recordings = {}
    for forms in by_stem.values():
        taken, *others = sorted(forms, key=lambda path: not forms[path].seekable)
        recordings[taken] = forms[taken]
        for path in others:
            left_out.add(path, f"the {taken.suffix} file of the same name is used")
    return recordings


def _add_transcript(draft: TaskDraft, key: str, audio: Path, texts: dict[Path, Path]) -> None:
    """From a.txt or a.wav.txt beside a.wav, or another form. The recording's files are taken out of `texts`."""
    for suffix in TRANSCRIPT_SUFFIXES:
        for name in (audio.with_suffix(suffix), audio.with_name(audio.name + suffix)):
            if (path := texts.pop(name, None)) is None:
                continue
            if key in draft.data["text"]:
                draft.left_out.add(path, "another transcript of the recording is used")
                continue
            try:
                draft.data["text"][key] = transcripts.read_transcript_file(path)
            except InputError as error:
                if suffix != ".json":  # recorders leave other JSON beside their files
                    raise
                draft.left_out.add(path, str(error).removeprefix(f"{path}: "))


def _read_sexes(path: Path, speakers: Sequence[str]) -> dict[str, str]:
    """Lines about nobody here are passed over, so one list can serve several tasks."""
    known = {_spelling(speaker): speaker for speaker in speakers}
    sexes: dict[str, str] = {}
    columns = [0, 1]
    for where, cells in read_cells(path):
        cells = cells if len(cells) > 1 else cells[0].rsplit(maxsplit=1)  # a name may hold spaces
        words = [cell.strip('"').lower() for cell in cells]
        headed = [[n for n, word in enumerate(words) if re.fullmatch(heading, word)] for heading in SEX_LIST_HEADINGS]
        if all(headed):
            columns = [found[0] for found in headed]
        elif len(cells) > max(columns) and (speaker := known.get(_spelling(cells[columns[0]]))):
            sex = SEXES.get(words[columns[1]])
            if not sex and not SEXES.keys().isdisjoint(words):
                raise InputError(f"{where}: expected f or m in column {columns[1] + 1}, or a header 'speaker,sex'")
            if sex and sexes.setdefault(speaker, sex) != sex:
                raise InputError(f"{where}: '{speaker}' has the other sex on an earlier line")
    if not sexes:
        raise InputError(f"{path}: gives no speaker a sex; expected lines such as '{speakers[0]} f'")
    return sexes


def _read_background(path: Path, items: Sequence[Item]) -> list[Item]:
    """A line names a speaker, or one recording by its path or its id."""
    speakers, keys = {_spelling(item.speaker) for item in items}, {_spelling(item.key) for item in items}
    places = {_spelling(cells[0]): where for where, cells in read_cells(path)}
    named = places.keys() & speakers
    others = [name for name in places if name not in named and not re.fullmatch(r"(?i)speakers?|background", name)]
    recordings = match_names(others, keys, path)
    if unknown := [name for name in recordings if name not in keys]:
        raise InputError(f"{places[unknown[0]]}: '{unknown[0]}' is neither a speaker's folder nor a recording")
    chosen = set(recordings)
    if not named and not chosen:
        raise InputError(f"{path}: the list is empty")
    return [item for item in items if _spelling(item.speaker) in named or _spelling(item.key) in chosen]
