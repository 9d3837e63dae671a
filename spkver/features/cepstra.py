"""Filter-bank energies and cepstra, numerically those of Kaldi with a Hamming window and no dither."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from spkver.arrays import Bools, Floats, Ints, blocks, widened
from spkver.errors import InputError
from spkver.features import enhancement
from spkver.features.normalization import warp_to_normal
from spkver.features.spectra import BLOCK_FRAMES, BandPowers
from spkver.features.speech import detect_speech, frame_power, speech_at, strong_frames

SAMPLE_SCALE = 32768  # Kaldi works on 16-bit sample values
ENERGY_FLOOR = np.finfo(np.float32).eps
LIFTER = 22
DELTA_REACH = 2
TELEPHONE_RATE = 8000


def band(sample_rate: int, low_freq: float | None = None, high_freq: float | None = None) -> tuple[float, float]:
    """The edges in Hz. One that is not given follows the rate: 300-3400 at 8 kHz, and 20-7600 at 16 kHz.

    As in Kaldi, a high edge of 0 or less is an offset from the Nyquist frequency.
    """
    low, percent_of_nyquist = (300, 85) if sample_rate <= TELEPHONE_RATE else (20, 95)
    high = sample_rate * percent_of_nyquist / 200 if high_freq is None else high_freq
    return float(low if low_freq is None else low_freq), float(high if high > 0 else sample_rate / 2 + high)


@dataclass(frozen=True)
class FilterBank:
    """Mel filters on short frames. The defaults are the sequence-kernel paper's."""

    sample_rate: int = 8000
    frame_length: float = 20  # ms
    frame_shift: float = 10  # ms
    preemphasis: float = 0.97
    num_filters: int = 24
    low_freq: float | None = None  # see `band`
    high_freq: float | None = None
    scale: str = "mel"  # or "linear"

    def __post_init__(self) -> None:
        low, high = band(self.sample_rate, self.low_freq, self.high_freq)
        # The settings that a model stores are the edges themselves, however they were asked for.
        object.__setattr__(self, "low_freq", low)
        object.__setattr__(self, "high_freq", high)
        if not 0 <= low < high <= self.sample_rate / 2:
            raise InputError(f"the band {low}-{high} Hz must lie within 0-{self.sample_rate / 2} Hz")
        if not self.shift or not self._triangles.any(axis=0).all():
            raise InputError("some filters cover no frequency; use fewer filters or longer frames")

    @property
    def width(self) -> int:
        return int(self.sample_rate * self.frame_length / 1000)

    @property
    def shift(self) -> int:
        return int(self.sample_rate * self.frame_shift / 1000)

    @property
    def _fft_size(self) -> int:
        return 1 << (self.width - 1).bit_length()

    @cached_property
    def _triangles(self) -> Floats:
        """(FFT bins, filters)"""
        return self._gains_at(np.fft.rfftfreq(self._fft_size, 1 / self.sample_rate)[:-1])

    def _gains_at(self, frequencies: Floats) -> Floats:
        """(frequencies, filters)"""
        hertz = np.array([self.low_freq, self.high_freq, *frequencies])
        warped = np.log1p(hertz / 700) if self.scale == "mel" else hertz
        edges, bins = np.linspace(warped[0], warped[1], self.num_filters + 2), warped[2:]
        triangles: Floats = np.maximum(0, 1 - np.abs(bins[:, None] - edges[1:-1]) / (edges[1] - edges[0]))
        return triangles

    @cached_property
    def _band_powers(self) -> BandPowers:
        used = np.flatnonzero(self._triangles.any(axis=1))
        return BandPowers(np.hamming(self.width) * SAMPLE_SCALE, used / self._fft_size, self._triangles[used])

    def _emphasized(self, frames: Floats) -> Floats:
        """Each frame with its mean removed and then pre-emphasised, in place."""
        rest = np.float32(1 - self.preemphasis)
        means, firsts, flat = frames @ np.full(self.width, rest / self.width), frames[:, 0] * rest, frames.ravel()
        flat[1:] -= np.float32(self.preemphasis) * flat[:-1]
        frames[:, 0] = firsts
        frames -= means[:, None]
        return frames

    def frames(self, samples: Floats) -> Floats:
        """A (frames, width) view of the samples."""
        if len(samples) < self.width:
            return np.zeros((0, self.width), np.float32)
        return sliding_window_view(samples, self.width)[:: self.shift]

    def in_speech(self, samples: Floats, speech: Bools | None) -> Bools:
        speech = detect_speech(samples, self.sample_rate) if speech is None else speech
        middles = (np.arange(len(self.frames(samples))) * self.shift + self.width / 2) / self.sample_rate
        return speech_at(speech, middles)

    def speech_frames(self, samples: Floats, speech: Bools | None, range_db: float) -> Bools:
        """The frames of speech within `range_db` of its peak. `speech` is from `detect_speech`, which runs if none."""
        return strong_frames(frame_power(self.frames(samples)), self.in_speech(samples, speech), range_db)

    def energies(self, frames: Floats, rows: Ints | None = None) -> Floats:
        """(frames, filters), for all frames or the given `rows`."""
        rows = np.arange(len(frames)) if rows is None else rows
        energies = np.empty((len(rows), self.num_filters), np.float32)
        for block in blocks(len(rows), BLOCK_FRAMES):
            energies[block] = self._band_powers(self._emphasized(np.ascontiguousarray(frames[rows[block]], np.float32)))
        return energies

    def log_energies(self, frames: Floats, rows: Ints | None = None) -> Floats:
        return _to_logs(self.energies(frames, rows))


