"""Train the shipped speech detector, spkver/features/speech.mdl.

DATA_DIR holds clean speech, of which the items in BACKGROUND are used. Its labels come from its energy, before any room
or noise is added. ROOMS is a folder of impulse responses, and NOISES one of sounds without speech.

\b
  python -m tools.train_speech_detector DATA_DIR BACKGROUND ROOMS NOISES spkver/features/speech.mdl
"""

from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np
import soxr
from scipy.signal import fftconvolve

from spkver.arrays import Floats, Ints, widened
from spkver.corpora.synthetic import Voice
from spkver.features import speech
from spkver.features.acoustics import log_uniform
from spkver.features.network import UNLABELLED, Adam, Network
from spkver.io.audio import read_audio_file
from spkver.io.audio_items import AudioItems
from spkver.io.models import write_model
from spkver.parts import Part
from tools.arguments import training_arguments
from tools.other_sounds import GENERATORS, RATE, steady_noise

CLIP_LOOKS = 250
CLIP = CLIP_LOOKS * speech.STEPS_PER_LOOK * RATE // speech.STEPS_PER_SECOND  # samples
CLIPS_PER_ITEM, SYNTHETIC_CLIPS, RECORDED_NOISE_CLIPS, GENERATED_CLIPS = 8, 250, 1500, 3500
FLOOR_CLIPS = 300  # of the steady noise under everything
HIDDEN = (32, 24, 24, 24, 16)
BATCH_CLIPS = 16
DROWNED = 4  # speech under a sound of so many times its mean power is of no use


def energy_labels(clean: Floats) -> Ints:
    """For each look, 1 in words and the short gaps between them, 0 in pauses, and no label where that is unclear."""
    power = speech.band_powers(clean, RATE)[1:].sum(axis=0)
    loud, audible = (speech.strong_frames(power / power.max(), power > 0, range_db) for range_db in (24, 33))
    words = ~widened(~widened(loud, 2), 2)
    return np.where(words | (audible & widened(words, 1)), 1, np.where(widened(words, 2), UNLABELLED, 0))


def in_room(sound: Floats, rooms: list[Floats], rng: np.random.Generator) -> Floats:
    """Mostly with an echo, and sometimes clipped."""
    if rng.random() < 0.6:
        response = soxr.resample(rooms[rng.integers(len(rooms))], RATE, RATE * rng.uniform(0.7, 1.3))
        echo = fftconvolve(sound, response)[: len(sound)]
        sound = sound + echo * (sound.std() / (echo.std() + 1e-20) * 10 ** (-rng.uniform(-6, 15) / 20))
    limit = sound.std() * rng.uniform(0.5, 3)
    return sound.clip(-limit, limit) if rng.random() < 0.05 else sound


def excerpt(sound: Floats, speed: float, rng: np.random.Generator) -> Floats:
    size = int(CLIP * speed) + 8
    start = rng.integers(max(1, len(sound) - size))
    return soxr.resample(np.resize(sound[start : start + size], size), RATE * speed, RATE, "LQ")[:CLIP]


