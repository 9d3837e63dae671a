"""Train the articulatory network from phone times, for extract-artic --model.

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
from spkver.io.articulatory import write_network


@stage
@click.option("--hidden", type=CommaList(click.IntRange(1, 8192)), default="384,320,256", help="Units in each layer.")
@click.option("--epochs", type=COUNT, default=10)
@seed_option
@phone_arguments
@click.argument("model", type=OutModel())
def command(hidden: tuple[int, ...], epochs: int, seed: int, model: Path, **source: Any) -> str:
    energies, labels = map(np.concatenate, zip(*labelled_recordings(**source), strict=True))
    if not (frames := np.count_nonzero(labels[:, 0] >= 0)):
        raise InputError(f"{source['ctm']}: labels no frame of the audio")
    rng = np.random.default_rng(seed)
    network = Network.random([len(CONTEXT) * energies.shape[1], *hidden, GROUPS[-1].stop], rng)
    for epoch, loss in enumerate(
        progress(train_network(network, energies, labels, epochs, rng), epochs, "epochs", False), 1
    ):
        log.info("epoch %d: cross entropy %.3f", epoch, loss)
    write_network(model, network, {"hidden": hidden, "epochs": epochs, "seed": seed})
    return f"{sum(weights.size for weights in network.weights)} weights from {frames} frames"
