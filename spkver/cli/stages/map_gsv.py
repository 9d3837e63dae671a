"""Map each item to its GMM mean supervector.

\b
Example:
  spkver map-gsv --enroll task/split1/enroll --background task/background ubm.mdl ark:feats.ark ark:gsv.ark
"""

from pathlib import Path
from typing import Any

import click

from spkver.cli.cutting import mapping_options, write_vectors
from spkver.cli.params import POSITIVE, OutArchive
from spkver.cli.selected_items import SelectedItems, selected_arguments
from spkver.cli.stage import stage
from spkver.gmm.adaptation import supervector
from spkver.io.specifiers import ReadSpec, WriteSpec


@stage
@click.option("--relevance", type=POSITIVE, default=4.0, help="Frames at which a mean moves half way.")
@mapping_options
@selected_arguments
@click.argument("wspec", type=OutArchive())
def command(
    relevance: float, selection: ReadSpec | None, ubm: Path, feats: ReadSpec, wspec: WriteSpec, **cutting: Any
) -> str:
    source = SelectedItems(ubm, feats, selection)
    return write_vectors(
        wspec,
        source,
        lambda _, item, cuts: [supervector(source.gmm, item.cut(cut), relevance) for cut in cuts],
        {"vectors": "gsv", "relevance": relevance},
        **cutting,
    )
