"""Other sessions and other voices, made from one recording."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import scipy.fft
import soxr

from spkver.arrays import Bools, Floats
from spkver.features.acoustics import random_colour, random_noise, random_room
from spkver.features.speech import STEPS_PER_SECOND, speech_at, step_count
from spkver.keys import variant_key

Source = Callable[[int, np.random.Generator], Floats]  # draws a room or a noise at a sample rate

EXCERPT_SECONDS = 15
DIRECT_DB, SIGNAL_TO_NOISE_DB = (-2, 18), (7, 30)  # direct over reflected sound; speech over noise
SHARE_WITH_REVERB = SHARE_WITH_NOISE = 0.85
COLOUR_DB = 5  # the standard deviation of a microphone's gains
GENERATED = 256  # rooms, and as many noises; each is made once


@lru_cache(2 * GENERATED)
def _generated(source: Source, rate: int, number: int) -> Floats:
    return source(rate, np.random.default_rng(number))


def generated_room(rate: int, rng: np.random.Generator) -> Floats:
    return _generated(random_room, rate, int(rng.integers(GENERATED)))


def generated_noise(rate: int, rng: np.random.Generator) -> Floats:
    return _generated(random_noise, rate, int(rng.integers(GENERATED)))


@dataclass(frozen=True)
class Channels:
    """Random rooms, noises and microphones. A room is a response without its direct sound, and a noise is looped."""

    rooms: Source = generated_room
    noises: Source = generated_noise
    colour_db: float = COLOUR_DB

    def __call__(self, samples: Floats, rate: int, rng: np.random.Generator) -> Floats:
        room = self.rooms(rate, rng) if rng.random() < SHARE_WITH_REVERB else None
        size = scipy.fft.next_fast_len(len(samples) + (0 if room is None else len(room)), real=True)
        spectrum = scipy.fft.rfft(samples, size)
        if room is not None:
            spectrum += _under(spectrum, spectrum * scipy.fft.rfft(room, size), rng.uniform(*DIRECT_DB))
        if rng.random() < SHARE_WITH_NOISE:
            noise = self.noises(rate, rng)
            looped = np.resize(np.roll(noise, rng.integers(len(noise))), len(samples))
            spectrum += _under(spectrum, scipy.fft.rfft(looped, size), rng.uniform(*SIGNAL_TO_NOISE_DB))
        heard: Floats = scipy.fft.irfft(spectrum * random_colour(len(spectrum), self.colour_db, rng), size)
        return heard[: len(samples)]


def _under(reference: Floats, sound: Floats, decibels: float) -> Floats:
    """`sound`, scaled to lie so far under `reference`."""
    return sound * float(np.linalg.norm(reference) / (np.linalg.norm(sound) + 1e-20) * 10 ** (-decibels / 20))


@dataclass(frozen=True)
class Augmentation:
    """Random excerpts: `copies` through other channels, and at each of the other `speeds` one more and its copies."""

    copies: int = 0
    speeds: Sequence[float] = ()
    speed_copies: int = 0
    seed: int = 0
    channels: Channels = Channels()

    def __call__(self, key: str, samples: Floats, rate: int, speech: Bools) -> Iterator[tuple[str, Floats, Bools]]:
        """Each variant's key, samples and speech marks. They depend on the samples, not on the name or the job."""
        if not speech.any():
            return
        rng = np.random.default_rng([self.seed, zlib.crc32(samples[:: len(samples) // 1000 + 1].tobytes())])
        wanted = [(1.0, copy) for copy in range(1, self.copies + 1)]
        wanted += [(speed, copy) for speed in sorted(set(self.speeds) - {1}) for copy in range(self.speed_copies + 1)]
        length = min(EXCERPT_SECONDS * rate, len(samples))
        for speed, copy in wanted:
            # Centred on speech, as one side of a call may be silent for minutes.
            middle = int(rng.choice(np.flatnonzero(speech))) * rate // STEPS_PER_SECOND
            start = min(max(middle - length // 2, 0), len(samples) - length)
            excerpt = samples[start : start + length]
            if speed != 1:
                excerpt = soxr.resample(excerpt, rate * speed, rate)
            times = start / rate + (np.arange(step_count(excerpt, rate)) + 0.5) * speed / STEPS_PER_SECOND
            heard = self.channels(excerpt, rate, rng) if copy else excerpt
            yield variant_key(key, speed, copy), heard, speech_at(speech, times)
