"""Train a universal background model: a mixture of diagonal Gaussians.

The mixture grows by splitting on a random sample of frames, and then makes exact EM passes over all of them. Memory
does not grow with the corpus. To share the passes among jobs, give --passes=0 and go on with acc-ubm and update-ubm.

\b
Example:
  spkver train-ubm --components 32 --items task/background ark:feats.ark ubm.mdl
"""

from pathlib import Path
from typing import Any

import click
import numpy as np

from spkver.cli.params import COUNT, InArchive, OutModel, items_option, seed_option
from spkver.cli.stage import log, stage
from spkver.cli.ubm_training import matrices, update_options
from spkver.errors import InputError
from spkver.gmm.em import SMALLEST_VARIANCE, accumulate, maximize
from spkver.gmm.training import draw_sample, grow, schedule
from spkver.io.archives import Archive
from spkver.io.specifiers import ReadSpec
from spkver.io.ubm import write_ubm
from spkver.progress import progress


@stage
@click.option("--components", type=click.IntRange(1, 16384), default=1024)
@click.option("--sample-frames", type=COUNT, default=1_000_000, help="Frames held in memory to grow the mixture.")
@click.option("--sample-steps", type=COUNT, default=14, help="EM steps on the sample at the full size.")
@click.option("--passes", type=click.IntRange(min=0), default=1, help="EM passes over all frames.")
@update_options
@items_option
@seed_option
@click.argument("rspec", type=InArchive())
@click.argument("ubm", type=OutModel())
def command(rspec: ReadSpec, ubm: Path, items: Path | None, **settings: Any) -> str:
    features = Archive(rspec)
    keys = features.listed(items)
    total, components = sum(features.lengths(keys)), settings["components"]
    if (usable := min(total, settings["sample_frames"])) < components:
        raise InputError(
            f"{features.name}: {usable} frames are too few for {components} Gaussians; lower --components or add data"
        )
    sample = draw_sample(matrices(features, keys), total, usable, np.random.default_rng(settings["seed"]))
    for axis in np.flatnonzero(sample[:100_000].var(axis=0) < SMALLEST_VARIANCE):
        log.warning("dimension %d is constant, so its variance is floored; consider leaving it out", axis)
    floors = settings["variance_floor"], settings["min_count"]
    plan = schedule(components, settings["sample_steps"], len(sample))
    *_, (gmm, statistics) = progress(grow(sample, plan, *floors), len(plan), "steps")
    for number in range(1, settings["passes"] + 1):
        statistics = accumulate(gmm, matrices(features, keys))
        gmm, replaced = maximize(gmm, statistics, *floors)
        log.info(
            "pass %d: log-likelihood %.4f per frame, %d components replaced", number, statistics.per_frame, replaced
        )
    write_ubm(ubm, gmm, settings, features.signature)
    return (
        f"{components} components from {total} frames of {len(keys)} items; log-likelihood {statistics.per_frame:.4f}"
    )