def _to_logs(energies: Floats) -> Floats:
    return np.log(np.maximum(energies, ENERGY_FLOOR, out=energies), out=energies)


def enhancer_bands(sample_rate: int, high_freq: float = 0) -> FilterBank:
    """The bands that the enhancer knows, and more of the same width as far as they fit under `high_freq`."""
    count = max(enhancement.BANDS, int((high_freq - enhancement.LOW_FREQ) / enhancement.BAND_SPACING) - 1)
    return FilterBank(
        sample_rate,
        enhancement.FRAME_LENGTH,
        enhancement.FRAME_SHIFT,
        num_filters=count,
        low_freq=enhancement.LOW_FREQ,
        high_freq=enhancement.LOW_FREQ + (count + 1) * enhancement.BAND_SPACING,
        scale="linear",
    )


@dataclass(frozen=True)
class FrontEnd(FilterBank):
    """Cepstra 1 to `num_ceps` of the speech frames, with deltas, normalised over the item."""

    num_ceps: int = 16
    use_c0: bool = False
    delta_order: int = 1
    speech_range: float = 30  # dB
    normalize: str = "mean"  # or "none", "variance", "warp"
    enhance: bool = False  # take echo and noise out of the filters' energies
    power_law: float = 0  # the exponent that compresses the energies; 0 is the logarithm

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.num_ceps >= self.num_filters:
            raise InputError(f"{self.num_ceps} cepstra need at least {self.num_ceps + 1} filters")
        if self.enhance:
            self._check_enhancement()

    def _check_enhancement(self) -> None:
        needed = (enhancement.FRAME_LENGTH, enhancement.FRAME_SHIFT, FilterBank.preemphasis)
        if (self.frame_length, self.frame_shift, self.preemphasis) != needed or self.sample_rate < TELEPHONE_RATE:
            raise InputError(
                "enhancement needs frames of {} ms every {} ms, a pre-emphasis of {}".format(*needed)
                + f" and a sample rate of at least {TELEPHONE_RATE} Hz"
            )
        if not self._merging[1].any(axis=0).all():
            raise InputError("some filters are narrower than the enhancer's bands; use fewer filters")

    @cached_property
    def _merging(self) -> tuple[FilterBank, Floats, Floats]:
        """The enhancer's bands, and the weights by which they add up to the filters and to a frame's power."""
        bands = enhancer_bands(self.sample_rate, band(self.sample_rate, self.low_freq, self.high_freq)[1])
        centres = enhancement.LOW_FREQ + enhancement.BAND_SPACING * np.arange(1, bands.num_filters + 1)
        emphasis = np.abs(1 - self.preemphasis * np.exp(2j * np.pi * centres / self.sample_rate)) ** 2
        to_power = 1 / (emphasis * (SAMPLE_SCALE * self.width) ** 2)
        return bands, self._gains_at(centres).astype(np.float32), to_power.astype(np.float32)

    @property
    def dim(self) -> int:
        return (self.num_ceps + self.use_c0) * (1 + self.delta_order)

    @cached_property
    def _cosines(self) -> Floats:
        """(filters, cepstra): the orthonormal DCT and the lifter."""
        orders = np.arange(0 if self.use_c0 else 1, self.num_ceps + 1)
        cosines = np.cos(np.pi / self.num_filters * np.outer(np.arange(self.num_filters) + 0.5, orders))
        lifter = 1 + LIFTER / 2 * np.sin(np.pi * orders / LIFTER)
        scaled: Floats = cosines * np.sqrt(np.where(orders, 2, 1) / self.num_filters) * lifter
        return scaled.astype(np.float32)

    def cepstra(self, frames: Floats, rows: Ints | None = None) -> Floats:
        return self.log_energies(frames, rows) @ self._cosines

    def _plain_energies(self, samples: Floats, speech: Bools | None) -> tuple[Bools, Ints, Floats]:
        """Which frames to keep, which were transformed, and the filters' energies in those."""
        kept = self.speech_frames(samples, speech, self.speech_range)
        # Deltas reach into the silence beside speech, and the rest of it is never transformed.
        needed = np.flatnonzero(widened(kept, DELTA_REACH * self.delta_order))
        return kept, needed, self.energies(self.frames(samples), needed)

    def _enhanced_energies(self, samples: Floats, speech: Bools | None) -> tuple[Bools, Ints, Floats]:
        """Likewise. Frames are judged by their power after enhancement, which drops those that were mostly echo."""
        bands, to_filters, to_power = self._merging
        kept = self.in_speech(samples, speech)
        needed = np.flatnonzero(widened(kept, enhancement.PAUSE_FRAMES))
        powers = bands.energies(self.frames(samples), needed)
        enhancement.enhance(powers)
        kept[needed] = strong_frames(powers @ to_power, kept[needed], self.speech_range)
        return kept, needed, powers @ to_filters

    def _compressed(self, energies: Floats, kept: Bools) -> Floats:
        """A power law p gives (x^p - 1) / p, which flattens the valleys that noise and echo fill.

        A gain would not cancel in its mean, so x is an energy over that filter's mean in the `kept` frames.
        """
        if not self.power_law:
            return _to_logs(energies)
        np.maximum(energies, ENERGY_FLOOR, out=energies)
        energies /= (kept / np.count_nonzero(kept)).astype(np.float32) @ energies
        compressed: Floats = (np.exp(self.power_law * np.log(energies)) - 1) / self.power_law
        return compressed

    def __call__(self, samples: Floats, speech: Bools | None = None) -> tuple[Floats, Floats]:
        """(speech frames, dim) features, and for every frame of the item 1 if it was kept, else 0."""
        speech, needed, energies = (self._enhanced_energies if self.enhance else self._plain_energies)(samples, speech)
        if not speech.any():
            return np.zeros((0, self.dim), np.float32), speech.astype(np.float32)
        orders: list[Floats] = [self._compressed(energies, speech[needed]) @ self._cosines]
        for _ in range(self.delta_order):
            orders.append(deltas(orders[-1]))
        features = np.hstack([order.compress(speech[needed], axis=0) for order in orders])
        if self.normalize == "warp":
            features = warp_to_normal(features)
        elif self.normalize != "none":
            features -= np.full(len(features), 1 / len(features), np.float32) @ features
        if self.normalize == "variance":
            features /= np.maximum(features.std(axis=0), 1e-3)
        return features, speech.astype(np.float32)


def deltas(features: Floats) -> Floats:
    """The regression slope over five frames, with the first and last frames repeated."""
    padded = np.concatenate([features[:1]] * DELTA_REACH + [features] + [features[-1:]] * DELTA_REACH)
    slopes = padded[4:] - padded[:-4]
    slopes *= 2
    slopes += padded[3:-1]
    slopes -= padded[1:-3]
    slopes *= 0.1
    return slopes
