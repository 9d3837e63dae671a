"""Place and degree of articulation for each frame, from two neural networks on filter-bank energies.

One decides the place and the other the degree. Both hear an item with its mean spectrum removed, and are trained
through changed rooms, noises and microphones. Where they disagree depends on the voice, so the pairs say more of the
speaker.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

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
CONTEXTS = ((-2, -1, 0, 1, 2), (-2, 0, 2), (-4, 0, 4), (-8, 0, 8))  # any further layers read one frame
SPEECH_RANGE_DB = 30
LOWEST_INPUT = -4  # digital silence would lie far outside anything seen in training
CHUNK_FRAMES, BATCH_CHUNKS = 100, 16
CLEAN_SHARE = 0.4  # of the training chunks; the others come from the copies


@dataclass(frozen=True)
class Articulators:
    """The two networks, and how their outputs are used. The defaults are those of a model from `new_network`."""

    networks: Sequence[Network]
    log_priors: Floats  # of the places and degrees in training
    say: Sequence[tuple[float, float]] = ((1, 0), (0, 1))  # of each network, in the place and in the degree
    keeps_spectrum: Sequence[bool] = (False, False)  # whether a network has only the item's gain removed
    smoothing: Sequence[float] = (1,)  # weights over frames


def new_network(hidden: Sequence[int], rng: "np.random.Generator") -> Network:
    contexts = (CONTEXTS + ((0,),) * len(hidden))[: len(hidden) + 1]
    return Network.random([FILTER_BANK.num_filters, *hidden, GROUPS[-1].stop], contexts, rng)


def speech_energies(samples: Floats, speech: Bools | None = None) -> tuple[Floats, Floats]:
    """(frames, filters) log energies, and their mean over the speech. No frames if there is too little speech."""
    strong = FILTER_BANK.speech_frames(samples, speech, SPEECH_RANGE_DB)
    energies = FILTER_BANK.log_energies(FILTER_BANK.frames(samples if strong.any() else samples[:0]))
    return energies, energies[strong].mean(axis=0) if strong.any() else np.zeros(energies.shape[1], np.float32)


def network_inputs(energies: Floats, reference: Floats) -> Floats:
    return np.maximum((energies - reference) / 2.5, LOWEST_INPUT)


def activations(model: Articulators, energies: Floats, spectrum: Floats, wanted: Bools) -> Floats:
    """(frames, places + degrees), valid for the `wanted` frames. Half of a conversation's side is never needed."""
    margin = len(model.smoothing) // 2
    needed = np.flatnonzero(widened(wanted, model.networks[0].reach + margin))
    outputs = np.zeros((len(energies), GROUPS[-1].stop), np.float32)
    if not len(needed):
        return outputs
    blend = np.zeros((GROUPS[-1].stop, len(needed)), np.float32)
    for network, say, keeps_spectrum in zip(model.networks, model.say, model.keeps_spectrum, strict=True):
        own = network(network_inputs(energies[needed], spectrum.mean() if keeps_spectrum else spectrum).T)
        for group, share in zip(GROUPS, say, strict=True):
            blend[group] += share * own[group]
    padded = np.pad(blend, ((0, 0), (margin, margin)), "edge").T
    outputs[needed] = sum(weight * padded[shift:][: len(needed)] for shift, weight in enumerate(model.smoothing))
    return outputs


def classes(outputs: Floats) -> Ints:
    """(frames, 2): the most active place and degree."""
    return np.column_stack([outputs[:, group].argmax(axis=1) for group in GROUPS])


def symbols(outputs: Floats, audible: Bools | bool = True) -> Ints:
    """place x 6 + degree. Digital silence, as outside a speaker's turns, is not counted."""
    return np.where(audible, classes(outputs) @ [len(DEGREES), 1], BREAK)


def articulatory_symbols(model: Articulators, samples: Floats, speech: Bools | None = None) -> Ints:
    """The symbol of each frame of samples at `FILTER_BANK.sample_rate`; none if there is too little speech.

    The classes compete by likelihood, the posterior over the prior. Otherwise the common ones would win every doubtful
    frame, and those are the frames in which speakers differ.
    """
    energies, spectrum = speech_energies(samples, speech)
    audible = frame_power(FILTER_BANK.frames(samples)[: len(energies)]) > SILENT_POWER
    return symbols(activations(model, energies, spectrum, audible) - model.log_priors, audible)


def log_priors(labels: Ints) -> Floats:
    """Of the places, then of the degrees. A class with no frames counts as certain, so that it gains nothing."""
    known = labels[labels[:, 0] != UNLABELLED]
    counts = np.concatenate(
        [np.bincount(own, minlength=g.stop - g.start) for own, g in zip(known.T, GROUPS, strict=True)]
    )
    return np.log(np.where(counts > 0, counts / len(known), 1)).astype(np.float32)


def train_network(
    network: Network, inputs: Floats, labels: Ints, group: slice, epochs: int, rng: "np.random.Generator"
) -> Iterator[float]:
    """Train one `group` of outputs in place, and yield each epoch's cross entropy.

    `inputs` is (1 + copies, frames, filters), the first as recorded. An epoch takes each chunk from one of them.
    """
    offsets, copies = np.arange(-network.reach, CHUNK_FRAMES + network.reach), len(inputs) - 1
    starts = np.unique(np.flatnonzero(labels != UNLABELLED) // CHUNK_FRAMES) * CHUNK_FRAMES
    batches, in_chunk = blocks(len(starts), BATCH_CHUNKS), (offsets >= 0) & (offsets < CHUNK_FRAMES)
    optimizer = Adam(network, epochs * len(batches))
    for _ in range(epochs):
        rng.shuffle(starts)
        versions = np.where(
            rng.random(len(starts)) < CLEAN_SHARE, 0, rng.integers(min(copies, 1), copies + 1, len(starts))
        )
        total = 0.0
        for batch in batches:
            frames = (starts[batch, None] + offsets).clip(0, len(labels) - 1)
            heard = inputs[versions[batch, None], frames].reshape(frames.size, -1).T.astype(np.float32, order="C")
            wanted = np.where(in_chunk, labels[frames], UNLABELLED).reshape(1, -1)
            loss, gradients = network.gradients(heard, wanted, [group])
            optimizer.step(gradients)
            total += loss
        yield total / len(batches)
