"""Map each item to its UPSK, TUPSK or UMPSK vector.

PSK, from train-psk, decides between UPSK and TUPSK. With --adapted and --target the vectors are that one target's
UMPSK. score-umpsk does all targets without storing theirs.

\b
Example:
  spkver map-psk --enroll task/split1/enroll --background task/background ubm.mdl ark:feats.ark upsk.mdl ark:upsk.ark
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
import numpy as np

from spkver.arrays import Floats
from spkver.cli.cutting import mapping_options, write_vectors
from spkver.cli.params import InFile, OutArchive
from spkver.cli.selected_items import SelectedItems, selected_arguments
from spkver.cli.sequence_kernels import Neighbours, joined_option, scaling_of, umpsk_scaling, vad_option
from spkver.cli.stage import stage
from spkver.errors import InputError
from spkver.gmm.selection import Selected
from spkver.io.specifiers import ReadSpec, WriteSpec
from spkver.kernels.sequence import Transitions, component_moments


@stage
@vad_option
@click.option("--adapted", type=InFile(), help="UMPSK: the models from adapt-gmm.")
@click.option("--target", help="UMPSK: the model whose Gaussians are the reference space.")
@joined_option
@mapping_options
@selected_arguments
@click.argument("psk", type=InFile())
@click.argument("wspec", type=OutArchive())
def command(
    vad: ReadSpec | None,
    adapted: Path | None,
    target: str | None,
    joined: bool,
    selection: ReadSpec | None,
    ubm: Path,
    feats: ReadSpec,
    psk: Path,
    wspec: WriteSpec,
    **cutting: Any,
) -> str:
    source = SelectedItems(ubm, feats, selection)
    model = source.open_model(psk, "psk")
    scaling, targets, transitions = scaling_of(model), None, None
    if adapted or target or joined:
        if not adapted or not target:
            raise InputError("UMPSK needs both --adapted and --target")
        models = source.open_model(adapted, "adapted-gmms")
        if target not in models.names:
            raise InputError(f"{adapted}: has no model '{target}'")
        scaling, targets = umpsk_scaling(model, joined), source.targets(models, [target])
    elif model.settings["transitions"]:
        transitions, neighbours = Transitions(model["transitions"], source.gmm.size), Neighbours(vad)

    def vectors_of(key: str, item: Selected, cuts: Sequence[slice]) -> Floats:
        if targets:
            means = [targets.mean_posteriors(item.cut(cut), joined=joined)[0] for cut in cuts]
        elif transitions:
            follows = neighbours(key, len(item.frames))
            means = [transitions.moments(item.cut(cut), follows[cut]).mean for cut in cuts]
        else:
            means = [component_moments(item.cut(cut), source.gmm.size).mean for cut in cuts]
        return scaling(np.array(means))

    origin = {"vectors": f"psk {model.digest}", "power": scaling.power, "target": target}
    return write_vectors(wspec, source, vectors_of, origin, **cutting)
