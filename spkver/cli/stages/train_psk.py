"""Learn a sequence kernel's reference space and scaling from the background, for map-psk.

Without --transitions the model serves UPSK and UMPSK. With it, TUPSK.

\b
Example:
  spkver train-psk --background task/background ubm.mdl ark:feats.ark upsk.mdl
"""

from pathlib import Path

import click

from spkver.cli.frame_options import selected_arguments, vad_option
from spkver.cli.params import Number, OutModel, background_option
from spkver.cli.stage import stage
from spkver.errors import InputError
from spkver.io.models import write_model
from spkver.io.specifiers import ReadSpec
from spkver.kernels.sequence import Scaling, Transitions, best_transitions, component_moments
from spkver.system.selected_items import SelectedItems


@stage
@click.option("--transitions", type=click.IntRange(0, 1 << 20), default=0, help="Keep so many pairs of components.")
@click.option("--power", type=Number(0.1, 1), default=1.0, help="Of the mean posteriors. 1 is the paper's formula.")
@vad_option
@background_option
@selected_arguments
@click.argument("psk", type=OutModel())
def command(
    transitions: int,
    power: float,
    vad: ReadSpec | None,
    background: Path,
    selection: ReadSpec | None,
    ubm: Path,
    feats: ReadSpec,
    psk: Path,
) -> str:
    source = SelectedItems(ubm, feats, selection, vad)
    keys, size = source.features.listed(background), source.gmm.size
    arrays = {}
    if transitions:
        seen = source.map(lambda key, item: best_transitions(item, source.follows(key), size), keys)
        space = Transitions.most_frequent(seen, size, transitions)
        if not len(space.codes):
            raise InputError(f"{source.features.name}: the items in {background} have no neighbouring frames")
        arrays["transitions"] = space.codes
        moments = source.map(lambda key, item: space.moments(item, source.follows(key)), keys)
    else:
        moments = source.map(lambda _, item: component_moments(item, size), keys)
    scaling = Scaling.from_background(moments, power)
    model = {"correlation": scaling.correlation, "background_mean": scaling.background_mean, **arrays}
    write_model(psk, "psk", model, settings={"transitions": transitions, "power": power}, input=source.origin)
    return f"{len(scaling.correlation)} dimensions from {len(keys)} items"
