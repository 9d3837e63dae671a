"""Taking echo and noise out of band powers, by a small network that tools/train_enhancer.py trained.

It learned to give the clean powers of distorted speech, and was never told who spoke. It hears each band against that
band's own mean, so the gain, the microphone's colour and the sample rate make no difference to it.
"""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np

from spkver.arrays import Floats

SHIPPED_MODEL = Path(__file__).with_name("enhancer.mdl")
FRAME_LENGTH, FRAME_SHIFT = 25, 10  # ms
BANDS, LOW_FREQ = 64, 20
BAND_SPACING = (3900 - LOW_FREQ) / (BANDS + 1)  # Hz
FLOOR = 0.003  # of a band's mean power; what lies under it cannot be told from noise
FRAMES_PER_STEP = 2
DILATIONS = (1, 2, 4, 8, 1)  # each layer reads a step, and those so far before and after it
PAUSE_FRAMES = 15  # beside speech, in which the network hears the noise and the echo alone
STRETCH_FRAMES = 1000  # the room and the noise are taken to hold for about so long


def relative_levels(powers: Floats) -> tuple[Floats, Floats]:
    """The logs of (frames, bands) powers over their means, and those means."""
    means = np.full(len(powers), 1 / len(powers), np.float32) @ powers + np.float32(1e-20)
    levels = powers / means
    levels += np.float32(FLOOR)
    return np.log(levels, out=levels), means


def corrections(levels: Floats, arrays: Mapping[str, Floats]) -> Floats:
    """What to add to (frames, BANDS) levels. Every layer also reads the mean of all steps, which tells it the room."""
    mean = levels.mean(axis=0)
    centered = np.zeros((len(levels) + -len(levels) % FRAMES_PER_STEP, BANDS), np.float32)
    np.subtract(levels, mean, out=centered[: len(levels)])
    spread = np.sqrt(np.einsum("ij,ij->j", centered, centered) / len(levels))
    hidden = centered.reshape(-1, FRAMES_PER_STEP * BANDS) @ arrays["first"]
    hidden += np.append(mean, spread) @ arrays["summary"] + arrays["first_bias"]
    averaging = np.full(len(hidden), 1 / len(hidden), np.float32)
    for layer, dilation in enumerate(DILATIONS):
        before, now, after = hidden @ arrays[f"taps{layer}"]
        now[dilation:] += before[:-dilation]
        now[:-dilation] += after[dilation:]
        now += averaging @ hidden @ arrays[f"pooled{layer}"] + arrays[f"bias{layer}"]
        hidden += np.maximum(now, 0, out=now)
    output: Floats = hidden @ arrays["last"] + arrays["last_bias"]
    return output.reshape(-1, BANDS)[: len(levels)]


@cache
def shipped_arrays() -> dict[str, Floats]:
    with np.load(SHIPPED_MODEL) as stored:
        return {name: stored[name].astype(np.float32) for name in stored if isinstance(stored[name], np.ndarray)}


def enhance(powers: Floats) -> None:
    """Change (frames, bands) powers in place. The further bands of wideband audio are only floored."""
    for stretch in np.array_split(powers, max(1, round(len(powers) / STRETCH_FRAMES))) if len(powers) else ():
        levels, means = relative_levels(stretch)
        levels[:, :BANDS] += corrections(levels[:, :BANDS], shipped_arrays())
        np.multiply(np.exp(levels, out=levels), means, out=stretch)
