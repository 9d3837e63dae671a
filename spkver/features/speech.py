"""Speech detection by energy."""

import numpy as np

from spkver.arrays import Bools, Floats

SILENT_POWER = 1e-9  # -90 dB: about one step of 16-bit audio
PEAK_SHARE, NOISE_SHARE = 0.95, 0.05
MARGIN_OVER_NOISE = 0.15  # of the way from the noise level to the peak level, in dB
FEWEST_FRAMES = 3  # one or two frames are all zero after mean removal


def frame_power(frames: Floats) -> Floats:
    """The variance of each frame's samples, so that a DC offset counts for nothing."""
    width = frames.shape[1]
    power: Floats = np.vecdot(frames, frames) / width - np.square(
        np.vecdot(frames, np.full(width, 1 / width, frames.dtype))
    )
    return power


def detect_speech(frames: Floats, range_db: float) -> Bools:
    """Frames within `range_db` of the item's peak level and clear of its noise. The gain makes no difference."""
    power = frame_power(frames)
    audible = np.sort(power[power > SILENT_POWER])
    if len(audible) < FEWEST_FRAMES:
        return np.zeros(len(frames), bool)
    noise, peak = (float(audible[int(share * len(audible))]) for share in (NOISE_SHARE, PEAK_SHARE))
    return power >= max(peak * 10 ** (-range_db / 10), noise * (peak / noise) ** MARGIN_OVER_NOISE)
