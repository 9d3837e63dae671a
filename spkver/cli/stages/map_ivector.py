"""Map each item to its i-vector.

\b
Example:
  spkver map-ivector --background task/background ubm.mdl ark:feats.ark extractor.mdl ark:ivectors.ark
"""

from pathlib import Path
from typing import Any

import click

from spkver.cli.frame_options import mapping_options, write_vectors
from spkver.cli.params import InFile, OutArchive
from spkver.cli.stage import stage
from spkver.system.frame_maps import IVectors


@stage
@mapping_options
@click.argument("extractor", type=InFile())
@click.argument("wspec", type=OutArchive())
def command(extractor: Path, **options: Any) -> str:
    return write_vectors(lambda gmm: IVectors(gmm, extractor), **options)
