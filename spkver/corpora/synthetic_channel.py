"""The mild channel that makes the synthetic corpus's sessions differ. Training's copies are drawn otherwise."""

import numpy as np
import scipy.fft

from spkver.arrays import Floats

RESPONSE_SECONDS = 0.5
COLOUR_DB, NOISE_COLOUR_DB = 6, 4  # standard deviations of the random filters' gains
REVERB_SECONDS, DIRECT_DB = (0.1, 0.6), (0, 15)  # time to fall by 60 dB; direct over reflected sound
SIGNAL_TO_NOISE_DB = (12, 35)
SHARE_WITH_REVERB = SHARE_WITH_NOISE = 0.7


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
