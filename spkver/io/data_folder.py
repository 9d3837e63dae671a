"""The audio side of a Kaldi data folder: which samples each item is."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from spkver.arrays import Floats
from spkver.io.audio import Recording, file_and_offset
from spkver.io.lists import Complain, read_fields, read_keyed, refuse
from spkver.io.matching import split_side

CHANNEL_LETTERS = {"A": 0, "B": 1}
TYPICAL_BYTES_PER_SECOND = 16000
TYPICAL_SECONDS = 60


@dataclass(frozen=True)
class AudioItem:
    key: str
    recording: str
    source: str  # a file, wav.ark:123, or a command that ends in |
    where: str  # the file and line that define the item
    start: float = 0
    end: float | None = None
    channel: int | None = None
    turns: tuple[float, ...] | None = None  # start, end, start, ... of the speaker's own speech, in the recording

    @property
    def is_command(self) -> bool:
        return self.source.endswith("|")

    @cached_property
    def path(self) -> Path | None:
        """The file that holds the recording, which for `wav.ark:123` is the archive."""
        return None if self.is_command or self.source == "-" else Path(file_and_offset(self.source)[0])

    @property
    def file_bytes(self) -> int:
        """0 if there is no such file."""
        try:
            return path.stat().st_size if (path := self.path) else 0
        except OSError:
            return 0

    @property
    def rough_seconds(self) -> float:
        """Enough to balance jobs, and found without opening the audio."""
        if self.end is not None:
            return self.end - self.start
        in_archive = file_and_offset(self.source)[1] is not None
        return (0 if in_archive else self.file_bytes / TYPICAL_BYTES_PER_SECOND) or TYPICAL_SECONDS

    def problem(self, cause: object) -> str:
        return f"{self.where}: '{self.key}': {cause if self.is_command else f'{self.source}: {cause}'}"

    def read(self, recording: Recording, rate: int, channel: int | None = None, upsample: bool = False) -> Floats:
        """The item's samples, with digital silence outside its turns. `channel` serves items that name none."""
        channel = channel if self.channel is None else self.channel
        samples = recording.read(rate, channel, self.start, self.end, upsample)
        if self.turns is None:
            return samples
        kept = np.zeros_like(samples)
        for first, last in np.rint((np.reshape(self.turns, (-1, 2)) - self.start) * rate).clip(0).astype(int):
            kept[first:last] = samples[first:last]
        return kept


def read_recordings(folder: Path, complain: Complain = refuse) -> dict[str, AudioItem]:
    """Each recording of wav.scp as one item."""
    path, channels_path = folder / "wav.scp", folder / "reco2file_and_channel"
    recordings = {}
    for key, (number, source) in sorted(read_keyed(path, complain).items()):
        if len(source) > 1 and source[0] == source[-1] == '"':  # as Windows copies a path
            source = source[1:-1]
        if not source:
            complain(f"{path}:{number}: no file or command follows '{key}'")
        recordings[key] = AudioItem(key, key, source, f"{path}:{number}")
    if channels_path.exists():
        for key, (number, (_, name)) in read_fields(channels_path, "recording file A|B", 2, 2, complain).items():
            # Kaldi's folders for NIST scoring also count from 1 here.
            channel = {**CHANNEL_LETTERS, "1": 0, "2": 1}.get(name.upper())
            if channel is None:
                complain(f"{channels_path}:{number}: the channel is '{name}', not A or B")
            elif key in recordings:
                recordings[key] = replace(recordings[key], channel=channel)
    return recordings


def read_audio_items(folder: Path, complain: Complain = refuse) -> dict[str, AudioItem]:
    """The folder's segments if it has any, else its recordings, sorted by key."""
    items = read_recordings(folder, complain)
    if (folder / "segments").exists():
        items = _read_segments(folder / "segments", items, complain)
    if (path := folder / "turns").exists():
        table = read_fields(path, "item start end start end ...", 0, None, complain)
        if not table:
            complain(f"{path}: the list is empty; remove it if the items are to be used whole")
        # A spare line is harmless, as in a subset of a folder, unless it may be meant for an item that has none.
        if (spare := min(table.keys() - items.keys(), default="")) and (lacking := items.keys() - table.keys()):
            complain(f"{path}:{table[spare][0]}: '{spare}' is not an item, while '{min(lacking)}' has no line")
        for key, (number, fields) in table.items():
            times = _seconds(fields)
            if times is None or len(times) % 2 or any(a > b for a, b in zip(times[::2], times[1::2], strict=True)):
                complain(f"{path}:{number}: expected pairs of start and end times in seconds after '{key}'")
            elif key in items:
                items[key] = replace(items[key], turns=tuple(times))
    return items


def with_sides(items: dict[str, AudioItem], keys: Iterable[str]) -> dict[str, AudioItem]:
    """The items, and for each of `keys` that is ITEM:a or ITEM:b, that channel of the item."""
    sides = ((key, *split_side(key)) for key in keys if key not in items)
    return items | {key: replace(items[name], key=key, channel=side) for key, name, side in sides if name in items}


def _read_segments(path: Path, recordings: dict[str, AudioItem], complain: Complain) -> dict[str, AudioItem]:
    items = {}
    for key, (number, fields) in read_fields(path, "item recording start end [channel]", 3, 4, complain).items():
        where, times, named = f"{path}:{number}", _seconds(fields[1:3]), "".join(fields[3:]).upper()
        channel = int(named) if named.isdecimal() else CHANNEL_LETTERS.get(named)
        if fields[0] not in recordings:
            complain(f"{where}: the recording '{fields[0]}' is not in wav.scp")
        elif times is None or times[0] < 0 or (times[1] < times[0] and times[1] != -1):
            complain(f"{where}: '{fields[1]} {fields[2]}' is not a start and a later end (or -1) in seconds")
        elif named and channel is None:
            complain(f"{where}: the channel is '{named}', not A, B or a number from 0")
        else:
            whole = recordings[fields[0]]
            end, channel = None if times[1] == -1 else times[1], channel if named else whole.channel
            items[key] = replace(whole, key=key, where=where, start=times[0], end=end, channel=channel)
    return items


def _seconds(words: list[str]) -> list[float] | None:
    try:
        times = [float(word) for word in words]
    except ValueError:
        return None
    return times if all(map(math.isfinite, times)) else None
