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

from spkver.cli.frame_options import mapping_options, write_vectors
from spkver.cli.params import InFile, OutArchive
from spkver.cli.stage import stage
from spkver.system.frame_maps import AnchorScores


@stage
@mapping_options
@click.argument("anchors", type=InFile())
@click.argument("wspec", type=OutArchive())
def command(anchors: Path, **options: Any) -> str:
    return write_vectors(lambda gmm: AnchorScores(gmm, anchors), **options)
