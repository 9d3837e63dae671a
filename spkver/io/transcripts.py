"""Transcripts: Kaldi's `text`, CTM, SRT, WebVTT, Whisper's JSON and plain text."""

import html
import json
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from spkver.errors import InputError
from spkver.io.lists import Complain, decode, keyed_lines, numbered_lines, read_bytes, read_fields, read_utt2spk, refuse
from spkver.io.matching import SIDES, match_names, sided, split_side

# Whisper writes one transcript in several forms. Of those, the first is read.
SUFFIXES = (".json", ".ctm", ".vtt", ".srt", ".txt")
NAMES_IN_DATA = ("text", "ctm", "transcripts")

_CLOCK = r"(?:\d+:)?\d+:\d\d(?:[.,]\d+)?"
_CUE_TIMES = re.compile(rf"({_CLOCK})\s*-->\s*({_CLOCK})")
_TIME = rf"(?:{_CLOCK}|\d+\.\d+s?)"
_TIME_MARK = re.compile(
    rf"[\[(<]\|?\s*{_TIME}(?:\s*(?:-*>|[-\u2013,])?\s*{_TIME})?\s*\|?[\])>]|{_CUE_TIMES.pattern}|\b\d+:\d\d:\d\d\S*"
    rf"|\b\d+:\d\d\.\d+|^(?:{_CLOCK}|\d+\.\d+\s+\d+\.\d+)(?!\S)",
    re.MULTILINE,
)
_CUE_MARKUP = re.compile(r"<rt>.*?</rt>|</?(?:[biuvc]|font|lang|ruby)\b[^>]*>|<[\d:.]+>|\{\\[^}]*\}")
_CTM_LINE = re.compile(r"\S+\s+(?:[ABab]|\d)\s+\d*\.\d+\s+\d*\.\d+\s+\S+(?:\s+\S+)?")


class Passage(NamedTuple):
    """A word or several. Times are seconds in the recording, and None where the form has none."""

    text: str
    start: float | None = None
    end: float | None = None


def transcripts_in(data: Path) -> Path | None:
    """Where a data folder has its transcripts, if it has any."""
    return next((data / name for name in NAMES_IN_DATA if (data / name).exists()), None)


def read_transcripts(path: Path, complain: Complain = refuse) -> dict[str, str]:
    """{item: its words} from Kaldi's `text`, one CTM file, or a folder with a file for each recording.

    Beside a `segments` file, each segment gets the words of its stretch of the recording.
    """
    if path.is_dir():
        recordings = {name: read_passages(file) for name, file in _files_in(path).items()}
    elif path.suffix.lower() in (".json", ".vtt", ".srt"):
        recordings = {path.stem: read_passages(path)}
    else:
        text = decode(read_bytes(path), path)
        if not _is_ctm(path, text):
            return {item: without_times(words) for item, (_, words) in keyed_lines(text, path, complain).items()}
        recordings = _ctm_recordings(text, path)
    return _by_item(recordings, path)


def read_transcript_file(path: Path) -> str:
    """The words of one recording."""
    return _joined(read_passages(path))


def read_passages(path: Path) -> list[Passage]:
    """One recording's words with their times, in the form that the file's name says."""
    text = decode(read_bytes(path), path)
    if path.suffix.lower() == ".json":
        return _whisper_passages(text, path)
    if path.suffix.lower() in (".vtt", ".srt"):
        return _cues(text, path)
    if not _is_ctm(path, text):
        return [Passage(without_times(text))]
    if len(recordings := _without_spare_sides(_ctm_recordings(text, path))) > 1:
        first, second, *_ = recordings
        raise InputError(f"{path}: holds the words of '{first}' and of '{second}', where one recording's are due")
    return next(iter(recordings.values()), [])


def without_times(text: str) -> str:
    """Marks such as [00:01.20] are no words. A time of day that was said, as in "at 10:30", stays."""
    return _TIME_MARK.sub(" ", text) if re.search(r"\d[:.]\d", text) else text


def _joined(passages: Iterable[Passage]) -> str:
    return " ".join(word for passage in passages for word in passage.text.split())


