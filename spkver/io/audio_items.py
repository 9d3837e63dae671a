"""The walk over a data folder's items, on all threads."""

import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache, partial
from itertools import groupby
from pathlib import Path
from typing import TypeAlias, TypeVar

import numpy as np

from spkver.arrays import Floats, blocks
from spkver.errors import InputError
from spkver.io.audio import open_recording
from spkver.io.data_folder import AudioItem, read_audio_items, with_sides
from spkver.io.lists import read_ids
from spkver.parts import Part
from spkver.progress import progress
from spkver.threads import ordered_map

Result = TypeVar("Result")
Reader: TypeAlias = Callable[[int], Floats]

SECONDS_PER_TASK = 600
MAX_TASKS_PER_RECORDING = 16  # each may have to read through the file

log = logging.getLogger("spkver")


@dataclass
class AudioItems:
    chosen: list[AudioItem]
    channel: int | None = None
    skip_failed: bool = False
    upsample: bool = False
    _seconds: float = 0
    _failed: int = 0
    _empty: int = 0

    @classmethod
    def of_folder(
        cls, folder: Path, items: Path | None, part: Part, channel: int | None, skip_failed: bool
    ) -> "AudioItems":
        known = read_audio_items(folder)
        chosen = pick(known, read_ids(items) if items else list(known), items or folder, folder)
        return cls(part.of(chosen, [item.rough_seconds for item in chosen]), channel, skip_failed)

    def map(self, rate: int, function: Callable[[AudioItem, Floats], Result]) -> Iterator[tuple[str, Result]]:
        """(key, function(item, samples)) for each item, in order, on all threads."""
        results = self.map_lazily(rate, lambda number, read: function(self.chosen[number], read(rate)))
        return zip((item.key for item in self.chosen), results, strict=True)

    def map_lazily(self, rate: int, function: Callable[[int, Reader], Result]) -> Iterator[Result]:
        """function(the item's number, a function from a rate to its samples). Above `rate`, they are upsampled."""
        tasks = ordered_map(lambda numbers: self._run(numbers, rate, function), self._tasks())
        for result, seconds, problem in progress((outcome for task in tasks for outcome in task), len(self.chosen)):
            self._seconds += seconds
            if problem:
                log.warning("%s", problem)
                self._failed += 1
            yield result

    def _tasks(self) -> Iterator[list[int]]:
        """Neighbours from one recording share one opening of it. Plain files are cheap to open again."""
        for source, group in groupby(range(len(self.chosen)), lambda number: self.chosen[number].source):
            numbers = list(group)
            seconds = sum(self.chosen[number].rough_seconds for number in numbers)
            tasks = min(1 + int(seconds / SECONDS_PER_TASK), MAX_TASKS_PER_RECORDING)
            size = -(-len(numbers) // tasks) if source.lower().endswith((".wav", ".flac")) else len(numbers)
            yield from (numbers[block] for block in blocks(len(numbers), size))

    def _run(
        self, numbers: list[int], own_rate: int, function: Callable[[int, Reader], Result]
    ) -> list[tuple[Result, float, str | None]]:
        seconds, problems = dict.fromkeys(numbers, 0.0), {}
        with ExitStack() as stack:
            opened = cache(lambda source: stack.enter_context(open_recording(source)))

            def read(number: int, rate: int) -> Floats:
                item = self.chosen[number]
                try:
                    samples = item.read(opened(item.source), rate, self.channel, self.upsample or rate > own_rate)
                except InputError as error:
                    samples, problems[number] = np.zeros(0, np.float32), item.problem(error)
                    if not self.skip_failed:
                        raise InputError(problems[number]) from None
                seconds[number] = len(samples) / rate
                return samples

            results = [function(number, partial(read, number)) for number in numbers]
        return [
            (result, seconds[number], problems.get(number)) for number, result in zip(numbers, results, strict=True)
        ]

    def note_empty(self, key: str) -> None:
        log.warning("'%s' has no speech; it is kept as an empty item, and its trials have no evidence", key)
        self._empty += 1

    @property
    def counts(self) -> str:
        hours = self._seconds / 3600
        return f"{len(self.chosen)} items, {hours:.2f} hours, {self._empty} without speech, {self._failed} failed"


def pick(known: dict[str, AudioItem], keys: list[str], named_by: Path, folder: Path) -> list[AudioItem]:
    known = with_sides(known, keys)
    if missing := [key for key in keys if key not in known]:
        raise InputError(f"{named_by}: {len(missing)} item(s) are not in {folder}, first '{missing[0]}'")
    if not keys:
        raise InputError(f"{named_by}: has no items")
    return [known[key] for key in keys]
