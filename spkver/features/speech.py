"""Speech detection: a small network on a coarse spectrum, trained by tools/train_speech_detector.py.

It hears each moment against the second around it, so neither the gain nor the share of speech makes a difference.
"""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from spkver.arrays import Bools, Floats, Ints, blocks, widened
from spkver.features.network import Network
from spkver.features.spectra import BLOCK_FRAMES, BandPowers

SHIPPED_MODEL = Path(__file__).with_name("speech.mdl")
STEPS_PER_SECOND = 100
FEWEST_STEPS = 30

STEPS_PER_LOOK = 4  # the network looks at the middle of every 40 ms
LOOK_SECONDS = 0.02
BINS = np.concatenate([np.arange(125, 1500, 62.5), np.arange(1500, 3560, 80)])  # Hz
BANDS = 20
LEVEL_LOOKS = 25
LOWEST_SHARE = 1e-6  # of the level
CONTEXTS = ((-1, 0, 1), (-1, 0, 1), (-3, 0, 3), (-7, 0, 7), (-14, 0, 14), (0,))
LIKELY, SURE = 0.0, 3.0  # log odds: a stretch of likely speech counts if it is sure somewhere
EDGE_RISE = 4

SILENT_POWER = 1e-9  # -90 dB: about one step of 16-bit audio
ROUNDING = 1e-5  # of a float32 sum, which would make a constant offset look like sound
PEAK_SHARE, NOISE_SHARE = 0.95, 0.05
MARGIN_OVER_NOISE = 0.15  # of the way from the noise level to the peak level, in dB
FEWEST_FRAMES = 3  # one or two frames are all zero after mean removal
PAUSE_STEPS = 30  # the noise is measured so near to speech

TURN_STEP_SECONDS, TURN_MARGIN_STEPS = 0.05, 2
ECHO_SHARE = 0.25  # an echo is at least 6 dB under its source


def step_count(samples: Floats, rate: int) -> int:
    return len(samples) * STEPS_PER_SECOND // rate


@cache
def _mel_bands(rate: int) -> BandPowers:
    """The same bands at every rate."""
    width, mels = round(LOOK_SECONDS * rate), np.log1p(BINS / 700)
    middles = np.linspace(mels[0], mels[-1], BANDS)
    triangles = np.maximum(0, 1 - np.abs(mels[:, None] - middles) / (middles[1] - middles[0]))
    heard = rate / 2 > BINS
    return BandPowers(np.hanning(width + 2)[1:-1] / width, BINS[heard] / rate, triangles[heard], remove_mean=True)


