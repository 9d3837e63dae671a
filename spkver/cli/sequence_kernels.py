"""What the sequence-kernel stages share: the stored reference space, and which frames are neighbours."""

import click
import numpy as np

from spkver.arrays import Bools
from spkver.cli.params import InArchive
from spkver.cli.stage import switch
from spkver.errors import InputError
from spkver.io.archives import Archive
from spkver.io.models import Model
from spkver.io.specifiers import ReadSpec
from spkver.kernels.sequence import Scaling, follows_previous

vad_option = click.option("--vad", type=InArchive(), help="From extract-mfcc --vad. TUPSK needs it.")
joined_option = switch("joined", False, "UMPSK: join the UBM's Gaussians to the target's in one reference space.")


class Neighbours:
    def __init__(self, vad: ReadSpec | None) -> None:
        if vad is None:
            raise InputError("TUPSK needs --vad, since frames either side of removed silence are not neighbours")
        self._vad = Archive(vad)

    def __call__(self, key: str, frames: int) -> Bools:
        follows = follows_previous(np.asarray(self._vad[key]).ravel())
        if len(follows) != frames:
            raise InputError(
                f"{self._vad.name}: key '{key}': keeps {len(follows)} frames, but its features have {frames}"
            )
        return follows


def scaling_of(psk: Model) -> Scaling:
    return Scaling(psk["correlation"], psk["background_mean"], psk.settings["power"])


def umpsk_scaling(psk: Model, joined: bool) -> Scaling:
    """A target's posteriors differ little from the UBM's over the background, so UMPSK takes UPSK's L."""
    if psk.settings["transitions"]:
        raise InputError(f"{psk.path}: is for TUPSK; UMPSK needs a model from train-psk without --transitions")
    return scaling_of(psk).joined() if joined else scaling_of(psk)
