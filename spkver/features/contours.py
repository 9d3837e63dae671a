"""F0 and intensity from Praat."""

from typing import NamedTuple

import numpy as np
import parselmouth
import soxr

from spkver.arrays import Floats

STEP = 0.01  # seconds between frames
PITCH_RATE = 4000  # F0 needs only the low harmonics, and Praat's time falls with the rate
INTENSITY_PITCH = 100  # sets Praat's window, of 64 ms
SILENT_DB = 0  # Praat gives digital silence -300 dB, which would swamp every slope
SHORTEST_SECONDS = 0.1  # Praat refuses a sound shorter than its windows


class Contours(NamedTuple):
    times: Floats
    f0: Floats  # Hz, and 0 where unvoiced
    intensity: Floats  # dB


def measure_contours(samples: Floats, rate: int, floor: float, ceiling: float) -> Contours:
    if len(samples) < max(SHORTEST_SECONDS, 4 / floor) * rate or not samples.any():
        return Contours(*np.zeros((3, 0)))
    low = parselmouth.Sound(soxr.resample(samples, rate, PITCH_RATE).astype(np.float64), PITCH_RATE)
    pitch = low.to_pitch_ac(STEP, floor, pitch_ceiling=ceiling)
    intensity = parselmouth.Sound(samples.astype(np.float64), rate).to_intensity(INTENSITY_PITCH, STEP)
    # Praat centres each analysis in the sound, so the two have different time grids.
    aligned = np.interp(pitch.xs(), intensity.xs(), np.maximum(intensity.values[0], SILENT_DB))
    return Contours(pitch.xs(), pitch.selected_array["frequency"], aligned)
