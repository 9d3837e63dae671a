"""LibriSpeech as OpenSLR ships it: SUBSET/SPEAKER/CHAPTER/SPEAKER-CHAPTER-NNNN.flac, with transcripts."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from spkver.corpora.finding import LeftOut, find_files
from spkver.corpora.sessions import Lengths, Session, Utterance
from spkver.errors import InputError
from spkver.io.audio import read_audio_file, write_wav
from spkver.io.lists import read_keyed, read_lines

LENGTHS = Lengths(enrolment=120, test=15, side=55)
UTTERANCE_NAME = re.compile(r"(\d+)-(\d+)-\d+")


def find_chapters(source: Path, left_out: LeftOut) -> dict[str, list[Path]]:
    """{SPEAKER-CHAPTER: its audio files in order}"""
    chapters: dict[str, dict[str, Path]] = {}
    for path in find_files(source, (".flac",), left_out):
        if not UTTERANCE_NAME.fullmatch(path.stem):
            left_out.add(path, "the name is not SPEAKER-CHAPTER-NNNN.flac")
        elif chapters.setdefault(path.stem.rpartition("-")[0], {}).setdefault(path.stem, path) != path:
            left_out.add(path, "another subset has the same utterance")  # as those of Mini LibriSpeech do
    if not chapters:
        raise InputError(
            f"{source}: holds no SPEAKER-CHAPTER-NNNN.flac; unpack OpenSLR's archives and name the LibriSpeech folder"
        )
    return {key: [files[name] for name in sorted(files)] for key, files in sorted(chapters.items())}


def evaluation_candidates(chapters: dict[str, list[Path]]) -> set[str]:
    """Where a training subset is present too, only the dev and test speakers are evaluated."""
    in_training = {
        key.partition("-")[0]: files[0].parent.parent.parent.name.startswith("train") for key, files in chapters.items()
    }
    return {speaker for speaker, training in in_training.items() if not training} or set(in_training)


def read_sexes(source: Path) -> dict[str, str]:
    """From SPEAKERS.TXT, whose lines are `ID | SEX | SUBSET | MINUTES | NAME`."""
    places = [source / "SPEAKERS.TXT", source.absolute().parent / "SPEAKERS.TXT", *source.glob("*/SPEAKERS.TXT")]
    lines: Iterator[str] = (line for path in places if path.is_file() for _, line in read_lines(path))
    return {match[1]: match[2].lower() for line in lines if (match := re.match(r"(\d+)\s*\|\s*([FM])\s*\|", line))}


def join_chapter(key: str, files: list[Path], folder: Path, rate: int, seconds: float) -> Session:
    """Write a chapter's first `seconds` as one recording, since an item is one stretch of one recording."""
    transcript = files[0].with_name(f"{key}.trans.txt")
    text = read_keyed(transcript) if transcript.exists() else {}
    sounds, utterances = [], []
    for path in files:
        sounds.append(read_audio_file(path, rate))
        utterances.append(Utterance(len(sounds[-1]) / rate, text.get(path.stem, (0, ""))[1]))
        if sum(utterance.seconds for utterance in utterances) >= seconds:
            break
    write_wav(audio := folder / f"{key}.wav", np.concatenate(sounds), rate)
    return Session(key, key.partition("-")[0], audio, utterances)
