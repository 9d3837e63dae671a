"""Map each item to its log-likelihood ratios against anchor models.

ANCHORS are background speakers' models from adapt-gmm.

\b
Example:
  spkver adapt-gmm ubm.mdl ark:feats.ark lists/cohort_enroll anchors.mdl
  spkver map-anchor ubm.mdl ark:feats.ark anchors.mdl ark:anchor.ark
"""

from pathlib import Path
from typing import Any

import click

from spkver.cli.cutting import mapping_options, write_vectors
from spkver.cli.params import InFile, OutArchive
from spkver.cli.selected_items import SelectedItems, selected_arguments
from spkver.cli.stage import stage
from spkver.io.specifiers import ReadSpec, WriteSpec


@stage
@mapping_options
@selected_arguments
@click.argument("anchors", type=InFile())
@click.argument("wspec", type=OutArchive())
def command(
    selection: ReadSpec | None, ubm: Path, feats: ReadSpec, anchors: Path, wspec: WriteSpec, **cutting: Any
) -> str:
    source = SelectedItems(ubm, feats, selection)
    models = source.open_model(anchors, "adapted-gmms")
    targets = source.targets(models, models.names)
    return write_vectors(
        wspec,
        source,
        lambda _, item, cuts: [targets.log_likelihood_ratios(item.cut(cut)) for cut in cuts],
        {"vectors": f"anchor {models.digest}"},
        **cutting,
    )
