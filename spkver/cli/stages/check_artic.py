"""Measure how many frames an articulatory model gets right, against phone times. A flap counts as a closure.

The figures are for the most probable classes. The closing line gives them for extract-artic's symbols, which are chosen
as if all classes were equally common.

\b
Example:
  spkver check-artic task/data phones.ctm
"""

from pathlib import Path
from typing import Any

import click
import numpy as np

from spkver.arrays import Floats, Ints
from spkver.cli.params import InFile
from spkver.cli.phone_frames import labelled_recordings, phone_arguments
from spkver.cli.stage import stage
from spkver.errors import InputError
from spkver.features.articulation import DEGREES, activations, classes, speech_energies
from spkver.features.network import UNLABELLED
from spkver.io.articulatory import read_networks


@stage
@click.option("--model", type=InFile(), show_default="the shipped one", help="A model from train-artic.")
@phone_arguments
def command(model: Path | None, **source: Any) -> str:
    networks, _ = read_networks(model)

    def count(_: str, samples: Floats, labels: Ints) -> Ints:
        """The frames, and how many places and degrees are right by posterior and then by likelihood."""
        energies, spectrum = speech_energies(samples)
        known = labels[: len(energies), 0] != UNLABELLED
        outputs = activations(networks, energies, spectrum, known)[known]
        found = np.array([labels[: len(known)][known], classes(outputs), classes(outputs - networks.log_priors)])
        found[..., 1][found[..., 1] == DEGREES.index("flap")] = DEGREES.index("closure")
        return np.append(len(outputs), (found[1:] == found[0]).sum(axis=1))

    frames, *right = np.sum(list(labelled_recordings(count, **source)), axis=0)
    if not frames:
        raise InputError(f"{source['ctm']}: labels no frame of speech")
    shares = np.array(right) / frames
    click.echo(f"places {shares[0]:.2%}, degrees {shares[1]:.2%}")
    return f"{frames} frames; with equal priors, places {shares[2]:.2%} and degrees {shares[3]:.2%}"
