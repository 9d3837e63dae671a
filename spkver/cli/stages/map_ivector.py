"""Map each item to its i-vector.

\b
Example:
  spkver map-ivector --background task/background ubm.mdl ark:feats.ark extractor.mdl ark:ivectors.ark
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
from spkver.cli.stage import stage
from spkver.gmm.selection import Selected
from spkver.io.specifiers import ReadSpec, WriteSpec
from spkver.kernels.ivector import Extractor, whitened_statistics


@stage
@mapping_options
@selected_arguments
@click.argument("extractor", type=InFile())
@click.argument("wspec", type=OutArchive())
def command(
    selection: ReadSpec | None, ubm: Path, feats: ReadSpec, extractor: Path, wspec: WriteSpec, **cutting: Any
) -> str:
    source = SelectedItems(ubm, feats, selection)
    stored = source.open_model(extractor, "ivector-extractor")
    model, weight = Extractor(stored["loadings"]), stored.settings["frame_weight"]

    def statistics_of(key: str, item: Selected, cuts: Sequence[slice]) -> list[Floats]:
        return [np.concatenate(whitened_statistics(source.gmm, item.cut(cut), weight)) for cut in cuts]

    def extract(statistics: Floats) -> Floats:
        return model.extract(*np.split(statistics, [source.gmm.size], axis=1))

    return write_vectors(wspec, source, statistics_of, {"vectors": f"ivector {stored.digest}"}, then=extract, **cutting)
