"""Random sounds that are not speech, for the speech detector to learn from. Each function gives `size` samples."""

import numpy as np
import scipy.fft

from spkver.arrays import Floats
from spkver.features.acoustics import log_uniform

RATE = 8000
CYCLE = 2048  # samples in the table of one period
DTMF = ((697, 770, 852, 941), (1209, 1336, 1477, 1633))
CALL_TONES = ((440, 480), (400, 450), (350, 440), (480, 620), (425,), (400,), (1000,), (1400,), (2100,))


def _wander(size: int, per_second: float, rng: np.random.Generator) -> Floats:
    """Straight lines between standard normal values."""
    knots = rng.standard_normal(int(size / RATE * per_second) + 2)
    return np.interp(np.linspace(0, len(knots) - 1, size), np.arange(len(knots)), knots).astype(np.float32)


def _timbre(rng: np.random.Generator) -> Floats:
    """The complex amplitudes of 80 harmonics."""
    numbers = np.arange(1, 81)
    gains = numbers ** -rng.uniform(0.2, 3) * 10 ** (rng.normal(0, rng.uniform(0, 8), 80) / 20)
    gains[1::2] *= rng.choice([1, 1, 0.1])
    return gains * np.exp(2j * np.pi * rng.random(80))


def _periodic(hertz: Floats, timbre: Floats) -> Floats:
    """A wave that follows the frequency of each sample."""
    table = scipy.fft.irfft(np.append(0, timbre[: max(1, int(RATE / 2 / hertz.max()))]), CYCLE).astype(np.float32)
    return table[np.cumsum(hertz * (CYCLE / RATE), dtype=np.float64).astype(np.int64) % CYCLE] * CYCLE


def _gate(size: int, rng: np.random.Generator) -> Floats:
    """On and off in a cadence, or always on."""
    on, off = (int(log_uniform((0.05, 3), rng) * RATE) for _ in range(2))
    return np.resize(np.repeat(np.float32([1, rng.random() < 0.2]), [on, off]), size)


