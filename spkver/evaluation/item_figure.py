"""What each extractor makes of one item, on one time axis."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.lib.stride_tricks import sliding_window_view

from spkver.arrays import Bools, Floats, Ints
from spkver.evaluation.figures import BLUE, ORANGE
from spkver.evaluation.prosody_figure import draw_prosody
from spkver.features.articulation import DEGREES, FILTER_BANK, PLACES
from spkver.features.contours import Contours
from spkver.features.ngrams import BREAK
from spkver.features.speech import STEPS_PER_SECOND, signal_to_noise, speech_seconds

RATE = FILTER_BANK.sample_rate
WINDOW_SAMPLES, SPECTRA, RANGE_DB = 200, 1500, 60
LEAD_IN_SECONDS = 0.3
HEIGHTS = (1.1, 4, 0.4, 2.4, 1.8, 2.9, 1.8)


def item_figure(
    name: str,
    samples: Floats,
    speech: Bools,
    contours: Contours,
    segments: Floats,
    symbols: Ints,
    start: float | None,
    seconds: float,
) -> Figure:
    """The whole item's waveform, and in detail `seconds` from `start`, or from just before the first speech."""
    length = len(samples) / RATE
    if start is None:
        start = (
            max(0, min(speech.argmax() / STEPS_PER_SECOND - LEAD_IN_SECONDS, length - seconds)) if speech.any() else 0
        )
    span = start, min(start + seconds, length)
    figure = Figure((11, 8.5), layout="constrained")
    whole, *details = figure.subplots(len(HEIGHTS), height_ratios=HEIGHTS)
    spectrum, decision, pitch, loudness, place, degree = details
    _draw_waveform(whole, samples, speech, span)
    _draw_spectrogram(spectrum, samples[int(span[0] * RATE) : int(span[1] * RATE) + 1], span)
    decision.broken_barh(_stretches(speech), (0, 1), color=BLUE)
    decision.set(yticks=[0.5], yticklabels=["speech"], ylim=(0, 1))
    draw_prosody(pitch, loudness, contours, segments, span)
    places, degrees = (np.where(symbols == BREAK, -1, classes) for classes in np.divmod(symbols, len(DEGREES)))
    _draw_classes(place, places, PLACES, "place", span)
    _draw_classes(degree, degrees, DEGREES, "degree", span)
    for axes in details:
        axes.set_xlim(span)
        axes.tick_params(labelbottom=axes is degree)
    degree.set_xlabel("seconds")
    figure.align_ylabels()
    found = f"{speech_seconds(speech):.1f} s of speech at an SNR of {signal_to_noise(samples, RATE, speech):.0f} dB"
    figure.suptitle(f"{name}: {length:.1f} s, with {found if speech.any() else 'no speech'}")
    return figure


def _stretches(marks: Bools, first_step: int = 0) -> list[tuple[float, float]]:
    """(start, duration) in seconds of each run of marked 10 ms steps."""
    edges = np.flatnonzero(np.diff(marks, prepend=False, append=False)).reshape(-1, 2)
    return [((first_step + first) / STEPS_PER_SECOND, (last - first) / STEPS_PER_SECOND) for first, last in edges]


def _draw_waveform(axes: Axes, samples: Floats, speech: Bools, span: tuple[float, float]) -> None:
    starts = np.arange(0, len(samples), len(samples) // SPECTRA + 1)
    lowest, highest = np.minimum.reduceat(samples, starts), np.maximum.reduceat(samples, starts)
    axes.broken_barh(_stretches(speech), (0, 1), color=BLUE, alpha=0.25, lw=0, transform=axes.get_xaxis_transform())
    axes.fill_between(starts / RATE, lowest, highest, color="0.2", lw=0.3)
    axes.axvspan(*span, fill=False, edgecolor=ORANGE, lw=1.5, clip_on=False, zorder=3)
    axes.set(
        xlim=(0, len(samples) / RATE), yticks=[], title="The whole item. Speech is shaded; the box is drawn below."
    )


def _draw_spectrogram(axes: Axes, samples: Floats, span: tuple[float, float]) -> None:
    frames = sliding_window_view(np.pad(samples, WINDOW_SAMPLES // 2), WINDOW_SAMPLES)[:: len(samples) // SPECTRA + 1]
    decibels = 20 * np.log10(np.abs(np.fft.rfft(frames * np.hanning(WINDOW_SAMPLES), 512)) + 1e-9)
    loudest = max(float(decibels.max()), -40)  # or digital silence would be black
    shading = {"cmap": "Greys", "vmin": loudest - RANGE_DB, "vmax": loudest}
    axes.imshow(decibels.T, origin="lower", aspect="auto", extent=(*span, 0, RATE / 2000), **shading)  # type: ignore[arg-type]
    axes.set_ylabel("frequency (kHz)")


def _draw_classes(axes: Axes, classes: Ints, names: tuple[str, ...], label: str, span: tuple[float, float]) -> None:
    first, last = (int(time * STEPS_PER_SECOND) for time in span)
    for row in range(len(names)):
        axes.broken_barh(_stretches(classes[first : last + 1] == row, first), (row - 0.4, 0.8), color=BLUE, lw=0)
    axes.set(yticks=range(len(names)), yticklabels=names, ylim=(len(names) - 0.5, -0.5), ylabel=label)
    axes.set_axisbelow(True)
    axes.grid(axis="y")
