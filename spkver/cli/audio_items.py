"""What the stages that read audio share: their options, and the walk over a data folder's items."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import TypeVar

import numpy as np

from spkver.arrays import Floats, blocks
from spkver.cli.params import channel_option, items_option, part_option, together
from spkver.cli.progress import progress
from spkver.cli.stage import log, switch
from spkver.errors import InputError
from spkver.io.audio import open_recording
from spkver.io.data_folder import AudioItem, read_audio_items, with_sides
from spkver.io.lists import read_ids
from spkver.parts import Part
from spkver.threads import ordered_map

Result = TypeVar("Result")

SECONDS_PER_TASK = 600
MAX_TASKS_PER_RECORDING = 16  # each may have to read through the file


# Options that a stage passes on to `AudioItems.of_folder`.
audio_options = together(
    items_option,
    channel_option,
    switch("skip-failed", False, "Go on when an item's audio cannot be read, and treat the item as empty."),
    part_option,
)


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
        done = (
            outcome
            for task in ordered_map(lambda task: self._run(task, rate, function), self._tasks())
            for outcome in task
        )
        for item, result, seconds, problem in progress(done, len(self.chosen)):
            self._seconds += seconds
            if problem:
                log.warning("%s", problem)
                self._failed += 1
            yield item.key, result

    def _tasks(self) -> Iterator[list[AudioItem]]:
        """Neighbours from one recording share one opening of it. Plain files are cheap to open again."""
        for _, group in groupby(self.chosen, lambda item: item.source):
            items = list(group)
            tasks = min(1 + int(sum(item.rough_seconds for item in items) / SECONDS_PER_TASK), MAX_TASKS_PER_RECORDING)
            size = -(-len(items) // tasks) if items[0].source.lower().endswith((".wav", ".flac")) else len(items)
            yield from (items[block] for block in blocks(len(items), size))

    def _run(
        self, task: list[AudioItem], rate: int, function: Callable[[AudioItem, Floats], Result]
    ) -> list[tuple[AudioItem, Result, float, str | None]]:
        outcomes = []
        with ExitStack() as stack:
            recording = None
            for item in task:
                samples, problem = np.zeros(0, np.float32), None
                try:
                    recording = recording or stack.enter_context(open_recording(item.source))
                    samples = item.read(recording, rate, self.channel, self.upsample)
                except InputError as error:
                    problem = item.problem(error)
                    if not self.skip_failed:
                        raise InputError(problem) from None
                outcomes.append((item, function(item, samples), len(samples) / rate, problem))
        return outcomes

    def note_empty(self, key: str) -> None:
        log.warning("'%s' has no speech; it is kept as an empty item, so its trials are still scored", key)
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
