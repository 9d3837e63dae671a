"""Adapt the UBM's means to each model's enrolment items by MAP.

\b
Example:
  spkver adapt-gmm --selection ark:top.ark ubm.mdl ark:feats.ark task/split1/enroll adapted.mdl
"""

from pathlib import Path

import click

from spkver.arrays import Floats
from spkver.cli.frame_options import selected_arguments
from spkver.cli.params import POSITIVE, InFile, OutModel, part_option
from spkver.cli.stage import log, stage
from spkver.gmm.adaptation import mean_shifts
from spkver.io.lists import read_enroll
from spkver.io.models import write_model
from spkver.io.specifiers import ReadSpec
from spkver.parts import Part
from spkver.progress import progress
from spkver.system.selected_items import SelectedItems
from spkver.threads import ordered_map


@stage
@click.option("--relevance", type=POSITIVE, default=16.0, help="Frames at which a mean moves half way.")
@part_option
@selected_arguments
@click.argument("enroll", type=InFile())
@click.argument("adapted", type=OutModel())
def command(
    relevance: float, part: Part, selection: ReadSpec | None, ubm: Path, feats: ReadSpec, enroll: Path, adapted: Path
) -> str:
    source, models = SelectedItems(ubm, feats, selection), read_enroll(enroll)
    source.features.require([item for items in models.values() for item in items], enroll)
    frames = {name: sum(source.features.lengths(items)) for name, items in models.items()}
    names = part.of(list(models), list(frames.values()))

    def adapt(name: str) -> tuple[str, Floats]:
        if not frames[name]:
            log.warning("model '%s' has no frames, so its trials have no evidence", name)
        return name, mean_shifts(source.gmm, (source[item] for item in models[name]), relevance)

    shifts = progress(ordered_map(adapt, names), len(names), "models")
    write_model(adapted, "adapted-gmms", shifts, settings={"relevance": relevance}, input=source.origin)
    return f"{len(names)} models from {sum(frames[name] for name in names)} frames"
