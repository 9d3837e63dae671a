"""Map each item to its GMM mean supervector.

\b
Example:
  spkver map-gsv --enroll task/split1/enroll --background task/background ubm.mdl ark:feats.ark ark:gsv.ark
"""

from typing import Any

import click

from spkver.cli.frame_options import mapping_options, write_vectors
from spkver.cli.params import POSITIVE, OutArchive
from spkver.cli.stage import stage
from spkver.system.frame_maps import Supervectors


@stage
@click.option("--relevance", type=POSITIVE, default=4.0, help="Frames at which a mean moves half way.")
@mapping_options
@click.argument("wspec", type=OutArchive())
def command(relevance: float, **options: Any) -> str:
    return write_vectors(lambda gmm: Supervectors(gmm, relevance), **options)
