"""Accumulate exact EM statistics for a UBM, to be summed by update-ubm.

\b
Example:
  spkver acc-ubm --part 1/2 --items task/background ubm.mdl ark:feats.ark 1.stats
"""

from pathlib import Path

import click
import numpy as np

from spkver.cli.params import InArchive, InFile, OutModel, items_option, part_option
from spkver.cli.stage import stage
from spkver.cli.ubm_training import matrices
from spkver.gmm.em import accumulate
from spkver.io.archives import Archive
from spkver.io.models import write_model
from spkver.io.specifiers import ReadSpec
from spkver.io.ubm import Ubm
from spkver.parts import Part


@stage
@items_option
@part_option
@click.argument("ubm", type=InFile())
@click.argument("rspec", type=InArchive())
@click.argument("stats", type=OutModel())
def command(items: Path | None, part: Part, ubm: Path, rspec: ReadSpec, stats: Path) -> str:
    model, features = Ubm(ubm), Archive(rspec)
    model.require_input(features)
    keys = features.share(items, part)
    statistics = accumulate(model.gmm, matrices(features, keys))
    arrays = {
        f"{part.number}/sums": statistics.sums,
        f"{part.number}/log_likelihood": np.array(statistics.log_likelihood),
    }
    write_model(stats, "ubm-statistics", arrays, settings={}, input={"ubm": model.digest})
    return f"{statistics.frames} frames of {len(keys)} items; log-likelihood {statistics.per_frame:.4f}"
