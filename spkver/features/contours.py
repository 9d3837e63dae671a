"""F0 and intensity from Praat."""

from typing import NamedTuple

import numpy as np
import parselmouth

from spkver.arrays import Bools, Floats, blocks, widened
from spkver.features.speech import STEPS_PER_SECOND, speech_at
from spkver.threads import allocated_cores

STEP = 0.01  # seconds between frames
QUIET = 0.035  # as a share of the peak; Praat finds next to no voicing below this
LOUD_SHARE, CLICK_FACTOR = 0.95, 5  # a click is so many times the peak that this share of the speech stays under
CANDIDATES = 4  # one is "unvoiced"; with 3, under 98% of the frames agree with a full search
SEARCH_THRESHOLD = 0.7  # Praat keeps as candidates the correlations over half of this
INTENSITY_PITCH, INTENSITY_STEP = 100, 0.02  # a window of 64 ms leaves little between such steps
SILENT_DB = 0  # Praat gives digital silence -300 dB, which would swamp every slope
LONGEST_SECONDS = 1200
SHORTEST_SECONDS = 0.15  # Praat refuses a sound shorter than its windows


class Contours(NamedTuple):
    times: Floats
    f0: Floats  # Hz, and 0 where unvoiced
    intensity: Floats  # dB


def measure_contours(samples: Floats, speech: Bools, rate: int, floor: float, ceiling: float) -> Contours:
    """Only the steps marked as `speech` can be voiced.

    A very long sound is measured in stretches, since Praat holds several copies of it in double precision.
    """
    stretches = []
    for stretch in blocks(max(len(samples), 1), LONGEST_SECONDS * rate):
        own = speech[stretch.start * STEPS_PER_SECOND // rate :]
        times, f0, intensity = _measure(samples[stretch], own, rate, floor, ceiling)
        stretches.append([times + stretch.start / rate, f0, intensity])
    return Contours(*np.hstack(stretches))


def _peak(step_peaks: Floats) -> float:
    """The largest that is no click. Praat's gate follows the peak, so one click would silence a quiet recording."""
    return float(step_peaks[step_peaks <= CLICK_FACTOR * np.quantile(step_peaks, LOUD_SHARE)].max())


def _pitch(samples: Floats, rate: int, step: int, floor: float, ceiling: float) -> parselmouth.Pitch:
    """Most of Praat's time goes into refining candidates, and it keeps at least `ceiling` / `floor` of them.

    So a few strong ones are sought under other settings, and the path through them is chosen under the true ones.
    """
    with allocated_cores():
        pitch = parselmouth.Sound(samples, rate).to_pitch_ac(
            step / rate, floor, CANDIDATES, voicing_threshold=SEARCH_THRESHOLD, pitch_ceiling=floor * CANDIDATES
        )
    pitch.path_finder(ceiling=ceiling)
    return pitch


def _measure(samples: Floats, speech: Bools, rate: int, floor: float, ceiling: float) -> Contours:
    """Praat is given only the loud speech, and the ends of the sound, which keep its frames in their places."""
    step = round(STEP * rate)
    whole_steps = len(samples) // step
    speech = speech_at(speech, (np.arange(whole_steps) + 0.5) * step / rate)
    if len(samples) < SHORTEST_SECONDS * rate or not speech.any() or samples.min() == samples.max():
        return Contours(*np.zeros((3, 0)))
    samples = samples - samples.mean()
    steps = samples[: whole_steps * step].reshape(-1, step)
    peaks = np.maximum.reduceat(np.abs(steps).ravel(), np.arange(whole_steps) * step)
    peak, margin = _peak(peaks[speech]), round(SHORTEST_SECONDS / STEP / 2)
    wanted = widened(speech & (peaks > QUIET * peak), 1)
    wanted[:margin] = wanted[-margin:] = True
    kept = np.flatnonzero(wanted)
    pitch = _pitch(np.append(steps[kept], samples[whole_steps * step :]).clip(-peak, peak), rate, step, floor, ceiling)
    first, within_step = divmod(pitch.x1 + 1e-9, step / rate)
    found_at = kept[int(first) : int(first) + pitch.n_frames]
    f0 = np.zeros(found_at[-1] - found_at[0] + 1)
    f0[found_at - found_at[0]] = pitch.to_matrix().values[0] * speech[found_at]
    times = np.arange(found_at[0], found_at[-1] + 1) * step / rate + within_step
    # Praat centres each analysis in its sound, so the two have different time grids.
    intensity = parselmouth.Sound(samples, rate).to_intensity(INTENSITY_PITCH, INTENSITY_STEP, subtract_mean=False)
    return Contours(times, f0, np.interp(times, intensity.xs(), np.maximum(intensity.values[0], SILENT_DB)))
