"""Speech detection by energy."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from spkver.arrays import Bools, Floats, widened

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


def detect_speech(frames: Floats, range_db: float) -> Bools:
    """Frames within `range_db` of the item's peak level and clear of its noise. The gain makes no difference."""
    power = frame_power(frames)
    audible = np.sort(power[power > SILENT_POWER])
    if len(audible) < FEWEST_FRAMES:
        return np.zeros(len(frames), bool)
    noise, peak = (float(audible[int(share * len(audible))]) for share in (NOISE_SHARE, PEAK_SHARE))
    return power >= max(peak * 10 ** (-range_db / 10), noise * (peak / noise) ** MARGIN_OVER_NOISE)


def own_turns(own: Floats, other: Floats, rate: int) -> Floats:
    """start, end, start, ... in seconds: where one side of a call speaks, and is not just the echo of the other."""
    step = int(rate * TURN_STEP_SECONDS)
    own_frames, other_frames = (samples[: len(samples) // step * step].reshape(-1, step) for samples in (own, other))
    if len(own_frames) < TURN_MARGIN_STEPS * 2 + 1:
        return np.zeros(0)
    # An echo comes a little late, so each frame is set against the loudest of the other side's last few.
    recent = sliding_window_view(np.pad(frame_power(other_frames), (3, 1)), 5).max(axis=1)
    speaking = detect_speech(own_frames, 30) & (frame_power(own_frames) > ECHO_SHARE * recent)
    turns = widened(speaking, TURN_MARGIN_STEPS)
    return np.flatnonzero(np.diff(turns, prepend=False, append=False)) * TURN_STEP_SECONDS
