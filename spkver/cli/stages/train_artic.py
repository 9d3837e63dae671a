"""Train the networks for place and degree from phone times, for extract-artic --model.

CTM has lines `recording channel start duration phone`, and may be gzipped. Time that no line covers is not used.

\b
Example:
  spkver train-artic --hidden 32 --epochs 1 task/data phones.ctm artic.mdl
"""

from pathlib import Path
from typing import Any

import click
import numpy as np

from spkver.cli.params import COUNT, CommaList, OutModel, seed_option
from spkver.cli.phone_frames import labelled_recordings, phone_arguments
from spkver.cli.progress import progress
from spkver.cli.stage import log, stage
from spkver.errors import InputError
from spkver.features.articulation import CONTEXT, GROUPS, train_network
from spkver.features.network import Network
from spkver.io.articulatory import write_networks
from spkver.threads import ordered_map


@stage
@click.option("--hidden", type=CommaList(click.IntRange(1, 8192)), default="384,320,256", help="Units in each layer.")
@click.option("--epochs", type=COUNT, default=10)
@seed_option
@phone_arguments
@click.argument("model", type=OutModel())
def command(hidden: tuple[int, ...], epochs: int, seed: int, model: Path, **source: Any) -> str:
    inputs_by_recording, labels_by_recording = zip(*labelled_recordings(**source), strict=True)
    inputs, labels = np.concatenate(inputs_by_recording, axis=1), np.concatenate(labels_by_recording)
    del inputs_by_recording
    if not (frames := np.count_nonzero(labels[:, 0] >= 0)):
        raise InputError(f"{source['ctm']}: labels no frame of the audio")
    rngs = np.random.default_rng(seed).spawn(len(inputs))
    networks = [
        Network.random([inputs.shape[2], *hidden, GROUPS[-1].stop], [CONTEXT] + [(0,)] * len(hidden), rng)
        for rng in rngs
    ]
    trainings = [
        train_network(network, energies, labels, epochs, rng)
        for network, energies, rng in zip(networks, inputs, rngs, strict=True)
    ]
    for epoch in progress(range(1, epochs + 1), epochs, "epochs", False):
        log.info("epoch %d: cross entropies %.3f and %.3f", epoch, *ordered_map(next, trainings))
    write_networks(model, networks, {"hidden": hidden, "epochs": epochs, "seed": seed})
    return f"{len(networks)} networks of {sum(map(np.size, networks[0].weights))} weights from {frames} frames"
