"""From contours to line segments."""

from dataclasses import dataclass

import numpy as np

from spkver.arrays import Bools, Floats, Ints
from spkver.compiled import compiled
from spkver.features.contours import STEP, Contours, measure_contours
from spkver.features.speech import detect_speech

# Seconds, seconds, 0 or 1, semitones a second, dB a second, semitones over 100 Hz, dB from the item's voiced median.
COLUMNS = ("start", "duration", "voiced", "f0_slope", "intensity_slope", "f0", "intensity")
SHORTEST_LINE, LONGEST_LINE = 3, 60  # frames


def semitones(hertz: Floats) -> Floats:
    """Over 100 Hz; 0 where unvoiced."""
    tones: Floats = 12 * np.log2(np.where(hertz > 0, hertz, 100) / 100)
    return tones


@compiled
def line_starts(values: Floats, penalty: float) -> Ints:
    """The cut into straight lines with the least squared error plus `penalty` for each line."""
    length = len(values)
    costs, previous = np.full(length + 1, 1e30), np.zeros(length + 1, np.int64)
    costs[0] = 0
    for end in range(1, length + 1):
        total = moment = squares = 0.0
        for size in range(1, min(end, LONGEST_LINE) + 1):
            value = values[end - size]
            total, moment, squares = total + value, moment + size * value, squares + value * value
            if size >= SHORTEST_LINE:
                explained = total**2 / size + (moment - total * (size + 1) / 2) ** 2 * 12 / (size**3 - size)
                cost = costs[end - size] + squares - explained + penalty
                if cost < costs[end]:
                    costs[end], previous[end] = cost, end - size
    starts = [previous[length]]
    while starts[-1]:
        starts.append(previous[starts[-1]])
    return np.array(starts[::-1])


@compiled
def _bounds(tones: Floats, runs: Ints, penalty: float) -> Bools:
    """Where a line starts or a voiced run ends."""
    marks = np.zeros(len(tones) + 1, np.bool_)
    for run in range(len(runs)):
        first, last = runs[run]
        marks[first + line_starts(tones[first:last], penalty)] = True
        marks[last] = True
    return marks


def fit_segments(times: Floats, f0: Floats, intensity: Floats, step: float, penalty: float) -> Floats:
    """(segments, COLUMNS): lines through each voiced stretch, and one segment for each gap between two of those."""
    edges = np.flatnonzero(np.diff(f0 > 0, prepend=False, append=False)).reshape(-1, 2)
    runs = edges[edges[:, 1] - edges[:, 0] >= SHORTEST_LINE]
    if not len(runs):
        return np.zeros((0, len(COLUMNS)), np.float32)
    tones = semitones(f0)
    bounds = np.flatnonzero(_bounds(tones, runs, penalty))
    starts, sizes = bounds[:-1], np.diff(bounds)
    voiced = ~np.isin(starts, runs[:, 1])
    from_middle = np.arange(bounds[0], bounds[-1]) - np.repeat(starts + (sizes - 1) / 2, sizes)

    def line(contour: Floats) -> tuple[Floats, Floats]:
        values = contour[bounds[0] : bounds[-1]]
        moment, total = (np.add.reduceat(terms, starts - bounds[0]) for terms in (values * from_middle, values))
        return moment * 12 / np.maximum(sizes**3 - sizes, 1) / step, total / sizes

    (f0_slope, f0_mean), (intensity_slope, level) = line(tones), line(intensity - np.median(intensity[f0 > 0]))
    columns = [
        times[starts] - step / 2,
        sizes * step,
        voiced,
        f0_slope * voiced,
        intensity_slope,
        f0_mean * voiced,
        level,
    ]
    return np.column_stack(columns).astype(np.float32)


@dataclass(frozen=True)
class ProsodyFrontEnd:
    """From samples to the line segments of their speech."""

    sample_rate: int = 8000
    pitch_floor: float = 75  # Hz
    pitch_ceiling: float = 600
    line_penalty: float = 0.15  # squared semitones

    def contours(self, samples: Floats, speech: Bools | None = None) -> Contours:
        """`speech` is from `detect_speech`, which runs if none is given."""
        speech = detect_speech(samples, self.sample_rate) if speech is None else speech
        return measure_contours(samples, speech, self.sample_rate, self.pitch_floor, self.pitch_ceiling)

    def segments(self, contours: Contours) -> Floats:
        return fit_segments(*contours, STEP, self.line_penalty)

    def __call__(self, samples: Floats, speech: Bools | None = None) -> Floats:
        """(segments, COLUMNS)"""
        return self.segments(self.contours(samples, speech))
