"""The same audio under two ids, on sides of an experiment that must be kept apart."""

import hashlib
import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from spkver.arrays import blocks
from spkver.errors import InputError
from spkver.io.audio import AudioInfo, file_and_offset, open_bytes, open_recording
from spkver.io.data_folder import AudioItem
from spkver.io.trials import Trials

MAX_SHARED_SECONDS = 0.25  # neighbouring segments are often padded into each other
PROBE_BYTES = 1024
BLOCK_SIZE = 1 << 20


class Channel(NamedTuple):
    source: str
    number: int


class Span(NamedTuple):
    start: float
    end: float
    item: str


def _alike(groups: Iterable[list[Channel]], key: Callable[[Channel], Hashable]) -> list[list[Channel]]:
    """The groups, split by `key`. Channels that are left alone, cannot be read or have the key None are dropped."""
    split = defaultdict(list)
    for number, group in enumerate(groups):
        for channel in group:
            try:
                if (value := key(channel)) is not None:
                    split[number, value].append(channel)
            except (InputError, OSError):  # reported by the check of headers, or by the stage that reads it
                continue
    return [group for group in split.values() if len(group) > 1]


class _Contents:
    """Keys for a channel's content, from cheap to certain.

    Where samples are at hand without decoding, they are compared, so that other tags or another lossless format hide
    no copy. Otherwise the bytes are.
    """

    def __init__(self, infos: Mapping[str, AudioInfo]) -> None:
        self._infos = {source: info for source, info in infos.items() if info.seekable}

    def size(self, channel: Channel) -> Hashable:
        if info := self._infos.get(channel.source):
            return info.seconds, info.rate
        with open_bytes(channel.source) as file:
            return ("bytes", file.size, channel.number) if file.size > PROBE_BYTES else None

    def middle(self, channel: Channel) -> Hashable:
        if info := self._infos.get(channel.source):
            return info.middle[channel.number] if channel.number < len(info.middle) else None
        with open_bytes(channel.source) as file:
            return hash(file.at(file.size // 2, PROBE_BYTES))

    def digest(self, channel: Channel) -> Hashable:
        """None for digital silence, which all recordings may share."""
        digest = hashlib.sha256()
        if not (info := self._infos.get(channel.source)):
            with open_bytes(channel.source) as file:
                for position in range(0, file.size, BLOCK_SIZE):
                    digest.update(file.at(position, BLOCK_SIZE))
            return digest.digest()
        silent = True
        with open_recording(channel.source, headers_only=True) as recording:
            for block in blocks(round((info.seconds or 0) * info.rate), BLOCK_SIZE):
                samples = recording.read(info.rate, channel.number, block.start / info.rate, block.stop / info.rate)
                silent = silent and not np.diff(samples).any()
                digest.update(samples.tobytes())
        return None if silent else digest.digest()


def _place(item: AudioItem) -> Hashable:
    """The same for all names of one file, and for one command however it is spaced."""
    if (path := item.path) is None:
        return tuple(item.source.removesuffix("|").split())
    try:
        status = path.stat()
    except OSError:
        return item.source
    # Some network file systems number no files.
    return status.st_dev, status.st_ino or path.resolve(), file_and_offset(item.source)[1]


def distinct_channels(
    items: Iterable[AudioItem], infos: Mapping[str, AudioInfo], default_channel: int | None, evaluated: set[str]
) -> dict[str, Channel]:
    """{item: a channel}, which is the same for items that are cut from the same samples.

    A file is read whole only if another has the same length and the same middle.
    Copies are not looked for where none of them would be `evaluated`.
    """
    first_names: dict[Hashable, str] = {}
    sources: dict[str, str] = {}
    channel_of, files = {}, {}
    for item in items:
        if item.source not in sources:
            sources[item.source] = first_names.setdefault(_place(item), item.source)
        number = default_channel if item.channel is None else item.channel
        mono = item.source in infos and infos[item.source].channels == 1
        channel_of[item.key] = channel = Channel(sources[item.source], 0 if mono else number or 0)
        if item.source in infos or item.file_bytes:
            files[channel] = True
    wanted = {channel_of[key] for key in evaluated & channel_of.keys()}
    contents, groups = _Contents(infos), [list(files)]
    for key in (contents.size, contents.middle, contents.digest):
        groups = [group for group in _alike(groups, key) if not wanted.isdisjoint(group)]
    original = {copy: group[0] for group in groups for copy in group}
    return {key: original.get(channel, channel) for key, channel in channel_of.items()}


def _spans(item: AudioItem) -> list[Span]:
    end = math.inf if item.end is None else item.end
    times = (item.start, end) if item.turns is None else item.turns
    clipped = (Span(max(a, item.start), min(b, end), item.key) for a, b in zip(times[::2], times[1::2], strict=True))
    return [span for span in clipped if span.start < span.end]


def _later_ending(first: Span, second: Span) -> Span:
    return first if first.end >= second.end else second


class _Timeline:
    """Spans of one channel, sorted so that an overlap is found by bisection."""

    def __init__(self, spans: Iterable[Span]) -> None:
        ordered = sorted(spans)
        self._starts = [span.start for span in ordered]
        self._reaching_furthest = list(accumulate(ordered, _later_ending))

    def overlapping(self, span: Span) -> str | None:
        margin = min(MAX_SHARED_SECONDS, (span.end - span.start) / 2)
        count = bisect_right(self._starts, span.end - margin - 1e-6)
        other = self._reaching_furthest[count - 1] if count else None
        return other.item if other and other.end > span.start + margin + 1e-6 else None


class SharedAudio:
    """Finds items that share audio. An id that is on both sides is left to the checks of the lists."""

    def __init__(self, items: Mapping[str, AudioItem], channel_of: Mapping[str, Channel]) -> None:
        self._items, self._channel_of = items, channel_of

    def _finder(self, keys: Iterable[str]) -> Callable[[str], str | None]:
        """A function from an item to one of `keys` that it shares audio with."""
        by_channel = defaultdict(list)
        for key in (own := self._channel_of.keys() & keys):
            by_channel[self._channel_of[key]].append(self._items[key])

        @cache
        def timeline(channel: Channel) -> _Timeline:
            return _Timeline(span for item in by_channel[channel] for span in _spans(item))

        def find(key: str) -> str | None:
            if key in own or (channel := self._channel_of.get(key)) not in by_channel:
                return None
            return next(filter(None, map(timeline(channel).overlapping, _spans(self._items[key]))), None)

        return find

    def with_background(self, evaluated: Iterable[str], background: Iterable[str]) -> Iterator[tuple[str, str]]:
        """(an evaluated item, a background item)"""
        find = self._finder(background)
        return ((key, other) for key in evaluated if (other := find(key)))

    def with_enrolment(self, trials: Trials, enroll: Mapping[str, Sequence[str]]) -> Iterator[tuple[int, str]]:
        """(a trial's row, an item of its model that its test shares audio with)"""
        models, tests = trials.models, trials.items
        numbers: dict[Channel | None, int] = {}
        test_channels = np.array([numbers.setdefault(self._channel_of.get(key), len(numbers)) for key in tests.names])
        enrolled = [
            number * len(numbers) + numbers[channel]
            for number, model in enumerate(models.names)
            for key in enroll.get(model, ())
            if (channel := self._channel_of.get(key)) and channel in numbers
        ]
        pairs = models.index.astype(np.int64) * len(numbers) + test_channels[tests.index]
        finder = cache(lambda model: self._finder(enroll[model]))
        for row in np.flatnonzero(np.isin(pairs, enrolled)).tolist():
            if other := finder(models.names[models.index[row]])(tests.names[tests.index[row]]):
                yield row, other
