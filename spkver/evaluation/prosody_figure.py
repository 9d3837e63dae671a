"""One item's contours, segments and symbols, for debugging."""

import numpy as np
from matplotlib.figure import Figure

from spkver.arrays import Floats, Ints
from spkver.evaluation.figures import BLUE, ORANGE
from spkver.features.contours import Contours

SECONDS_DRAWN = 6


def prosody_figure(title: str, contours: Contours, segments: Floats, symbols: Ints) -> Figure:
    """The first seconds from the first voiced frame."""
    figure = Figure((13, 5.5), layout="constrained")
    pitch, loudness = figure.subplots(2, sharex=True)
    first = float(segments[0, 0]) - 0.1
    times, f0, intensity = (
        values[(contours.times > first) & (contours.times < first + SECONDS_DRAWN)] for values in contours
    )
    pitch.plot(times[f0 > 0], f0[f0 > 0], ".", ms=3, color=BLUE)
    loudness.plot(times, intensity, lw=1, color=BLUE)
    reference = np.median(contours.intensity[contours.f0 > 0])
    for (start, duration, voiced, f0_slope, slope, tone, level), symbol in zip(segments, symbols, strict=True):
        if start + duration > first + SECONDS_DRAWN:
            break
        ends, from_middle = [start, start + duration], np.array([-duration, duration]) / 2
        if voiced:
            pitch.plot(ends, 100 * 2 ** ((tone + f0_slope * from_middle) / 12), color=ORANGE)
        loudness.plot(ends, reference + level + slope * from_middle, color=ORANGE)
        pitch.text(start + duration / 2, 1.01, str(symbol), ha="center", size=7, transform=pitch.get_xaxis_transform())
        for axes in (pitch, loudness):
            axes.axvline(start, color="0.85", lw=0.5, zorder=0)
    figure.suptitle(f"{title}: Praat's contours, their line segments, and each segment's symbol")
    pitch.set(ylabel="F0 (Hz)")
    loudness.set(ylabel="intensity (dB)", xlabel="seconds", xlim=(first, first + SECONDS_DRAWN))
    return figure
