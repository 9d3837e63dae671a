"""Speech detection by energy."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from spkver.arrays import Bools, Floats, widened

STEPS_PER_SECOND = 100
FEWEST_STEPS = 30
SILENT_POWER = 1e-9  # -90 dB: about one step of 16-bit audio
ROUNDING = 1e-5  # of a float32 sum, which would make a constant offset look like sound
PEAK_SHARE, NOISE_SHARE = 0.95, 0.05
MARGIN_OVER_NOISE = 0.15  # of the way from the noise level to the peak level, in dB
TURN_STEP_SECONDS, TURN_MARGIN_STEPS = 0.05, 2
ECHO_SHARE = 0.25  # an echo is at least 6 dB under its source
FEWEST_FRAMES = 3  # one or two frames are all zero after mean removal


def frame_power(frames: Floats) -> Floats:
    """The variance of each frame's samples, so that a DC offset counts for nothing."""
    width = frames.shape[1]
    means = np.vecdot(frames, np.full(width, 1 / width, frames.dtype))
    power: Floats = np.vecdot(frames, frames) / width - np.square(means) * (1 + ROUNDING)
    return power


def step_count(samples: Floats, rate: int) -> int:
    return len(samples) * STEPS_PER_SECOND // rate


def _step_power(samples: Floats, rate: int) -> Floats:
    starts = np.arange(step_count(samples, rate)) * rate // STEPS_PER_SECOND
    return frame_power(samples[starts[:, None] + np.arange(rate // STEPS_PER_SECOND)])


def detect_speech(samples: Floats, rate: int) -> Bools:
    """Whether each 10 ms holds speech. None does if there is too little in all."""
    power = _step_power(samples, rate)
    speech = widened(strong_frames(power, np.ones(len(power), bool), 35), 3)
    return speech & (speech.sum() >= FEWEST_STEPS)


def speech_at(speech: Bools, seconds: Floats) -> Bools:
    """The detector's decisions at any times."""
    if not len(speech):
        return np.zeros(len(seconds), bool)
    return speech.take((seconds * STEPS_PER_SECOND + 1e-6).astype(np.intp), mode="clip")


def strong_frames(power: Floats, speech: Bools, range_db: float) -> Bools:
    """The `speech` frames within `range_db` of the speech's peak level, and clear of the noise."""
    audible = np.sort(power[speech & (power > SILENT_POWER)])
    if len(audible) < FEWEST_FRAMES:
        return np.zeros(len(power), bool)
    noise, peak = (float(audible[int(share * len(audible))]) for share in (NOISE_SHARE, PEAK_SHARE))
    return speech & (power >= max(peak * 10 ** (-range_db / 10), noise * (peak / noise) ** MARGIN_OVER_NOISE))


def speech_seconds(speech: Bools) -> float:
    return np.count_nonzero(speech) / STEPS_PER_SECOND


def signal_to_noise(samples: Floats, rate: int, speech: Bools) -> float:
    """The mean power of the speech over that of its weakest tenth, in dB; 0 without speech."""
    power = _step_power(samples, rate)[speech]
    power = power[power > SILENT_POWER]
    return float(10 * np.log10(power.mean() / np.quantile(power, 0.1))) if len(power) else 0.0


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
