"""Place and degree of articulation for each frame, from two neural networks on filter-bank energies.

The first hears an item with its mean spectrum removed, and decides the place. The second hears it with only its gain
removed, and leads in the degree. Where the two disagree depends on the voice, so the pairs say more of the speaker.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import scipy.ndimage

from spkver.arrays import Bools, Floats, Ints, blocks, widened
from spkver.features.cepstra import FilterBank
from spkver.features.network import UNLABELLED, Adam, Network
from spkver.features.ngrams import BREAK
from spkver.features.speech import SILENT_POWER, frame_power

PLACES = (
    "none",
    "labial",
    "labio-dental",
    "dental",
    "alveolar",
    "post-alveolar",
    "velar",
    "rhotic",
    "lateral",
    "silence",
)
DEGREES = ("vowel", "approximant", "flap", "fricative", "closure", "silence")
GROUPS = (slice(0, len(PLACES)), slice(len(PLACES), len(PLACES) + len(DEGREES)))

FILTER_BANK = FilterBank(frame_length=25, num_filters=24, low_freq=100, high_freq=3800)
CONTEXT = (-16, -12, -9, -6, -4, -2, -1, 0, 1, 2, 4, 6, 9, 12, 16)
SPEECH_RANGE_DB = 30
LOWEST_INPUT = -4  # digital silence would lie far outside anything seen in training
SAY = np.repeat([[1, 0.25], [0, 0.75]], [len(PLACES), len(DEGREES)], axis=1)  # of each network in each output
SMOOTHING = np.array([1, 2, 3, 2, 1]) / 9  # over frames
CHUNK_FRAMES, BATCH_CHUNKS = 100, 16


def network_inputs(samples: Floats, speech: Bools | None = None) -> tuple[Floats, Bools]:
    """(networks, frames, filters) of log energies relative to the item's speech, and which frames hold any sound."""
    frames = FILTER_BANK.frames(samples)
    speech, energies = FILTER_BANK.speech_frames(samples, speech, SPEECH_RANGE_DB), FILTER_BANK.log_energies(frames)
    if not speech.any():
        return np.stack([energies[:0]] * len(SAY)), speech[:0]
    spectrum = energies[speech].mean(axis=0)
    inputs = np.stack([energies - spectrum, energies - spectrum.mean()])
    return np.maximum(inputs / 2.5, LOWEST_INPUT), frame_power(frames) > SILENT_POWER


def activations(networks: Sequence[Network], inputs: Floats, wanted: Bools) -> Floats:
    """(frames, places + degrees), valid for the `wanted` frames. Half of a conversation's side is never needed."""
    needed = np.flatnonzero(widened(wanted, networks[0].reach + len(SMOOTHING) // 2))
    outputs = np.zeros((inputs.shape[1], GROUPS[-1].stop), np.float32)
    for network, energies, say in zip(networks, inputs, SAY, strict=True):
        outputs[needed] += say * network(energies[needed].T).T
    smoothed: Floats = scipy.ndimage.convolve1d(outputs, SMOOTHING, axis=0, mode="nearest")
    return smoothed


def classes(outputs: Floats) -> Ints:
    """(frames, 2): the most active place and degree."""
    return np.column_stack([outputs[:, group].argmax(axis=1) for group in GROUPS])


def symbols(outputs: Floats, audible: Bools | bool = True) -> Ints:
    """place x 6 + degree. Digital silence, as outside a speaker's turns, is not counted."""
    return np.where(audible, classes(outputs) @ [len(DEGREES), 1], BREAK)


def articulatory_symbols(networks: Sequence[Network], samples: Floats, speech: Bools | None = None) -> Ints:
    """The symbol of each frame of samples at `FILTER_BANK.sample_rate`; none if there is too little speech."""
    inputs, audible = network_inputs(samples, speech)
    return symbols(activations(networks, inputs, audible), audible)


def train_network(
    network: Network, energies: Floats, labels: Ints, epochs: int, rng: np.random.Generator
) -> Iterator[float]:
    """Train in place on the frames whose (place, degree) is not negative. Yields each epoch's cross entropy.

    The frames are not perturbed: a network that is made deaf to voices errs less, but its symbols verify worse.
    """
    offsets = np.arange(-network.reach, CHUNK_FRAMES + network.reach)
    starts = np.unique(np.flatnonzero(labels[:, 0] != UNLABELLED) // CHUNK_FRAMES) * CHUNK_FRAMES
    batches = blocks(len(starts), BATCH_CHUNKS)
    optimizer = Adam(network, epochs * len(batches))
    for _ in range(epochs):
        rng.shuffle(starts)
        total = 0.0
        for batch in batches:
            frames = (starts[batch, None] + offsets).clip(0, len(labels) - 1)
            wanted = labels[frames]
            wanted[:, (offsets < 0) | (offsets >= CHUNK_FRAMES)] = UNLABELLED
            loss, gradients = network.gradients(energies[frames.ravel()].T, wanted.reshape(-1, 2).T, GROUPS)
            optimizer.step(gradients)
            total += loss
        yield total / len(batches)
