"""Other sessions and other voices, made from one recording."""

import zlib
from collections.abc import Iterator, Sequence

import numpy as np
import scipy.fft
import soxr

from spkver.arrays import Floats
from spkver.keys import variant_key

EXCERPT_SECONDS = 15
RESPONSE_SECONDS = 0.5
COLOUR_DB, NOISE_COLOUR_DB = 6, 4  # standard deviations of the random filters' gains
REVERB_SECONDS, DIRECT_DB = (0.1, 0.6), (0, 15)  # time to fall by 60 dB; direct over reflected sound
SIGNAL_TO_NOISE_DB = (12, 35)
SHARE_WITH_REVERB = SHARE_WITH_NOISE = 0.7


def variants(
    key: str, samples: Floats, rate: int, copies: int, speeds: Sequence[float], seed: int
) -> Iterator[tuple[str, Floats]]:
    """Random excerpts: `copies` through other channels, and one at each of the other `speeds`.

    They depend on the item's samples and not on its name or job.
    """
    if not len(samples):
        return
    rng = np.random.default_rng([seed, zlib.crc32(samples[:: len(samples) // 1000 + 1].tobytes())])

    def excerpt() -> Floats:
        start = rng.integers(max(1, len(samples) - EXCERPT_SECONDS * rate))
        return samples[start : start + EXCERPT_SECONDS * rate]

    for copy in range(1, copies + 1):
        yield variant_key(key, 1, copy), distort(excerpt(), rate, rng)
    for speed in sorted(set(speeds) - {1}):
        yield variant_key(key, speed, 0), soxr.resample(excerpt(), rate * speed, rate)


def distort(samples: Floats, rate: int, rng: np.random.Generator) -> Floats:
    """The samples through a random microphone, and mostly also in a random room and noise."""
    times = np.arange(int(RESPONSE_SECONDS * rate)) / rate
    response = np.zeros(len(times), np.float32)
    if rng.random() < SHARE_WITH_REVERB:
        reflections = (
            rng.standard_normal(len(times)) * 10 ** (-3 * times / rng.uniform(*REVERB_SECONDS)) * (times > 0.002)
        )
        response += reflections / np.linalg.norm(reflections) * 10 ** (-rng.uniform(*DIRECT_DB) / 20)
    response[0] = 1
    size = scipy.fft.next_fast_len(len(samples) + len(response), real=True)
    band = np.linspace(0, 1, size // 2 + 1, dtype=np.float32)
    spectrum = (
        scipy.fft.rfft(samples, size)
        * scipy.fft.rfft(response, size)
        * _random_gains(np.sqrt(band), 12, COLOUR_DB, rng)
    )
    if rng.random() < SHARE_WITH_NOISE:
        noise = rng.standard_normal(2 * len(band), np.float32).view(np.complex64)
        noise *= (band + 0.02) ** -rng.uniform(0, 1) * _random_gains(band, 8, NOISE_COLOUR_DB, rng)
        spectrum += noise * float(
            np.linalg.norm(spectrum) / np.linalg.norm(noise) * 10 ** (-rng.uniform(*SIGNAL_TO_NOISE_DB) / 20)
        )
    distorted: Floats = scipy.fft.irfft(spectrum, size)[: len(samples)]
    return distorted


def _random_gains(band: Floats, knots: int, spread_db: float, rng: np.random.Generator) -> Floats:
    decibels = np.interp(band, np.linspace(0, 1, knots), rng.normal(0, spread_db, knots)).astype(np.float32)
    gains: Floats = np.exp(decibels * np.float32(np.log(10) / 20))
    return gains
