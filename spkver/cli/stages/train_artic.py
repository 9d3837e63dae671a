"""Train the networks for place and degree from phone times, for extract-artic --model.

CTM has lines `recording channel start duration phone`, and may be gzipped. Time that no line covers is not used.
The networks also learn from copies through other channels, so that they measure articulation and not the recording.

\b
Example:
  spkver train-artic --hidden 32 --epochs 1 task/data phones.ctm artic.mdl
"""

import zlib
from pathlib import Path
from typing import Any

import click
import numpy as np

from spkver.arrays import Floats, Ints, blocks
from spkver.cli.params import COUNT, CommaList, OutModel, seed_option, sound_folder_options
from spkver.cli.phone_frames import labelled_recordings, phone_arguments
from spkver.cli.stage import log, stage
from spkver.corpora.sound_folders import channels_in
from spkver.errors import InputError
from spkver.features import articulation
from spkver.features.articulation import FILTER_BANK, GROUPS, Articulators
from spkver.features.augmentation import Channels
from spkver.features.network import UNLABELLED
from spkver.features.speech import detect_speech
from spkver.io.articulatory import write_networks
from spkver.progress import progress
from spkver.threads import ordered_map

STRETCH_FRAMES = 4000  # each gets channels and a mean spectrum of its own, as an item would


def _stretches(
    samples: Floats, labels: Ints, copies: int, channels: Channels, rng: np.random.Generator
) -> list[tuple[Floats, Ints]]:
    """The (1 + copies, frames, filters) inputs and the labels of each stretch that has labelled speech."""
    stretches, rate, shift = [], FILTER_BANK.sample_rate, FILTER_BANK.shift
    for block in blocks(len(labels), STRETCH_FRAMES):
        sound = samples[block.start * shift : (block.stop - 1) * shift + FILTER_BANK.width]
        if (labels[block] == UNLABELLED).all() or not (speech := detect_speech(sound, rate)).any():
            continue
        versions = [sound, *(channels(sound, rate, rng) for _ in range(copies))]
        inputs = [articulation.network_inputs(*articulation.speech_energies(version, speech)) for version in versions]
        if all(map(len, inputs)):
            stretches.append((np.array(inputs, np.float16), labels[block]))
    return stretches


@stage
@click.option(
    "--hidden", type=CommaList(click.IntRange(1, 8192)), default="128,128,128,128", help="Units in each layer."
)
@click.option("--epochs", type=COUNT, default=6)
@click.option("--copies", type=click.IntRange(0, 20), default=3, help="Copies through a random room, noise and filter.")
@sound_folder_options
@seed_option
@phone_arguments
@click.argument("model", type=OutModel())
def command(model: Path, rooms: Path | None, noises: Path | None, **options: Any) -> str:
    settings = {name: options.pop(name) for name in ("hidden", "epochs", "copies", "seed")}
    hidden, epochs, copies, seed = settings.values()
    channels = channels_in(rooms, noises)

    def cut(key: str, samples: Floats, labels: Ints) -> list[tuple[Floats, Ints]]:
        return _stretches(samples, labels, copies, channels, np.random.default_rng([seed, zlib.crc32(key.encode())]))

    if not (stretches := [stretch for own in labelled_recordings(cut, **options) for stretch in own]):
        raise InputError(f"{options['ctm']}: labels no frame of speech")
    inputs, labels = np.hstack([own for own, _ in stretches]), np.vstack([own for _, own in stretches])
    del stretches
    rngs = np.random.default_rng(seed).spawn(len(GROUPS))
    networks = [articulation.new_network(hidden, rng) for rng in rngs]
    trainings = [
        articulation.train_network(network, inputs, own, group, epochs, rng)
        for network, own, group, rng in zip(networks, labels.T, GROUPS, rngs, strict=True)
    ]
    for epoch in progress(range(1, epochs + 1), epochs, "epochs", False):
        log.info("epoch %d: cross entropy %.3f for places and %.3f for degrees", epoch, *ordered_map(next, trainings))
    write_networks(model, Articulators(networks, articulation.log_priors(labels)), settings)
    frames = np.count_nonzero(labels[:, 0] != UNLABELLED)
    return f"{len(networks)} networks of {sum(map(np.size, networks[0].weights))} weights from {frames} frames"
