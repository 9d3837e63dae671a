"""Random rooms, noises and microphones, made from nothing but a random generator."""

import numpy as np
import scipy.fft

from spkver.arrays import Floats

REVERB_SECONDS = (0.15, 1.5)  # the time to fall by 60 dB: from a car or a bedroom to a hall
DAMPING_BANDS = 4
EARLY_SECONDS = (0.002, 0.05)
COLOUR_KNOTS = 12
NOISE_SECONDS = 4
ONSET_SHARE = 0.2  # of a measured response's peak
LONGEST_RESPONSE_SECONDS = 2


def log_uniform(bounds: tuple[float, float], rng: np.random.Generator) -> float:
    return float(np.exp(rng.uniform(*np.log(bounds))))


def random_colour(bins: int, spread_db: float, rng: np.random.Generator) -> Floats:
    """Smooth gains from 0 Hz to half the sample rate, with more detail at the low end."""
    knots = np.linspace(0, 1, COLOUR_KNOTS) ** rng.uniform(1, 2) * (bins - 1)
    nepers = np.interp(np.arange(bins), knots, rng.normal(0, spread_db * np.log(10) / 20, COLOUR_KNOTS))
    return np.exp(nepers.astype(np.float32))


def random_room(rate: int, rng: np.random.Generator) -> Floats:
    """A room's response without the direct sound: separate early reflections that thicken into a diffuse tail.

    Walls and air absorb high frequencies more, so each band dies at its own rate.
    """
    seconds = log_uniform(REVERB_SECONDS, rng)
    size = scipy.fft.next_fast_len(int(0.7 * seconds * rate), real=True)
    times = np.arange(size, dtype=np.float32) / rate
    first, diffuse = log_uniform((EARLY_SECONDS[0], 0.015), rng), rng.uniform(0.01, 2 * EARLY_SECONDS[1])
    density = np.clip((times / diffuse) ** 2, 0.02, 1)
    reflections = rng.standard_normal(size, np.float32) * (rng.random(size) < density) / np.sqrt(density)
    reflections *= times >= first
    spectrum = scipy.fft.rfft(reflections) * random_colour(size // 2 + 1, 3, rng)
    position = np.linspace(0, DAMPING_BANDS - 1, len(spectrum), dtype=np.float32)
    bands = np.arange(DAMPING_BANDS, dtype=np.float32)[:, None]
    band_seconds = seconds * np.exp(rng.normal(-rng.uniform(0, 0.25) * bands, 0.15))
    parts = scipy.fft.irfft(spectrum * np.maximum(0, 1 - np.abs(position - bands)), size)
    response: Floats = (parts * 10 ** (-3 * times / band_seconds.astype(np.float32))).sum(axis=0)
    return response


def random_noise(rate: int, rng: np.random.Generator) -> Floats:
    """A loop of a few seconds: a steady hiss or rumble, and often a source that swells, knocks or drones."""
    size = NOISE_SECONDS * rate

    def coloured(source: Floats, spread_db: float) -> Floats:
        spectrum = scipy.fft.rfft(source.astype(np.float32))
        tilt = (np.linspace(0, rate / 2, len(spectrum), dtype=np.float32) + 100) ** -rng.uniform(-0.2, 1.2)
        sound: Floats = scipy.fft.irfft(spectrum * tilt * random_colour(len(spectrum), spread_db, rng), size)
        return sound / np.linalg.norm(sound)

    def wandering(per_second: float) -> Floats:
        knots = rng.standard_normal(int(per_second * NOISE_SECONDS) + 2)
        return np.interp(np.linspace(0, len(knots), size), np.arange(len(knots) + 1), np.append(knots, knots[0]))

    steady, source = coloured(rng.standard_normal(size, np.float32), 4), rng.standard_normal(size, np.float32)
    match rng.choice(["steady", "swelling", "knocking", "droning"]):
        case "steady":
            return steady
        case "swelling":
            envelope = np.exp(rng.uniform(0.3, 1) * wandering(log_uniform((0.5, 20), rng)))
        case "knocking":
            envelope, decay = np.zeros(size), log_uniform((0.002, 0.1), rng) * rate
            fall = np.exp(-np.arange(int(6 * decay)) / decay)
            for start in rng.integers(size - len(fall), size=int(log_uniform((1, 15), rng) * NOISE_SECONDS)):
                envelope[start : start + len(fall)] += fall * rng.lognormal(0, 0.7)
        case _:
            pitch = log_uniform((40, 600), rng) * np.exp(rng.uniform(0, 0.2) * wandering(2))
            source = np.diff(np.floor(np.cumsum(pitch) / rate), prepend=0)
            envelope = np.exp(rng.uniform(0, 1.5) * wandering(3))
    return coloured(source * envelope, 7) + steady * 10 ** (-rng.uniform(0, 25) / 20)


def reflections_of(response: Floats, rate: int) -> Floats:
    """A measured impulse response in the form of `random_room`: timed from its direct sound, and without it."""
    sizes = np.abs(response)
    reflections = response[np.argmax(sizes >= ONSET_SHARE * sizes.max()) :][: LONGEST_RESPONSE_SECONDS * rate].copy()
    reflections[: int(EARLY_SECONDS[0] * rate) + 1] = 0
    return reflections
