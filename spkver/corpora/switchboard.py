"""Switchboard-I (LDC97S62), with ISIP's transcripts if they are at hand."""

import csv
import random
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from spkver.corpora.finding import LeftOut, find_files
from spkver.corpora.protocols import Item, partition, split_of_sides
from spkver.corpora.task_writer import Split, TaskDraft
from spkver.errors import InputError, naming
from spkver.features.speech import own_turns
from spkver.features.words import tokenize
from spkver.io.audio import open_recording
from spkver.io.lists import read_lines

JACKKNIFE_SPLITS = 6
COPIED_SIDE = "sw3243B"  # LDC notes that this channel is a copy of side A
TABLES_ADDRESS = "https://catalog.ldc.upenn.edu/docs/LDC97S62/"
RATE = 8000


def side_key(text: str) -> str | None:
    """sw2001A, from any usual spelling such as 2001A, sw02001-A or sw2001_a."""
    match = re.fullmatch(r"(?:sw_?)?0?(\d{4})[-_:.]?([AB])", text, re.IGNORECASE)
    return f"sw{match[1]}{match[2].upper()}" if match else None


def _table(path: Path, fewest: int) -> Iterator[tuple[str, list[str]]]:
    for number, line in read_lines(path):
        fields = [field.strip() for field in next(csv.reader([line], skipinitialspace=True))]
        if len(fields) < fewest or not fields[0].isdecimal():
            raise InputError(f"{path}:{number}: expected a number and at least {fewest - 1} more fields between commas")
        yield f"{path}:{number}", fields


def _find_conversations(source: Path, left_out: LeftOut) -> dict[str, Path]:
    paths: dict[str, Path] = {}
    for path in find_files(source, (".sph",), left_out):
        if not (match := re.fullmatch(r"sw0?(\d{4})", path.stem.lower())):
            left_out.add(path, "the name is not sw0NNNN.sph")
        elif paths.setdefault(match[1], path) != path:
            left_out.add(path, "another file holds the same conversation")
    return paths


def read_sides(source: Path, calls: Path, callers: Path) -> tuple[TaskDraft, list[Item]]:
    """The sides that are in the tables and have audio."""
    draft = TaskDraft()
    paths, items, without_audio = _find_conversations(source, draft.left_out), [], set()
    for where, (conversation, side, caller, *_) in _table(calls, 3):
        if not (key := side_key(conversation + side)):
            raise InputError(f"{where}: '{conversation}, {side}' is not a conversation and a side A or B")
        if draft.data["utt2spk"].get(key, caller) != caller:
            raise InputError(f"{where}: {key} has two callers")
        if key[2:6] not in paths:
            without_audio.add(key[2:6])
        elif key != COPIED_SIDE and key not in draft.data["utt2spk"]:
            draft.add_audio(key, paths[key[2:6]])
            draft.data["reco2file_and_channel"][key] = f"sw0{key[2:6]} {key[6]}"
            draft.data["utt2spk"][key] = caller
            items.append(Item(key, caller, key[2:6]))
    if not items:
        raise InputError(f"{source}: holds no sw0NNNN.sph of a conversation in {calls}")
    draft.warn_of(without_audio, f"conversation(s) of {calls} have no audio")
    for number, path in paths.items():
        for side in "AB":
            if (key := f"sw{number}{side}") not in draft.data["utt2spk"]:
                reason = "a copy of side A" if key == COPIED_SIDE else f"{calls} names no caller for it"
                draft.left_out.add(f"{path}, side {side}", reason)
    speakers, sexes = {item.speaker for item in items}, {"FEMALE": "f", "MALE": "m"}
    draft.data["spk2gender"] = {
        row[0]: sexes[row[3].upper()] for _, row in _table(callers, 4) if row[0] in speakers and row[3].upper() in sexes
    }
    return draft, items


def add_transcripts(draft: TaskDraft, folder: Path) -> None:
    """Each side's text, and as its turns the times of the lines that hold words."""
    found = {side_key(path.name.partition("-")[0]): path for path in find_files(folder, ("-trans.text",))}
    if not (sides := sorted(draft.data["utt2spk"].keys() & found.keys())):
        raise InputError(f"{folder}: holds no swNNNNA-ms98-a-trans.text for these conversations")
    for key in map(str, sides):
        words: list[str] = []
        turns: list[str] = []
        for number, line in read_lines(found[key]):
            if not (match := re.fullmatch(r"\S+\s+(\d+\.?\d*)\s+(\d+\.?\d*)(?:\s+(.*))?", line)) or float(
                match[1]
            ) > float(match[2]):
                raise InputError(f"{found[key]}:{number}: expected 'utterance start end words'")
            words += (match[3] or "").split()
            turns += (
                [f"{float(time):.2f}" for time in match.groups()[:2]] if tokenize(match[3] or "", events="none") else []
            )
        draft.data["text"][key], draft.data["turns"][key] = " ".join(words), " ".join(turns)
    draft.warn_of_missing_text()


def measure_turns(path: str) -> list[str]:
    """For sides A and B of a conversation without a transcript: when that channel is not just the other's echo."""
    with naming(path), open_recording(Path(path)) as recording:
        if recording.info.channels != 2:
            raise InputError(f"has {recording.info.channels} channel(s), but a conversation has 2")
        first, second = (recording.read(RATE, channel) for channel in (0, 1))
    return [" ".join(f"{time:.2f}" for time in own_turns(*pair, RATE)) for pair in ((first, second), (second, first))]


def jackknife(items: Sequence[Item], sexes: Mapping[str, str], sides: int, seed: int) -> dict[str, Split]:
    """Each split evaluates a sixth of the speakers, and has all the others as its background."""
    rng, splits = random.Random(seed), {}
    for number, group in enumerate(partition({item.speaker for item in items}, sexes, JACKKNIFE_SPLITS, rng), 1):
        own = [item for item in items if item.speaker in group]
        split = split_of_sides(own, sides, sexes, rng)
        if len({label for _, _, label in split.trials}) == 2:
            splits[f"split{number}"] = split._replace(
                background=[item.key for item in items if item.speaker not in group]
            )
    return splits
