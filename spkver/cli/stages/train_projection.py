"""Learn NAP, WCCN or LDA from the background's vectors, for `project`.

NAP removes the leading directions of within-speaker variation. WCCN scales them down to the variance of the last one,
which is exact WCCN if they are as many as the dimension. LDA follows WCCN with the directions in which speakers differ.
With few speakers, both shrink the covariance towards the identity, and so change the vectors less.
"centered" only takes off the background's mean.

\b
Example:
  spkver train-projection --method wccn --background task/background --utt2spk task/data/utt2spk \\
    ark:ivectors.ark wccn.mdl
"""

from pathlib import Path

import click

from spkver.arrays import dense
from spkver.cli.params import COUNT, InArchive, Number, OutModel, background_option, seed_option, utt2spk_option
from spkver.cli.stage import stage
from spkver.errors import InputError, naming
from spkver.io.models import write_model
from spkver.io.specifiers import ReadSpec
from spkver.io.vectors import VectorArchive
from spkver.kernels.projections import train_projection

DEFAULT_DIRECTIONS = {"centered": 0, "nap": 40, "wccn": 600, "lda": 600}


@stage
@click.option("--method", type=click.Choice(list(DEFAULT_DIRECTIONS)), default="nap")
@click.option("--directions", type=COUNT, show_default="40 for NAP, else 600", help="Of within-speaker variation.")
@click.option("--dim", type=COUNT, default=150, help="LDA keeps at most so many dimensions.")
@click.option(
    "--smoothing", type=Number(0, 1), show_default="by the data", help="The identity's share, for WCCN and LDA."
)
@background_option
@utt2spk_option
@seed_option
@click.argument("rspec", type=InArchive())
@click.argument("projection", type=OutModel())
def command(
    method: str,
    directions: int | None,
    dim: int,
    smoothing: float | None,
    background: Path,
    utt2spk: Path,
    seed: int,
    rspec: ReadSpec,
    projection: Path,
) -> str:
    vectors, directions = VectorArchive(rspec), directions or DEFAULT_DIRECTIONS[method]
    if method == "nap" and directions >= vectors.dim:
        raise InputError(f"{vectors.name}: NAP of {directions} directions would leave nothing of its {vectors.dim}")
    rows, voices = vectors.training_set(background, utt2spk)
    vectors.require_dense_room(len(voices))
    with naming(background):
        model = train_projection(dense(rows), voices, method, directions, dim, seed, smoothing)
    settings = {"method": method, "directions": directions, "dim": dim, "seed": seed, "smoothing": smoothing}
    write_model(projection, "projection", model._asdict(), settings=settings, input=vectors.signature)
    return f"{method} with {len(model.removed)} directions, from {len(voices)} vectors of {len(set(voices))} speakers"
