"""Measure how many frames an articulatory model gets right, against phone times. A flap counts as a closure.

\b
Example:
  spkver check-artic task/data phones.ctm
"""

from pathlib import Path
from typing import Any

import click
import numpy as np

from spkver.cli.params import InFile
from spkver.cli.phone_frames import labelled_recordings, phone_arguments
from spkver.cli.stage import stage
from spkver.errors import InputError
from spkver.features.articulation import DEGREES, activations, classes
from spkver.io.articulatory import read_networks


@stage
@click.option("--model", type=InFile(), show_default="the shipped one", help="A model from train-artic.")
@phone_arguments
def command(model: Path | None, **source: Any) -> str:
    networks, _ = read_networks(model)
    right, frames = np.zeros(2), 0
    for inputs, labels in labelled_recordings(**source):
        known = labels[:, 0] >= 0
        found, wanted = classes(activations(networks, inputs, known))[known], labels[known]
        for degrees in (found[:, 1], wanted[:, 1]):
            degrees[degrees == DEGREES.index("flap")] = DEGREES.index("closure")
        right, frames = right + (found == wanted).sum(axis=0), frames + len(wanted)
    if not frames:
        raise InputError(f"{source['ctm']}: labels no frame of the audio")
    click.echo("places {:.2%}, degrees {:.2%}".format(*right / frames))
    return f"{frames} frames"
