"""What the stages that train a UBM share."""

from collections.abc import Iterator

import click

from spkver.arrays import Floats
from spkver.cli.params import POSITIVE, Number, together
from spkver.io.archives import Archive
from spkver.progress import progress

update_options = together(
    click.option("--variance-floor", type=Number(0, 1), default=0.01, help="As a share of the data's variance."),
    click.option("--min-count", type=POSITIVE, default=10.0, help="A component with fewer frames is replaced."),
)


def matrices(features: Archive, keys: list[str]) -> Iterator[Floats]:
    return (features.matrix(key) for key in progress(keys, len(keys)))
