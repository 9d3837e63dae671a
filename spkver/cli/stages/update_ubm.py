"""Sum the statistics of acc-ubm and make the next UBM from them.

\b
Example:
  spkver update-ubm ubm.mdl 1.stats next.mdl
"""

from functools import reduce
from operator import add
from pathlib import Path

import click

from spkver.cli.params import InFile, OutModel
from spkver.cli.stage import stage
from spkver.cli.ubm_training import update_options
from spkver.errors import InputError
from spkver.gmm.em import Statistics, maximize
from spkver.io.models import Model
from spkver.io.origins import require_same_origin
from spkver.io.ubm import Ubm, write_ubm


@stage
@update_options
@click.argument("ubm", type=InFile())
@click.argument("stats", type=InFile(), nargs=-1, required=True)
@click.argument("new_ubm", type=OutModel())
def command(variance_floor: float, min_count: float, ubm: Path, stats: tuple[Path, ...], new_ubm: Path) -> str:
    model = Ubm(ubm)
    parts = []
    for path in stats:
        stored = Model(path, "ubm-statistics")
        require_same_origin(path, stored.input, ubm, {"ubm": model.digest})
        numbers = [name.removesuffix("/sums") for name in stored.names if name.endswith("/sums")]
        parts += [Statistics(stored[f"{n}/sums"], float(stored[f"{n}/log_likelihood"])) for n in numbers]
    total = reduce(add, parts)
    if total.frames < model.gmm.size:
        raise InputError(f"{stats[0]}: {total.frames} frames are too few for {model.gmm.size} Gaussians; add data")
    gmm, replaced = maximize(model.gmm, total, variance_floor, min_count)
    write_ubm(new_ubm, gmm, {**model.settings, "passes": model.settings.get("passes", 0) + 1}, model.input)
    fit = f"log-likelihood {total.per_frame:.4f}"
    return f"{total.frames} frames in {len(parts)} parts; {fit}; {replaced} components replaced"