def band_powers(samples: Floats, rate: int) -> Floats:
    """(BANDS, looks), for at least 40 ms of samples."""
    looks = -(-step_count(samples, rate) // STEPS_PER_LOOK)
    frames = sliding_window_view(samples, round(LOOK_SECONDS * rate))
    starts = np.minimum((np.arange(looks) * STEPS_PER_LOOK + 1) * rate // STEPS_PER_SECOND, len(frames) - 1)
    powers = np.empty((BANDS, looks), np.float32)
    for block in blocks(looks, BLOCK_FRAMES):
        powers[:, block] = _mel_bands(rate)(frames[starts[block]].astype(np.float32, copy=False)).T
    return powers


def relative_levels(powers: Floats) -> Floats:
    """The network's input: log band powers over the mean power of the second around them."""
    nearby = np.convolve(powers.sum(axis=0), np.full(LEVEL_LOOKS, 1 / LEVEL_LOOKS, np.float32))
    levels = powers / (nearby[LEVEL_LOOKS // 2 :][: powers.shape[1]] + np.float32(1e-20))
    levels += np.float32(LOWEST_SHARE)
    np.log(levels, out=levels)
    levels *= 0.3  # to about unit variance and no mean
    levels += 2
    return levels


@cache
def _network() -> Network:
    with np.load(SHIPPED_MODEL) as arrays:
        return Network.of_arrays(arrays, CONTEXTS)


def _sure_stretches(odds: Floats) -> Bools:
    stretches = np.cumsum(odds <= LIKELY)
    is_sure: Bools = np.bincount(stretches, odds > SURE) > 0
    return is_sure[stretches] & (odds > LIKELY)


def _with_edges(speech: Bools, power: Floats) -> Bools:
    """One more look on each side takes in the weak ends of words, unless it is a louder sound, such as a beep."""
    wider = speech.copy()
    wider[1:] |= speech[:-1] & (power[1:] < EDGE_RISE * power[:-1])
    wider[:-1] |= speech[1:] & (power[:-1] < EDGE_RISE * power[1:])
    return wider


def detect_speech(samples: Floats, rate: int) -> Bools:
    """Whether each 10 ms holds speech. None does if there is under 0.3 s in all."""
    steps = step_count(samples, rate)
    if steps < FEWEST_STEPS:
        return np.zeros(steps, bool)
    powers = band_powers(samples, rate)
    other, speech = _network()(relative_levels(powers))
    found = _with_edges(_sure_stretches(speech - other), powers.sum(axis=0)).repeat(STEPS_PER_LOOK)[:steps]
    return found if np.count_nonzero(found) >= FEWEST_STEPS else np.zeros(steps, bool)


def speech_at(speech: Bools, seconds: Floats) -> Bools:
    """The detector's decisions at any times."""
    if not len(speech):
        return np.zeros(len(seconds), bool)
    return speech.take((seconds * STEPS_PER_SECOND + 1e-6).astype(np.intp), mode="clip")


def speech_seconds(speech: Bools) -> float:
    return np.count_nonzero(speech) / STEPS_PER_SECOND


def frame_power(frames: Floats) -> Floats:
    """The variance of each frame's samples, so that a DC offset counts for nothing."""
    width = frames.shape[1]
    means = np.vecdot(frames, np.full(width, 1 / width, frames.dtype))
    power: Floats = np.vecdot(frames, frames) / width - np.square(means) * (1 + ROUNDING)
    return power


def strong_frames(power: Floats, speech: Bools, range_db: float) -> Bools:
    """The `speech` frames within `range_db` of the speech's peak level, and clear of its noise."""
    audible = np.sort(power[speech & (power > SILENT_POWER)])
    if len(audible) < FEWEST_FRAMES:
        return np.zeros(len(power), bool)
    noise, peak = (float(audible[int(share * len(audible))]) for share in (NOISE_SHARE, PEAK_SHARE))
    return speech & (power >= max(peak * 10 ** (-range_db / 10), noise * (peak / noise) ** MARGIN_OVER_NOISE))


def step_power(samples: Floats, rate: int, steps: Ints) -> Floats:
    """The power of each of the given 10 ms steps."""
    return frame_power(sliding_window_view(samples, rate // STEPS_PER_SECOND)[steps * rate // STEPS_PER_SECOND])


def signal_to_noise(samples: Floats, rate: int, speech: Bools) -> float:
    """In dB, the mean power of the speech over that of the quietest tenth of the time in and beside it. 0 if none."""
    if not speech.any():
        return 0
    steps = np.flatnonzero(widened(speech, PAUSE_STEPS))
    power = step_power(samples, rate, steps)
    if not len(audible := power[power > SILENT_POWER]):
        return 0
    return float(10 * np.log10(max(power[speech[steps]].mean() / np.quantile(audible, 0.1), 1)))


def own_turns(own: Floats, other: Floats, rate: int) -> Floats:
    """start, end, start, ... in seconds: where one side of a call speaks, and is not just the echo of the other."""
    step = int(rate * TURN_STEP_SECONDS)
    own_frames, other_frames = (samples[: len(samples) // step * step].reshape(-1, step) for samples in (own, other))
    if len(own_frames) < TURN_MARGIN_STEPS * 2 + 1:
        return np.zeros(0)
    # An echo comes a little late, so each frame is set against the loudest of the other side's last few.
    recent = sliding_window_view(np.pad(frame_power(other_frames), (3, 1)), 5).max(axis=1)
    power = frame_power(own_frames)
    speech = speech_at(detect_speech(own, rate), (np.arange(len(power)) + 0.5) * TURN_STEP_SECONDS)
    speaking = strong_frames(power, speech, 30) & (power > ECHO_SHARE * recent)
    turns = widened(speaking, TURN_MARGIN_STEPS)
    return np.flatnonzero(np.diff(turns, prepend=False, append=False)) * TURN_STEP_SECONDS