def _files_in(folder: Path) -> dict[str, Path]:
    files: dict[str, Path] = {}
    paths = sorted(path for path in folder.rglob("[!.]*") if path.suffix.lower() in SUFFIXES)
    for path in sorted(paths, key=lambda path: SUFFIXES.index(path.suffix.lower())):
        files.setdefault(path.relative_to(folder).with_suffix("").as_posix(), path)
    if not files:
        raise InputError(f"{folder}: holds no transcript, whose name would end in {', '.join(SUFFIXES)}")
    return files


def _by_item(recordings: dict[str, list[Passage]], path: Path) -> dict[str, str]:
    """Words by the ids of the data folder in which `path` lies, if it lies in one. Others keep their names."""
    stretches, distinct = _stretches(path.parent), _without_spare_sides(recordings)
    wanted = [*{*stretches, *(stretch.recording for stretch in stretches.values())}]
    # The sides of a recording that names no channel keep their names, which are those of the trials.
    wanted = sorted(name for name in wanted if name in recordings or sided(name, 0) not in recordings)
    found = {
        name: own for name, own in zip(wanted, match_names(wanted, distinct, path), strict=True) if own in distinct
    }
    texts, used = {}, set()
    for item, (recording, side, start, end) in stretches.items():
        if item != recording and item in found:
            name, (start, end) = found[item], (0, math.inf)
        elif not (name := side if side in recordings else found.get(recording, "")):
            continue
        used |= {name, split_side(name)[0]}
        is_whole = (start, end) == (0, math.inf)
        texts[item] = _joined(recordings[name] if is_whole else _within(recordings[name], start, end, name, path))
    return {name: _joined(passages) for name, passages in distinct.items() if name not in used} | texts


class _Stretch(NamedTuple):
    recording: str
    side: str = ""  # FILE:a or FILE:b, as a CTM would name its channel
    start: float = 0
    end: float = math.inf


def _stretches(folder: Path) -> dict[str, _Stretch]:
    """What each item of a data folder is of its recording."""
    if not (folder / "wav.scp").exists():
        items = read_utt2spk(folder / "utt2spk") if (folder / "utt2spk").exists() else {}
        return {item: _Stretch(item) for item in items}
    from spkver.io.data_folder import read_audio_items

    path = folder / "reco2file_and_channel"
    files = read_fields(path, "recording file A|B", 2, 2) if path.exists() else {}
    stretches = {}
    for key, item in read_audio_items(folder).items():
        file = files[item.recording][1][0] if item.recording in files else item.recording
        side = sided(file, item.channel) if item.channel in (0, 1) else ""
        stretches[key] = _Stretch(item.recording, side, item.start, math.inf if item.end is None else item.end)
    return stretches


def _without_spare_sides(recordings: dict[str, list[Passage]]) -> dict[str, list[Passage]]:
    return {
        name: passages
        for name, passages in recordings.items()
        if (whole := split_side(name)[0]) == name or whole not in recordings
    }


def _within(passages: list[Passage], start: float, end: float, name: str, path: Path) -> Iterator[Passage]:
    """The words whose middle lies between these times. Those of one passage are taken to be equally long."""
    for text, first, last in passages:
        if first is None:
            raise InputError(f"{path}: the words of '{name}' have no times, so they cannot be shared among segments")
        length = max(0, (last or first) - first)
        if first < end and first + length >= start and (words := text.split()):
            step = length / len(words)
            yield from (
                Passage(word) for place, word in enumerate(words) if start <= first + (place + 0.5) * step < end
            )


def _is_ctm(path: Path, text: str) -> bool:
    first_line = next(numbered_lines(text[:4096], ";;"), (0, ""))[1]
    return "ctm" in (path.name, path.suffix.lower()[1:]) or bool(_CTM_LINE.fullmatch(first_line))