def spoken_clips(audio: AudioItems, rng: np.random.Generator) -> Iterator[Floats]:
    """Other speeds stand for children, deep voices and other paces."""
    for _, samples in audio.map(RATE, lambda _, samples: samples):
        for _ in range(min(CLIPS_PER_ITEM, 2 + len(samples) // CLIP)):
            yield excerpt(samples, log_uniform((0.75, 1.4), rng), rng)
    for number in range(SYNTHETIC_CLIPS):
        voice = Voice.random(number % 2 == 0, rng)
        sounds = np.concatenate([voice.phrase(rng)[1] for _ in range(8)])
        yield excerpt(voice.speak(sounds, rng), rng.uniform(0.9, 1.1), rng)


def other_clips(noises: list[Floats], rng: np.random.Generator) -> Iterator[Floats]:
    for _ in range(RECORDED_NOISE_CLIPS):
        joined = np.concatenate([noises[index] for index in rng.integers(len(noises), size=2).repeat(2)])
        yield excerpt(joined[:: rng.choice([1, 1, 1, -1])], log_uniform((0.6, 1.6), rng), rng)
    for number in range(GENERATED_CLIPS):
        yield GENERATORS[number % len(GENERATORS)](CLIP, rng).astype(np.float32)


def unit_powers(sound: Floats) -> Floats:
    powers = speech.band_powers(sound, RATE)
    return powers / (powers.sum(axis=0).mean() + np.float32(1e-20))


class Mixer:
    """Makes examples by adding band powers, which is near enough to adding sounds and far cheaper."""

    def __init__(self, audio: AudioItems, rooms: list[Floats], noises: list[Floats], rng: np.random.Generator) -> None:
        self.rng = rng
        self.spoken = [(unit_powers(in_room(c, rooms, rng)), energy_labels(c)) for c in spoken_clips(audio, rng)]
        self.others = [unit_powers(in_room(clip, rooms, rng)) for clip in other_clips(noises, rng)]
        self.floors = [unit_powers(steady_noise(CLIP, rng)) for _ in range(FLOOR_CLIPS)]

    def _pick(self, clips: list[Floats], low_db: float, high_db: float) -> Floats:
        return clips[self.rng.integers(len(clips))] * 10 ** (self.rng.uniform(low_db, high_db) / 10)

    def _span(self, shortest: int) -> slice:
        length = int(log_uniform((shortest, CLIP_LOOKS), self.rng))
        start = self.rng.integers(CLIP_LOOKS - length + 1)
        return slice(start, start + length)

    def _colour(self) -> Floats:
        """The gain of a random microphone and line in each band."""
        rng, bands = self.rng, np.arange(speech.BANDS)
        decibels = np.interp(bands, np.linspace(0, bands[-1], 6), rng.normal(0, 4, 6)) + rng.normal(0, 0.5) * (
            bands - 6
        )
        if rng.random() < 0.4:
            decibels -= np.maximum(rng.uniform(0, 4) - bands, 0) * rng.uniform(4, 15)
        if rng.random() < 0.2:
            decibels -= np.maximum(bands - rng.uniform(13, 19), 0) * rng.uniform(5, 30)
        return (10 ** (decibels / 10)).astype(np.float32)[:, None]

    def example(self) -> tuple[Floats, Ints]:
        rng = self.rng
        powers, labels = np.zeros((speech.BANDS, CLIP_LOOKS), np.float32), np.zeros(CLIP_LOOKS, np.int64)
        heard = self._span(12) if rng.random() < 0.25 else slice(None)
        if rng.random() < 0.6:
            spoken, known = self.spoken[rng.integers(len(self.spoken))]
            span = self._span(7) if rng.random() < 0.45 else slice(0, CLIP_LOOKS)
            if rng.random() < 0.4:  # a recording cut close to its words
                heard = slice(max(0, span.start - rng.integers(8)), span.stop + rng.integers(8))
            powers[:, span], labels[span] = spoken[:, span], known[span]
            if rng.random() < 0.15:  # a noise gate
                powers[:, labels == 0] = 0
            if rng.random() < 0.6:
                powers += self._pick(self.others, -30, -2)
        else:
            powers += self._pick(self.others, 0, 0)
            if rng.random() < 0.3:
                powers += self._pick(self.others, -20, 0)
        if rng.random() < 0.35:
            span, event = self._span(1), self._pick(self.others, -5, 35)
            powers[:, span] += event[:, span]
            strength, drowned = event[:, span].sum(axis=0), labels[span]
            drowned[(strength > 1) & (drowned == 1)] = UNLABELLED
            drowned[strength > DROWNED] = 0
        if rng.random() < 0.8:
            powers += self._pick(self.floors, -55, -3)
        if rng.random() < 0.1:  # automatic gain control
            powers *= (np.convolve(powers.sum(axis=0), np.ones(5, np.float32), "same") + 1e-3) ** -rng.uniform(0.2, 0.6)
        return speech.relative_levels(powers[:, heard] * self._colour()), labels[heard]


def train(mixer: Mixer, steps: int) -> Network:
    network = Network.random([speech.BANDS, *HIDDEN, 2], speech.CONTEXTS, mixer.rng)
    optimizer, losses, margin = Adam(network, steps), [], np.full(network.reach, UNLABELLED)
    for step in range(1, steps + 1):
        examples = [mixer.example() for _ in range(BATCH_CLIPS)]
        inputs = np.hstack([network.padded(levels) for levels, _ in examples])
        labels = np.concatenate([part for _, own in examples for part in (margin, own, margin)])
        loss, gradients = network.gradients(inputs, labels[None], [slice(0, 2)])
        optimizer.step(gradients)
        losses.append(loss)
        if step % 2000 == 0:
            click.echo(f"step {step}: cross entropy {np.mean(losses[-2000:]):.4f}", err=True)
    return network


@click.command(help=__doc__)
@click.option("--steps", default=24000, show_default=True)
@training_arguments
def main(steps: int, seed: int, data_dir: Path, background: Path, rooms: Path, noises: Path, model: Path) -> None:
    audio = AudioItems.of_folder(data_dir, items=background, part=Part(1, 1), channel=None, skip_failed=False)
    responses, sounds = ([read_audio_file(path, RATE) for path in sorted(f.iterdir())] for f in (rooms, noises))
    network = train(Mixer(audio, responses, sounds, np.random.default_rng(seed)), steps)
    write_model(model, "speech-detector", network.arrays, settings={"steps": steps, "seed": seed}, input={})


if __name__ == "__main__":
    main()
