"""Map each item to its UPSK, TUPSK or UMPSK vector.

PSK, from train-psk, decides between UPSK and TUPSK. With --adapted and --target the vectors are that one target's
UMPSK. score-umpsk does all targets without storing theirs.

\b
Example:
  spkver map-psk --enroll task/split1/enroll --background task/background ubm.mdl ark:feats.ark upsk.mdl ark:upsk.ark
"""

from pathlib import Path
from typing import Any

import click

from spkver.cli.frame_options import joined_option, mapping_options, vad_option, write_vectors
from spkver.cli.params import InFile, OutArchive
from spkver.cli.stage import stage
from spkver.errors import InputError
from spkver.system.frame_maps import SequenceKernel, TargetKernel


@stage
@vad_option
@click.option("--adapted", type=InFile(), help="UMPSK: the models from adapt-gmm.")
@click.option("--target", help="UMPSK: the model whose Gaussians are the reference space.")
@joined_option
@mapping_options
@click.argument("psk", type=InFile())
@click.argument("wspec", type=OutArchive())
def command(adapted: Path | None, target: str | None, joined: bool, psk: Path, **options: Any) -> str:
    if adapted and target:
        return write_vectors(lambda gmm: TargetKernel(gmm, psk, adapted, target, joined), **options)
    if adapted or target or joined:
        raise InputError("UMPSK needs both --adapted and --target")
    return write_vectors(lambda gmm: SequenceKernel(gmm, psk), **options)
