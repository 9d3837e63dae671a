"""One item's contours, segments and symbols, for debugging."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from spkver.arrays import Floats, Ints
from spkver.evaluation.figures import BLUE, ORANGE
from spkver.features.contours import Contours

SECONDS_DRAWN = 6


def draw_prosody(pitch: Axes, loudness: Axes, contours: Contours, segments: Floats, span: tuple[float, float]) -> None:
    """The contours in a span of seconds, and the lines that were fitted to them."""
    times, f0, intensity = (values[(contours.times > span[0]) & (contours.times < span[1])] for values in contours)
    pitch.plot(times[f0 > 0], f0[f0 > 0], ".", ms=3, color=BLUE, alpha=0.6)
    loudness.plot(times, intensity, lw=0.8, color=BLUE, alpha=0.6)
    reference = np.median(contours.intensity[contours.f0 > 0]) if len(segments) else 0
    for start, duration, voiced, f0_slope, slope, tone, level in segments:
        if start < span[1] and start + duration > span[0]:
            ends, from_middle = [start, start + duration], np.array([-duration, duration]) / 2
            if voiced:
                pitch.plot(ends, 100 * 2 ** ((tone + f0_slope * from_middle) / 12), color=ORANGE)
            loudness.plot(ends, reference + level + slope * from_middle, color=ORANGE)
            for axes in (pitch, loudness):
                axes.axvline(start, color="0.85", lw=0.5, zorder=0)
    pitch.set(ylabel="F0 (Hz)", xlim=span)
    loudness.set(ylabel="intensity (dB)", xlim=span)


def prosody_figure(title: str, contours: Contours, segments: Floats, symbols: Ints) -> Figure:
    """The first seconds from the first voiced frame."""
    figure = Figure((11, 4.8), layout="constrained")
    pitch, loudness = figure.subplots(2, sharex=True)
    first = float(segments[0, 0]) - 0.1
    draw_prosody(pitch, loudness, contours, segments, (first, first + SECONDS_DRAWN))
    for number, (middle, symbol) in enumerate(zip(segments[:, 0] + segments[:, 1] / 2, symbols, strict=True)):
        if middle < first + SECONDS_DRAWN:
            height = 1.01 + number % 3 * 0.05  # short segments lie closer than their labels are wide
            pitch.text(middle, height, str(symbol), ha="center", size=6, transform=pitch.get_xaxis_transform())
    figure.suptitle(f"{title}: Praat's contours, their line segments, and each segment's symbol")
    loudness.set(xlabel="seconds")
    return figure