def _ctm_recordings(text: str, path: Path) -> dict[str, list[Passage]]:
    """A recording with words on two channels becomes RECORDING:a and RECORDING:b.

    One with words on channel A or B alone keeps its name, and has those two as spare sides, of which one is silent.
    """
    channels: dict[str, dict[str, list[Passage]]] = defaultdict(lambda: defaultdict(list))
    for number, line in numbered_lines(text, ";;"):
        try:
            recording, channel, start, duration, word, *_ = line.split()
            passage = Passage(word, float(start), float(start) + float(duration))
            if not math.isfinite(float(start) + float(duration)):
                raise ValueError
        except ValueError:
            raise InputError(f"{path}:{number}: expected 'recording channel start duration word'") from None
        channels[recording][channel.lower()].append(passage)
    recordings: dict[str, list[Passage]] = {}
    for recording, own in channels.items():
        if len(own) > 2:
            raise InputError(f"{path}: '{recording}' has words on {len(own)} channels; give each its own id")
        sides = [sorted(own[channel], key=lambda passage: passage.start or 0) for channel in sorted(own)]
        if len(sides) == 1:
            recordings[recording] = sides[0]
            sides = [sides[0] if side in own else [] for side in SIDES] if own.keys() <= {*SIDES} else []
        recordings |= {sided(recording, side): passages for side, passages in enumerate(sides)}
    return recordings


def _seconds(clock: str) -> float:
    return sum(float(part) * 60.0**place for place, part in enumerate(reversed(clock.replace(",", ".").split(":"))))


def _cues(text: str, path: Path) -> list[Passage]:
    """Of SRT or WebVTT. Blocks without times are headers, notes and styles."""
    passages: list[Passage] = []
    # Captions that roll up, as YouTube's do, time each word and show each line again in the next cue.
    rolls, shown = bool(re.search(rf"<{_CLOCK}><c>", text)), ""
    text = re.sub(r"\r\n?", "\n", text)
    cues = list(re.finditer(rf"^[ \t]*{_CUE_TIMES.pattern}.*\n?", text, re.MULTILINE))
    if not cues and text.strip() and not text.lstrip().startswith("WEBVTT"):
        raise InputError(f"{path}: has no cue, which would begin with times such as 00:00:01,000 --> 00:00:02,500")
    for cue, end in zip(cues, [*(cue.start() for cue in cues[1:]), len(text)], strict=False):
        body = re.split(r"^\n", text[cue.end() : end], maxsplit=1, flags=re.MULTILINE)[0]
        if end < len(text):
            body = re.sub(r"^\d+[ \t]*\n\Z", "", body, flags=re.MULTILINE)  # the next cue's number
        lines = [line for raw in body.split("\n") if (line := html.unescape(_CUE_MARKUP.sub("", raw)).strip())]
        new_lines = lines[1:] if rolls and lines[:1] == [shown] else lines
        passages.append(Passage(" ".join(new_lines), _seconds(cue[1]), _seconds(cue[2])))
        shown = lines[-1] if lines else shown
    return passages


def _whisper_passages(text: str, path: Path) -> list[Passage]:
    """As OpenAI's Whisper, whisper.cpp and the Transformers pipeline write them."""
    try:
        result = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: is not JSON: {error}") from None
    try:
        if isinstance(result, dict):
            lists = [result[name] for name in ("segments", "transcription", "chunks") if result.get(name)]
            result = lists[0] if lists else result.get("transcription", [result] if "text" in result else None)
        return [passage for segment in result for passage in _segment_passages(segment)]
    except (AttributeError, KeyError, TypeError, ValueError):
        raise InputError(f"{path}: is not Whisper's JSON, which has 'segments' that each have a 'text'") from None


def _segment_passages(segment: Any) -> list[Passage]:
    if "offsets" in segment:
        start, end = segment["offsets"]["from"] / 1000, segment["offsets"]["to"] / 1000
    else:
        start, end = segment.get("timestamp") or (segment.get("start"), segment.get("end"))
    passages: list[Passage] = []
    for word in segment.get("words") or [{"word": segment["text"]}]:
        text = word["word"] if "word" in word else word["text"]
        # WhisperX gives numbers no times of their own.
        first, last = (
            None if time is None else float(time) for time in (word.get("start", start), word.get("end", end))
        )
        if passages and re.match(r"[-',.]\w", text):  # Whisper cuts "well-known" into " well" and "-known"
            before = passages.pop()
            text, first = before.text + text, before.start
        passages.append(Passage(without_times(text).strip(), first, last))
    return passages
