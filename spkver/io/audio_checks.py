"""What `validate` checks of a task's audio."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from spkver.errors import InputError, message_of
from spkver.io.audio import MAX_OVERSHOOT_SECONDS, AudioInfo, audio_info, check_span, open_recording
from spkver.io.data_folder import AudioItem, read_audio_items, with_sides
from spkver.io.leaks import SharedAudio, distinct_channels
from spkver.io.lists import read_keyed
from spkver.io.matching import split_side
from spkver.io.trials import Trials


class SplitItems(NamedTuple):
    """A split's lists, as far as they could be read."""

    background: Mapping[str, str]  # item: the file and line that name it
    evaluated: Mapping[str, str]  # likewise, for the items of enroll and trials
    enroll: Mapping[str, Sequence[str]]
    trials: Trials | None


class AudioCheck:
    """`listed` has the items that the file `listing` names, or is None if that cannot be read."""

    def __init__(
        self, data: Path, splits: Sequence[SplitItems], sample_rate: int, channel: int | None, open_files: bool
    ) -> None:
        self.problems: list[str] = []
        self.warnings: list[str] = []
        self.listing = data / ("segments" if (data / "segments").exists() else "wav.scp")
        self.listed: set[str] | None = None
        self.summary = "audio: not read"
        try:
            items = read_audio_items(data, self.problems.append)
            # An item on a faulty line has been reported once already.
            self.listed = set(read_keyed(self.listing, lambda _: None) if self.problems else items)
        except (InputError, OSError) as error:
            self.problems.append(message_of(error))
            return
        used = {key for split in splits for key in (*split.background, *split.evaluated)}
        sides = sorted(used - items.keys())
        only_by_side = {split_side(key)[0] for key in sides} - used
        items = {key: item for key, item in with_sides(items, sides).items() if key not in only_by_side}
        self.listed.update(items)
        self._rate, self._channel = sample_rate, channel
        self._infos: dict[str, AudioInfo] = {}
        self._faulty: set[str] = set()  # so that a file is reported once
        self._decoded: set[str] = set()
        lengths = [
            self._seconds(item) if open_files and item.path else _listed_seconds(item) for item in items.values()
        ]
        unknown = f", and {lengths.count(None)} items whose length was not read" if None in lengths else ""
        self.summary = f"audio: {sum(filter(None, lengths)) / 3600:.2f} hours{unknown}"
        self._check_turns(data / "turns", items)
        self._check_leaks({key: item for key, item in items.items() if key in used}, splits)

    def _seconds(self, item: AudioItem) -> float | None:
        """Commands are left to the stages, since running them here would decode everything twice."""
        if item.source in self._faulty:
            return None
        channel = self._channel if item.channel is None else item.channel
        try:
            info = self._info(item, channel)
        except (InputError, OSError) as error:
            self._faulty.add(item.source)
            self.problems.append(item.problem(error))
            return None
        try:
            info.check_channel(channel)
            if info.seconds is None:
                return _listed_seconds(item)
            if info.seekable or item.source in self._decoded:
                check_span(info.seconds, item.start, item.end)
        except InputError as error:
            self.problems.append(item.problem(error))
            return None
        return max(0, min(info.seconds, math.inf if item.end is None else item.end) - item.start)

    def _info(self, item: AudioItem, channel: int | None) -> AudioInfo:
        """A header's length may be short of the truth, so only decoding can show that a segment does not fit."""
        if not (info := self._infos.get(item.source)):
            (info := audio_info(item.source)).check_rate(self._rate)
        reach = max(item.start, item.end or 0) - MAX_OVERSHOOT_SECONDS
        if info.seconds is not None and reach > info.seconds and item.source not in self._decoded:
            with open_recording(item.source) as recording:
                seekable = info.seekable and recording.info.seekable
                info = info._replace(seconds=recording.seconds(self._rate, channel), seekable=seekable)
            self._decoded.add(item.source)
        self._infos[item.source] = info
        return info

    def _check_turns(self, path: Path, items: Mapping[str, AudioItem]) -> None:
        for item in items.values():
            if item.turns:
                info = self._infos.get(item.source)
                end = item.end or (info.seconds if info and info.seekable else None) or math.inf
                if max(item.turns[::2]) > end + MAX_OVERSHOOT_SECONDS or min(item.turns[1::2]) < item.start:
                    self.warnings.append(
                        f"{path}: '{item.key}' has turns outside it; they count seconds from the recording's start"
                    )

    def _check_leaks(self, items: Mapping[str, AudioItem], splits: Sequence[SplitItems]) -> None:
        evaluated = {key for split in splits for key in split.evaluated}
        shared = SharedAudio(items, distinct_channels(items.values(), self._infos, self._channel, evaluated))

        def how(first: str, second: str) -> str:
            one, other = items[first].source, items[second].source
            return f"both are from {one}" if one == other else f"{one} and {other} are the same recording"

        for split in splits:
            self.problems += [
                f"{split.evaluated[key]}: '{key}' shares audio with the background's '{other}' "
                f"at {split.background[other]} ({how(key, other)}); remove one of them"
                for key, other in shared.with_background(split.evaluated, split.background)
            ]
            if (trials := split.trials) and (leaks := list(shared.with_enrolment(trials, split.enroll))):
                row, enrolled = leaks[0]
                test = trials.items.names[trials.items.index[row]]
                self.problems.append(
                    f"{trials.path}: {len(leaks)} trial(s) test audio of the model's own enrolment, first "
                    f"{trials.describe(row)}, which shares audio with '{enrolled}' ({how(test, enrolled)})"
                )


def _listed_seconds(item: AudioItem) -> float | None:
    return None if item.end is None else item.end - item.start
