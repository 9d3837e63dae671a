"""F0 and intensity from Praat."""

from typing import NamedTuple

import numpy as np
import parselmouth

from spkver.arrays import Floats, Ints, blocks, widened

STEP = 0.01  # seconds between frames
QUIET = 0.04  # as a share of the peak; Praat finds next to no voicing below this
CANDIDATES = 6
INTENSITY_PITCH, INTENSITY_STEP = 100, 0.02  # a window of 64 ms leaves little between such steps
SILENT_DB = 0  # Praat gives digital silence -300 dB, which would swamp every slope
LONGEST_SECONDS = 1200
SHORTEST_SECONDS = 0.15  # Praat refuses a sound shorter than its windows


class Contours(NamedTuple):
    times: Floats
    f0: Floats  # Hz, and 0 where unvoiced
    intensity: Floats  # dB


def _loud_steps(samples: Floats, step: int) -> Ints:
    """The steps that are not quiet, with a neighbour on each side, and the ends of the sound."""
    peaks = np.abs(samples[: len(samples) // step * step]).reshape(-1, step).max(axis=1)
    kept = widened(peaks > QUIET * peaks.max(), 1)
    margin = round(SHORTEST_SECONDS / STEP / 2)
    kept[:margin] = kept[-margin:] = True
    return np.flatnonzero(kept)


def measure_contours(samples: Floats, rate: int, floor: float, ceiling: float) -> Contours:
    """A very long sound is measured in stretches, since Praat holds several copies of it in double precision."""
    stretches = []
    for stretch in blocks(max(len(samples), 1), LONGEST_SECONDS * rate):
        times, f0, intensity = _measure(samples[stretch], rate, floor, ceiling)
        stretches.append([times + stretch.start / rate, f0, intensity])
    return Contours(*np.hstack(stretches))


def _measure(samples: Floats, rate: int, floor: float, ceiling: float) -> Contours:
    """Praat's time goes into the pitch of every frame, so it is not given the quiet third of the sound."""
    if len(samples) < SHORTEST_SECONDS * rate or samples.min() == samples.max():
        return Contours(*np.zeros((3, 0)))
    samples, step = samples - samples.mean(dtype=np.float64), round(STEP * rate)
    whole_steps, kept = len(samples) // step, _loud_steps(samples, step)
    loud = np.append(samples[: whole_steps * step].reshape(-1, step)[kept], samples[whole_steps * step :])
    pitch = parselmouth.Sound(loud, rate).to_pitch_ac(step / rate, floor, CANDIDATES, pitch_ceiling=ceiling)
    first, within_step = divmod(pitch.x1 + 1e-9, step / rate)
    found_at = kept[int(first) : int(first) + pitch.n_frames]
    f0 = np.zeros(found_at[-1] - found_at[0] + 1)
    f0[found_at - found_at[0]] = pitch.selected_array["frequency"]
    times = np.arange(found_at[0], found_at[-1] + 1) * step / rate + within_step
    # Praat centres each analysis in its sound, so the two have different time grids.
    intensity = parselmouth.Sound(samples, rate).to_intensity(INTENSITY_PITCH, INTENSITY_STEP, subtract_mean=False)
    return Contours(times, f0, np.interp(times, intensity.xs(), np.maximum(intensity.values[0], SILENT_DB)))
