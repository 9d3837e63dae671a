"""A small synthetic corpus: a formant synthesiser whose voices differ in vocal tract, pitch habits and wording."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from spkver.arrays import Floats, Ints
from spkver.corpora.sessions import Lengths, Session, Utterance
from spkver.corpora.synthetic_channel import distort
from spkver.io.audio import write_wav

RATE, HOP, FFT_SIZE = 8000, 80, 256
LENGTHS = Lengths(enrolment=14, test=3, side=7)
SESSIONS, SESSION_SECONDS = 4, 14
CHANNEL_SHARE = 0.5  # of the distorted sound, beside the clean one


class Sound(NamedTuple):
    formants: tuple[int, int, int]  # Hz
    voicing: float
    frication: float
    frames: int


SOUNDS = {
    " ": Sound((500, 1500, 2500), 0, 0, 14),
    "a": Sound((730, 1150, 2450), 1, 0, 13),
    "e": Sound((520, 1850, 2500), 1, 0, 11),
    "i": Sound((290, 2250, 2950), 0.8, 0, 10),
    "o": Sound((520, 880, 2400), 1, 0, 12),
    "u": Sound((320, 900, 2250), 0.8, 0, 10),
    "m": Sound((260, 1000, 2200), 0.3, 0, 7),
    "n": Sound((270, 1600, 2600), 0.3, 0, 6),
    "l": Sound((370, 1200, 2800), 0.5, 0, 6),
    "r": Sound((400, 1150, 1600), 0.5, 0, 6),
    "s": Sound((2400, 3100, 3400), 0, 0.25, 9),
    "f": Sound((1100, 2100, 3200), 0, 0.1, 8),
    "k": Sound((1500, 1900, 2900), 0, 0.15, 5),
    "d": Sound((230, 1700, 2650), 0.12, 0.03, 5),
}
LETTERS = "".join(SOUNDS)
WORDS = [first + vowel + last for last in ("", "n", "sa", "li") for first in "mnlrsfkd" for vowel in "aeiou"][::2]


@dataclass
class Voice:
    formants: Floats  # (sounds, 3)
    pitch: float  # Hz
    pitch_range: float  # how far pitch moves, in octaves
    rising_share: float  # the share of syllables on which it rises
    tempo: Floats  # (sounds,)
    bigrams: Floats  # (words, words): the chance of each word after each

    @classmethod
    def random(cls, female: bool, rng: np.random.Generator) -> "Voice":
        tract = rng.normal(1.1 if female else 0.96, 0.035)
        formants = (
            np.array([sound.formants for sound in SOUNDS.values()]) * tract * rng.normal(1, 0.045, (len(SOUNDS), 3))
        )
        weights = np.exp(rng.normal(0, 1, len(WORDS)) + rng.normal(0, 1, (len(WORDS),) * 2)) / np.arange(
            2, len(WORDS) + 2
        )
        tempo = rng.uniform(0.85, 1.15) * rng.normal(1, 0.12, len(SOUNDS))
        pitch = rng.normal(205 if female else 115, 13)
        return cls(
            formants,
            pitch,
            rng.uniform(0.06, 0.3),
            rng.uniform(0.15, 0.85),
            tempo,
            weights / weights.sum(axis=1, keepdims=True),
        )

    def phrase(self, rng: np.random.Generator) -> tuple[str, Ints]:
        """Some words, and the sound of each frame, with a pause at the end."""
        words = [int(rng.integers(len(WORDS)))]
        for _ in range(rng.integers(3, 7)):
            words.append(rng.choice(len(WORDS), p=self.bigrams[words[-1]]))
        text = " ".join(WORDS[word] for word in words[1:])
        sounds = np.array([LETTERS.index(letter) for letter in text.replace(" ", "") + " "])
        frames = (
            np.array([sound.frames for sound in SOUNDS.values()])[sounds]
            * self.tempo[sounds]
            * rng.uniform(0.8, 1.2, len(sounds))
        )
        return text, np.repeat(sounds, frames.round().astype(int))

    def speak(self, sounds: Ints, rng: np.random.Generator) -> Floats:
        """Pulses and noise through the vocal tract's resonances, one overlapping frame at a time."""
        table = np.array([[sound.voicing, sound.frication] for sound in SOUNDS.values()])[sounds]
        formants = _smooth(self.formants[sounds] * rng.normal(1, 0.008, 3), 5).astype(np.float32)
        voicing, frication = (np.repeat(column, HOP) for column in _smooth(table, 2).T)
        phase = np.cumsum(np.repeat(self._pitch(sounds, rng), HOP)) / RATE
        source = voicing * (0.5 - phase % 1) + (frication + 0.02 * voicing) * rng.standard_normal(len(phase)) * 0.3
        frames = sliding_window_view(np.pad(source.astype(np.float32), HOP // 2), 2 * HOP)[::HOP] * np.hanning(
            2 * HOP + 1
        )[:-1].astype(np.float32)
        hertz = np.fft.rfftfreq(FFT_SIZE, 1 / RATE).astype(np.float32)
        response = sum(
            (1 + 1.5 * number) / (1 + 1j * (hertz - formants[:, number, None]) / (50 + 25 * number))
            for number in range(3)
        )
        filtered = scipy.fft.irfft(scipy.fft.rfft(frames, FFT_SIZE) * response)
        samples = np.zeros((len(frames) + 2, HOP), np.float32)
        for part in range(3):
            samples[part : part + len(frames)] += filtered[:, part * HOP : (part + 1) * HOP]
        return samples[: len(frames)].ravel()

    def _pitch(self, sounds: Ints, rng: np.random.Generator) -> Floats:
        starts = np.flatnonzero(np.diff(sounds, prepend=-1))
        sizes = np.diff(starts, append=len(sounds))
        slopes = (
            np.where(rng.random(len(starts)) < self.rising_share, 1, -1)
            * rng.uniform(0.5, 1.5, len(starts))
            * self.pitch_range
        )
        within = (np.arange(len(sounds)) - np.repeat(starts, sizes)) / np.repeat(sizes, sizes) - 0.5
        pitch: Floats = (
            self.pitch * rng.normal(1, 0.03) * 2 ** _smooth((np.repeat(slopes, sizes) * within)[:, None], 3)[:, 0]
        )
        return pitch


def _smooth(columns: Floats, frames: int) -> Floats:
    padded = np.pad(columns, ((frames // 2, (frames - 1) // 2), (0, 0)), "edge")
    return np.asarray(sliding_window_view(padded, frames, axis=0).mean(axis=2))


def sex_of(number: int) -> str:
    return "fm"[number % 2]


def synthesize_speaker(number: int, folder: Path, seed: int) -> list[Session]:
    """Each session goes through a channel of its own."""
    rng, sessions = np.random.default_rng([seed, number]), []
    voice, speaker = Voice.random(sex_of(number) == "f", rng), f"voice{number:02d}"
    for take in range(1, SESSIONS + 1):
        phrases = [voice.phrase(rng)]
        while sum(len(sounds) for _, sounds in phrases) * HOP < SESSION_SECONDS * RATE:
            phrases.append(voice.phrase(rng))
        clean = voice.speak(np.concatenate([sounds for _, sounds in phrases]), rng)
        samples = (
            clean / np.abs(clean).max() + CHANNEL_SHARE * (channel := distort(clean, RATE, rng)) / np.abs(channel).max()
        )
        write_wav(audio := folder / f"{speaker}-{take}.wav", 0.7 * samples / np.abs(samples).max(), RATE)
        sessions.append(
            Session(audio.stem, speaker, audio, [Utterance(len(sounds) * HOP / RATE, text) for text, sounds in phrases])
        )
    return sessions