def steady_noise(size: int, rng: np.random.Generator) -> Floats:
    band = np.linspace(0, 1, size // 2 + 1, dtype=np.float32)
    decibels = np.interp(np.sqrt(band), np.linspace(0, 1, 14), rng.normal(0, rng.uniform(0, 10), 14))
    gains = (band + 0.01) ** -rng.uniform(-0.3, 1.3) * 10 ** (decibels.astype(np.float32) / 20)
    noise = scipy.fft.irfft(rng.standard_normal(2 * len(band), np.float32).view(np.complex64) * gains, size)
    return noise / noise.std()


def changing_noise(size: int, rng: np.random.Generator) -> Floats:
    """Gusts, rustling and breaths."""
    pace, depth = log_uniform((0.3, 20), rng), rng.uniform(0.3, 2)
    return sum(steady_noise(size, rng) * np.exp(depth * _wander(size, pace, rng)) for _ in range(rng.integers(1, 3)))


def noise_bursts(size: int, rng: np.random.Generator) -> Floats:
    return steady_noise(size, rng) * _gate(size, rng)


def hum(size: int, rng: np.random.Generator) -> Floats:
    """Mains, fans and motors."""
    pitch = rng.choice([50, 60, 100, 120, log_uniform((30, 400), rng)])
    drift = np.exp(rng.choice([0, 0.01, 0.1]) * _wander(size, log_uniform((0.3, 3), rng), rng))
    swell = np.exp(rng.choice([0, 0.3, 1]) * _wander(size, log_uniform((0.3, 8), rng), rng))
    return _periodic(pitch * drift, _timbre(rng)) * swell


def tones(size: int, rng: np.random.Generator) -> Floats:
    """Ringing, busy tones and beeps."""
    chord = CALL_TONES[rng.integers(len(CALL_TONES))]
    if rng.random() < 0.6:
        chord = [log_uniform((150, 3500), rng) for _ in range(rng.integers(1, 4))]
    timbre = _timbre(rng)[: rng.choice([1, 1, 80])]
    sound = sum(_periodic(np.full(size, hertz), timbre) for hertz in chord) * _gate(size, rng)
    return sound * (1 + rng.choice([0, 0, 1]) * _periodic(np.full(size, rng.uniform(3, 30)), np.ones(1)) / 2)


def dialling(size: int, rng: np.random.Generator) -> Floats:
    length = int(rng.uniform(0.08, 0.5) * RATE)
    keys = (rng.choice(group, size // length + 1).repeat(length)[:size] for group in DTMF)
    return sum(_periodic(hertz, np.ones(1)) for hertz in keys) * (
        np.arange(size) % length < length * rng.uniform(0.3, 1)
    )


def siren(size: int, rng: np.random.Generator) -> Floats:
    """Sirens, sweeps, whistles and birds."""
    pace = log_uniform((0.1, 8), rng)
    course = _wander(size, 2 * pace, rng) if rng.random() < 0.5 else np.sin(2 * np.pi * pace * np.arange(size) / RATE)
    hertz = np.minimum(log_uniform((500, 3000), rng) * np.exp(rng.uniform(0.05, 0.4) * course), 3900)
    return _periodic(hertz, _timbre(rng)[: rng.choice([1, 80])]) * _gate(size, rng)


def knocks(size: int, rng: np.random.Generator) -> Floats:
    """Clicks, typing, steps and drums."""
    sound, gap, jitter = np.zeros(size, np.float32), log_uniform((0.08, 2), rng), rng.choice([0, 0.6])
    hits = []
    for _ in range(rng.integers(1, 5)):
        ring = steady_noise(4000, rng) if rng.random() < 0.6 else tones(4000, rng)
        hits.append(ring * np.exp(-np.arange(4000) / RATE / log_uniform((0.0005, 0.12), rng)) / np.abs(ring).max())
    for start in np.cumsum(gap * RATE * np.exp(rng.normal(0, jitter, int(size / RATE / gap) + 1))).astype(int):
        place = sound[start % size :][:4000]
        place += hits[rng.integers(len(hits))][: len(place)] * np.exp(rng.normal(0, 0.5))
    return sound


def _instrument(size: int, beat: float, rng: np.random.Generator) -> Floats:
    """One line of notes or chords, plucked or held."""
    sound, timbre, root = np.zeros(size, np.float32), _timbre(rng), log_uniform((40, 700), rng)
    attack, decay = log_uniform((0.002, 0.1), rng), log_uniform((0.05, 4), rng)
    vibrato, overhang, rests = rng.choice([0, 0, 0.005, 0.02]), rng.choice([0.6, 1, 1, 2.5]), rng.choice([0, 0.1, 0.4])
    chord, fading = [0, 4, 7, 12][: rng.choice([1, 1, 2, 3, 4])], rng.choice([0, 3, 10, 30])
    late_timbre, glide = _timbre(rng)[: rng.choice([2, 6, 80])], rng.choice([0, 0, 0, rng.normal(0, 0.3)])
    start, note, lengths = 0, 0, beat * rng.choice([0.5, 1, 2]) * np.array([0.5, 0.5, 1, 1, 2])
    while start < size:
        length, note = int(rng.choice(lengths) * RATE), np.clip(note + rng.integers(-5, 6), -7, 14)
        place = sound[start : start + int(length * overhang)]
        times = np.arange(len(place), dtype=np.float32) / RATE
        envelope = np.minimum(np.minimum(times / attack, times[::-1] / 0.02), 1) * np.exp(-times / decay)
        early, loudness = np.exp(-fading * times), np.exp(rng.normal(0, 0.3)) * (rng.random() >= rests)
        for interval in chord:
            hertz = root * 2 ** ((note + interval) / 12) * (1 + vibrato * np.sin(35 * times)) * 2 ** (glide * early)
            wave = early * _periodic(hertz, timbre) + (1 - early) * _periodic(hertz, late_timbre)
            place += loudness * envelope * wave
        start += length
    return sound


def music(size: int, rng: np.random.Generator) -> Floats:
    beat = rng.uniform(0.2, 0.8)
    parts = [_instrument(size, beat, rng) for _ in range(rng.integers(1, 4))]
    parts += [knocks(size, rng) for _ in range(rng.integers(3))]
    pumping = np.exp(rng.choice([0, 0, 0.7]) * _wander(size, log_uniform((2, 12), rng), rng))
    return pumping * sum(part / (part.std() + 1e-9) * np.exp(rng.normal(0, 0.7)) for part in parts)


# Music is the most varied, and the nearest to speech.
GENERATORS = (steady_noise, changing_noise, noise_bursts, hum, tones, dialling, siren, knocks, *[music] * 6)
