"""Train an i-vector extractor on pieces of the background, for map-ivector.

\b
Example:
  spkver train-ivector --dim 20 --background task/background ubm.mdl ark:feats.ark extractor.mdl
"""

from pathlib import Path
from typing import Any

import click
import numpy as np

from spkver.cli.frame_options import background_options, selected_arguments
from spkver.cli.params import Number, OutModel, background_option, seed_option
from spkver.cli.stage import stage
from spkver.io.models import write_model
from spkver.io.specifiers import ReadSpec
from spkver.kernels.ivector import initial_extractor, whitened_statistics
from spkver.progress import progress
from spkver.system.cutting import background_pieces
from spkver.system.selected_items import SelectedItems


@stage
@click.option("--dim", type=click.IntRange(1, 800), default=150)
@click.option("--iterations", type=click.IntRange(min=0), default=3, help="EM steps after the start from PCA.")
@click.option("--frame-weight", type=Number(0.01, 1), default=0.3, help="What a frame counts for, as they overlap.")
@background_option
@background_options
@seed_option
@selected_arguments
@click.argument("extractor", type=OutModel())
def command(
    background: Path, selection: ReadSpec | None, ubm: Path, feats: ReadSpec, extractor: Path, **settings: Any
) -> str:
    source, weight = SelectedItems(ubm, feats, selection), settings["frame_weight"]
    pieces = background_pieces(source.features, background, settings["piece_frames"], settings["max_pieces"])
    total = sum(map(len, pieces.values()))
    counts, sums = np.empty((total, source.gmm.size), np.float32), np.empty((total, source.gmm.means.size), np.float32)
    by_item = source.map(
        lambda key, item: [whitened_statistics(source.gmm, item.cut(c), weight) for c in pieces[key]], list(pieces)
    )
    for row, statistics in enumerate(piece for item in by_item for piece in item):
        counts[row], sums[row] = statistics
    model = initial_extractor(counts, sums, settings["dim"], weight, settings["seed"])
    for _ in progress(range(settings["iterations"]), settings["iterations"], "steps"):
        model = model.updated(counts, sums)
    write_model(extractor, "ivector-extractor", {"loadings": model.loadings}, settings=settings, input=source.origin)
    return f"dimension {model.rank} from {total} pieces of {len(pieces)} items"
