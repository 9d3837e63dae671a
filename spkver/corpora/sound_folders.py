"""A user's folders of impulse responses and noises. They may be huge, so a file is read only when it is drawn."""

from pathlib import Path

import numpy as np

from spkver.arrays import Floats
from spkver.corpora.finding import AUDIO_SUFFIXES, find_files
from spkver.errors import InputError, naming
from spkver.features.acoustics import reflections_of
from spkver.features.augmentation import EXCERPT_SECONDS, Channels, Source, generated_noise, generated_room
from spkver.io.audio import open_recording

LONGEST_RESPONSE_FILE_SECONDS = 30


def _audio_files(folder: Path) -> list[Path]:
    if not (paths := find_files(folder, AUDIO_SUFFIXES)):
        raise InputError(f"{folder}: holds no audio files ({', '.join(AUDIO_SUFFIXES)})")
    return paths


def _filled(samples: Floats) -> Floats:
    if not len(samples):
        raise InputError("holds no samples")
    return samples


def rooms_in(folder: Path) -> Source:
    """Of several channels, the first is used."""
    paths = _audio_files(folder)

    def draw(rate: int, rng: np.random.Generator) -> Floats:
        with naming(path := paths[rng.integers(len(paths))]), open_recording(path) as recording:
            if (seconds := recording.seconds(recording.info.rate, 0)) > LONGEST_RESPONSE_FILE_SECONDS:
                raise InputError(f"lasts {seconds:.0f} s, so it is no impulse response; keep noises in another folder")
            return reflections_of(_filled(recording.read(rate, 0, upsample=True)), rate)

    return draw


def noises_in(folder: Path) -> Source:
    """A long file gives a random stretch."""
    paths = _audio_files(folder)

    def draw(rate: int, rng: np.random.Generator) -> Floats:
        with naming(path := paths[rng.integers(len(paths))]), open_recording(path) as recording:
            start = rng.uniform(0, max(recording.seconds(recording.info.rate, 0) - EXCERPT_SECONDS, 0))
            return _filled(recording.read(rate, 0, start, start + EXCERPT_SECONDS if start else None, upsample=True))

    return draw


def channels_in(rooms: Path | None, noises: Path | None) -> Channels:
    """Without a folder, the rooms or noises are generated."""
    return Channels(rooms_in(rooms) if rooms else generated_room, noises_in(noises) if noises else generated_noise)
